//! The serial port, timers and interrupt controllers.

use core::arch::asm;

const COM1: u16 = 0x3F8;
const LOCAL_APIC: usize = 0xFEE0_0000;
const IO_APIC: usize = 0xFEC0_0000;

fn write_port(port: u16, value: u8) {
    // SAFETY: no port used here leads to memory.
    unsafe { asm!("out dx, al", in("dx") port, in("al") value) };
}

fn wait_for_serial(status_bit: u8) {
    let mut status = 0;
    while status & status_bit == 0 {
        // SAFETY: reading the line status has no effect.
        unsafe { asm!("in al, dx", in("dx") COM1 + 5, out("al") status) };
    }
}

fn write_register(address: usize, value: u32) {
    // SAFETY: callers pass the APICs' registers, which are mapped to themselves.
    unsafe { (address as *mut u32).write_volatile(value) };
}

pub fn set_up() {
    // 115200 baud and 8 bits, which Bochs insists on.
    for (register, value) in [(3, 0x80), (0, 1), (1, 0), (3, 3)] {
        write_port(COM1 + register, value);
    }
    // Mask both PICs.
    write_port(0x21, 0xFF);
    write_port(0xA1, 0xFF);
    // Enable the local APIC, with a one-shot timer at the bus rate.
    write_register(LOCAL_APIC + 0xF0, 0x1FF);
    write_register(LOCAL_APIC + 0x3E0, 0b1011);
    write_register(LOCAL_APIC + 0x320, super::traps::TIMER as u32);
}

pub fn put_byte(byte: u8) {
    wait_for_serial(1 << 5);
    write_port(COM1, byte);
}

pub fn power_off() -> ! {
    wait_for_serial(1 << 6);
    // QEMU's isa-debug-exit, then Bochs's shutdown port.
    write_port(0xF4, 0);
    b"Shutdown".iter().for_each(|&byte| write_port(0x8900, byte));
    halt()
}

pub fn halt() -> ! {
    loop {
        // SAFETY: this only waits.
        unsafe { asm!("cli", "hlt") };
    }
}

/// Time-stamp ticks, which are near enough to nanoseconds for ranking.
pub fn now() -> u64 {
    let (low, high): (u32, u32);
    // SAFETY: every CPU booted here has the counter.
    unsafe { asm!("rdtsc", out("eax") low, out("edx") high) };
    (u64::from(high) << 32) | u64::from(low)
}

pub fn arm_timer() {
    write_register(LOCAL_APIC + 0x380, 50_000);
}

pub fn end_of_interrupt() {
    write_register(LOCAL_APIC + 0xB0, 0);
}

/// Fires the PIT once, on the I/O APIC's pin 2, delivered as an NMI.
pub fn arm_nmi() {
    write_port(0x43, 0x30);
    write_register(IO_APIC, 0x14);
    write_register(IO_APIC + 0x10, 0x400);
    write_port(0x40, 250);
    write_port(0x40, 0);
}

pub fn start_second_cpu() {
    const START_PAGE: u32 = 8;
    // The reset code stays in the ROM, whose last 64 KiB it starts.
    // SAFETY: the ROM is mapped, and nothing else uses that page.
    unsafe {
        core::ptr::copy(
            0xFFFF_0000_usize as *const u8,
            (START_PAGE << 12) as usize as *mut u8,
            4096,
        )
    };
    // INIT, then start-up, to all other CPUs.
    for command in [0xC_4500, 0xC_4600 | START_PAGE] {
        write_register(LOCAL_APIC + 0x300, command);
        let sent = now();
        while now() - sent < 200_000 {}
    }
}
