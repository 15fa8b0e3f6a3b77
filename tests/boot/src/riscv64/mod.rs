//! QEMU's RISC-V `virt` machine, in S-mode under OpenSBI, or in M-mode with no firmware.

/// Reads a control register.
macro_rules! read_register {
    ($name:expr) => {{
        let value: usize;
        // SAFETY: this mode may read every register named in this module, and it has no effect.
        unsafe { asm!(concat!("csrr {}, ", $name), out(reg) value) };
        value
    }};
}

/// The name of this mode's own register, such as `sstatus` or `mstatus`.
#[cfg(not(feature = "machine-mode"))]
macro_rules! own {
    ($name:literal) => {
        concat!("s", $name)
    };
}
#[cfg(feature = "machine-mode")]
macro_rules! own {
    ($name:literal) => {
        concat!("m", $name)
    };
}

mod registers;

use core::arch::asm;
use core::fmt::Debug;

use raid_xor::{Cpu, Features};

use crate::checks;
use crate::command_line::set_up_with;
use crate::machine::{Machine, enable_the_unit};

const MACHINE_MODE: bool = cfg!(feature = "machine-mode");

core::arch::global_asm!(
    include_str!("boot.s"),
    machine_mode = const MACHINE_MODE as u8,
    main = sym crate::kernel_main,
    second_main = sym checks::second_cpu::main,
    trap = sym trap,
);

const UART: usize = 0x1000_0000;
const TIMER_COMPARE: usize = 0x200_4000;
const FINISHER: usize = 0x10_0000;

const INTERRUPTS_ON: usize = if MACHINE_MODE { 1 << 3 } else { 1 << 1 };
const SSTATUS_VS: usize = 0b11 << 9;
const VS_OFF: usize = 0;
const VS_INITIAL: usize = 1 << 9;
const VS_CLEAN: usize = 2 << 9;
const TIMER_INTERRUPT: usize = if MACHINE_MODE { 7 } else { 5 };

pub struct Board;

impl Machine for Board {
    type Registers = registers::Registers;

    const START_SECOND_CPU: Option<fn()> = if MACHINE_MODE { None } else { Some(start_second_cpu) };

    fn set_up() -> Cpu {
        set_timer(u64::MAX);
        // SAFETY: the handler is installed.
        unsafe { asm!(concat!("csrs ", own!("ie"), ", {}"), in(reg) 1 << TIMER_INTERRUPT) };
        // The firmware may have left it on.
        set_vector_status(VS_OFF);
        enable_the_unit();

        // A real kernel learns of V from its device tree.
        if set_up_with("has-v") {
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
        read_register!(own!("status")) & INTERRUPTS_ON != 0
    }

    fn set_interrupts(on: bool) {
        // SAFETY: the handler is installed, and shares only atomics.
        unsafe {
            if on {
                asm!(concat!("csrsi ", own!("status"), ", {}"), const INTERRUPTS_ON)
            } else {
                asm!(concat!("csrci ", own!("status"), ", {}"), const INTERRUPTS_ON)
            }
        }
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

    fn user_reach() -> Features {
        let is_open = match MACHINE_MODE {
            true => read_register!("sstatus") & SSTATUS_VS != VS_OFF,
            false => vectors_run_in_u_mode(),
        };
        if is_open { Features::V } else { Features::empty() }
    }

    fn in_each_lazy_state(mut work: impl FnMut(bool)) {
        for status in [VS_OFF, VS_INITIAL, VS_CLEAN] {
            set_vector_status(status);
            work(true);
        }
    }

    fn set_up_second_cpu() {
        set_vector_status(VS_OFF);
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

/// Whether a task in U-mode can run a vector instruction. Needs S-mode, with interrupts off.
fn vectors_run_in_u_mode() -> bool {
    const SSTATUS_SPP_AND_SPIE: usize = (1 << 8) | (1 << 5);
    const ILLEGAL_INSTRUCTION: usize = 2;
    const CALL_FROM_U_MODE: usize = 8;
    // SAFETY: the task changes only `vl` and `vtype`. Either way it traps to the last line, which
    // puts the usual handler back.
    unsafe {
        asm!(
            "la {place}, 3f", "csrrw {handler}, stvec, {place}",
            "la {place}, 2f", "csrw sepc, {place}", "csrc sstatus, {bits}", "sret",
            ".option push", ".option arch, +v",
            "2:", "vsetivli zero, 1, e8, m1, ta, ma", "ecall",
            ".option pop",
            ".balign 4", "3:", "csrw stvec, {handler}",
            place = out(reg) _, handler = out(reg) _, bits = in(reg) SSTATUS_SPP_AND_SPIE,
        );
    }
    let cause = read_register!("scause");
    assert!(matches!(cause, ILLEGAL_INSTRUCTION | CALL_FROM_U_MODE), "trap {cause:#x} in U-mode");
    cause == CALL_FROM_U_MODE
}

fn sbi(extension: &[u8; 4], first: usize, second: usize) {
    // SAFETY: both calls made here are function 0 of their extension, and touch no memory.
    unsafe {
        asm!("ecall", in("a7") u32::from_be_bytes(*extension), in("a6") 0, in("a0") first, in("a1") second, clobber_abi("C"));
    }
}

fn set_timer(ticks: u64) {
    if MACHINE_MODE {
        // SAFETY: this is the first hart's timer.
        unsafe { (TIMER_COMPARE as *mut u64).write_volatile(ticks) };
    } else {
        sbi(b"TIME", ticks as usize, 0);
    }
}

extern "C" fn trap() {
    let cause = read_register!(own!("cause"));
    assert!(
        cause == (1 << 63) | TIMER_INTERRUPT,
        "trap {cause:#x} at {:#x}",
        read_register!(own!("epc"))
    );
    if checks::interrupts::handle() { Board::arm_timer() } else { set_timer(u64::MAX) }
}

fn start_second_cpu() {
    unsafe extern "C" {
        static _start: u8;
    }
    let this_hart: usize;
    // SAFETY: this only reads a register.
    unsafe { asm!("mv {}, tp", out(reg) this_hart) };
    sbi(b"\0HSM", 1 - this_hart, &raw const _start as usize);
}
