//! QEMU's RISC-V `virt` machine, in S-mode under OpenSBI.

/// Reads a control register.
macro_rules! read_register {
    ($name:literal) => {{
        let value: usize;
        // SAFETY: S-mode may read every register named in this module, and it has no effect.
        unsafe { asm!(concat!("csrr {}, ", $name), out(reg) value) };
        value
    }};
}

mod registers;

use core::arch::asm;

use raid_xor::{Cpu, Features, KernelFpu};
pub use registers::Registers;

use crate::command_line::set_up_with;

core::arch::global_asm!(
    include_str!("boot.s"),
    main = sym crate::kernel_main,
    second_main = sym crate::second_cpu::main,
    trap = sym trap,
);

pub const ARM_NMI: Option<fn()> = None;

const UART: usize = 0x1000_0000;
const FINISHER: usize = 0x10_0000;

const SSTATUS_SIE: usize = 1 << 1;
const SSTATUS_VS: usize = 0b11 << 9;
const VS_OFF: usize = 0;
const VS_INITIAL: usize = 1 << 9;
const VS_CLEAN: usize = 2 << 9;
const TIMER_INTERRUPT: usize = 5;

pub fn start() {
    set_timer(u64::MAX);
    // SAFETY: the handler is installed.
    unsafe { asm!("csrs sie, {}", in(reg) 1 << TIMER_INTERRUPT) };

    // A real kernel learns of V from its device tree.
    let cpu = if set_up_with("has-v") {
        set_vector_status(VS_INITIAL);
        // SAFETY: the test case says that the machine has V.
        unsafe { Cpu::assume(Features::V) }
    } else {
        Cpu::detect()
    };
    crate::check_everything::<KernelFpu>(cpu);
}

fn set_vector_status(status: usize) {
    // SAFETY: no compiled code here uses the vector unit.
    unsafe { asm!("csrc sstatus, {}", "csrs sstatus, {}", in(reg) SSTATUS_VS, in(reg) status) };
}

/// What a guard may change, and must put back. A trap changes the rest of `sstatus`.
pub fn controls() -> [usize; 1] {
    [read_register!("sstatus") & SSTATUS_VS]
}

/// Calls `work` with the unit holding live state but not marked dirty, and says whether sections
/// should open.
pub fn in_each_lazy_state(mut work: impl FnMut(bool)) {
    for status in [VS_OFF, VS_INITIAL, VS_CLEAN] {
        set_vector_status(status);
        work(true);
    }
}

/// Calls `work` on a hart with its unit off.
pub fn in_each_early_state(mut work: impl FnMut()) {
    set_vector_status(VS_OFF);
    work();
}

pub fn put_byte(byte: u8) {
    // SAFETY: this is the UART's data register.
    unsafe { (UART as *mut u8).write_volatile(byte) };
}

/// Ticks are 100 ns.
pub fn now() -> u64 {
    read_register!("time") as u64 * 100
}

fn sbi(extension: &[u8; 4], first: usize, second: usize) {
    // SAFETY: both calls made here are function 0 of their extension, and touch no memory.
    unsafe {
        asm!("ecall", in("a7") u32::from_be_bytes(*extension), in("a6") 0, in("a0") first, in("a1") second, clobber_abi("C"));
    }
}

fn set_timer(ticks: u64) {
    sbi(b"TIME", ticks as usize, 0);
}

pub fn arm_timer() {
    set_timer(read_register!("time") as u64 + 2000);
}

extern "C" fn trap() {
    let cause = read_register!("scause");
    assert!(
        cause == (1 << 63) | TIMER_INTERRUPT,
        "trap {cause:#x} at {:#x}",
        read_register!("sepc")
    );
    if crate::interrupts::handle() { arm_timer() } else { set_timer(u64::MAX) }
}

pub fn interrupts_are_on() -> bool {
    read_register!("sstatus") & SSTATUS_SIE != 0
}

pub fn set_interrupts(on: bool) {
    // SAFETY: the handler is installed, and shares only atomics.
    unsafe { if on { asm!("csrsi sstatus, 2") } else { asm!("csrci sstatus, 2") } }
}

pub fn start_second_cpu() {
    unsafe extern "C" {
        static second_start: u8;
    }
    let this_hart: usize;
    // SAFETY: this only reads a register.
    unsafe { asm!("mv {}, tp", out(reg) this_hart) };
    sbi(b"\0HSM", 1 - this_hart, &raw const second_start as usize);
}

pub fn power_off() -> ! {
    // SAFETY: this is the register that ends the emulator.
    unsafe { (FINISHER as *mut u32).write_volatile(0x5555) };
    halt()
}

pub fn halt() -> ! {
    loop {
        // SAFETY: this only waits.
        unsafe { asm!("wfi") };
    }
}
