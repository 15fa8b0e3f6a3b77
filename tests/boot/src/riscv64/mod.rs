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
use core::fmt::Debug;

use raid_xor::{Cpu, Features};

use crate::checks;
use crate::command_line::set_up_with;
use crate::machine::Machine;

core::arch::global_asm!(
    include_str!("boot.s"),
    main = sym crate::kernel_main,
    second_main = sym checks::second_cpu::main,
    trap = sym trap,
);

const UART: usize = 0x1000_0000;
const FINISHER: usize = 0x10_0000;

const SSTATUS_SIE: usize = 1 << 1;
const SSTATUS_VS: usize = 0b11 << 9;
const VS_OFF: usize = 0;
const VS_INITIAL: usize = 1 << 9;
const VS_CLEAN: usize = 2 << 9;
const TIMER_INTERRUPT: usize = 5;

pub struct Board;

impl Machine for Board {
    type Registers = registers::Registers;

    const START_SECOND_CPU: Option<fn()> = Some(start_second_cpu);

    fn set_up() -> Cpu {
        set_timer(u64::MAX);
        // SAFETY: the handler is installed.
        unsafe { asm!("csrs sie, {}", in(reg) 1 << TIMER_INTERRUPT) };

        // A real kernel learns of V from its device tree.
        if set_up_with("has-v") {
            set_vector_status(VS_INITIAL);
            // SAFETY: the test case says that the machine has V.
            unsafe { Cpu::assume(Features::V) }
        } else {
            Cpu::detect()
        }
    }

    fn put_byte(byte: u8) {
        // SAFETY: this is the UART's data register.
        unsafe { (UART as *mut u8).write_volatile(byte) };
    }

    fn power_off() -> ! {
        // SAFETY: this is the register that ends the emulator.
        unsafe { (FINISHER as *mut u32).write_volatile(0x5555) };
        Self::halt()
    }

    /// Ticks are 100 ns.
    fn now() -> u64 {
        read_register!("time") as u64 * 100
    }

    fn arm_timer() {
        set_timer(read_register!("time") as u64 + 2000);
    }

    fn interrupts_are_on() -> bool {
        read_register!("sstatus") & SSTATUS_SIE != 0
    }

    fn set_interrupts(on: bool) {
        // SAFETY: the handler is installed, and shares only atomics.
        unsafe { if on { asm!("csrsi sstatus, 2") } else { asm!("csrci sstatus, 2") } }
    }

    unsafe fn call_on_stack(top: *mut u8, function: extern "C" fn(*mut ()), argument: *mut ()) {
        // SAFETY: the caller supplies the stack. The call preserves the register that holds ours.
        unsafe {
            asm!(
                "mv s2, sp", "mv sp, {}", "jalr {}", "mv sp, s2",
                in(reg) top, in(reg) function, in("a0") argument, out("s2") _,
                clobber_abi("C"),
            );
        }
    }

    fn controls() -> impl PartialEq + Debug {
        [read_register!("sstatus") & SSTATUS_VS]
    }

    fn in_each_lazy_state(mut work: impl FnMut(bool)) {
        for status in [VS_OFF, VS_INITIAL, VS_CLEAN] {
            set_vector_status(status);
            work(true);
        }
    }

    fn in_each_early_state(mut work: impl FnMut()) {
        set_vector_status(VS_OFF);
        work();
    }

    fn halt() -> ! {
        loop {
            // SAFETY: this only waits.
            unsafe { asm!("wfi") };
        }
    }
}

fn set_vector_status(status: usize) {
    // SAFETY: no compiled code here uses the vector unit.
    unsafe { asm!("csrc sstatus, {}", "csrs sstatus, {}", in(reg) SSTATUS_VS, in(reg) status) };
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

extern "C" fn trap() {
    let cause = read_register!("scause");
    assert!(
        cause == (1 << 63) | TIMER_INTERRUPT,
        "trap {cause:#x} at {:#x}",
        read_register!("sepc")
    );
    if checks::interrupts::handle() { Board::arm_timer() } else { set_timer(u64::MAX) }
}

fn start_second_cpu() {
    unsafe extern "C" {
        static second_start: u8;
    }
    let this_hart: usize;
    // SAFETY: this only reads a register.
    unsafe { asm!("mv {}, tp", out(reg) this_hart) };
    sbi(b"\0HSM", 1 - this_hart, &raw const second_start as usize);
}
