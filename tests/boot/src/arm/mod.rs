//! QEMU's Versatile board, which takes any CPU from ARMv6 on. One that has Hyp mode starts in it.

/// Reads a system register, with an instruction whose `{}` is the result.
macro_rules! read_register {
    ($($line:literal),+) => {{
        let value: u32;
        // SAFETY: this module reads only registers that it can reach, and that has no effect.
        unsafe { core::arch::asm!($($line,)+ out(reg) value) };
        value
    }};
}

mod registers;

use core::arch::asm;
use core::fmt::Debug;

use raid_xor::{Cpu, Features};

use crate::checks;
use crate::command_line::set_up_with;
use crate::machine::{Machine, enable_the_unit};

core::arch::global_asm!(
    include_str!("boot.s"),
    main = sym crate::kernel_main,
    interrupt = sym interrupt,
    exception = sym exception,
);

const SYSTEM: usize = 0x1000_0000;
const INTERRUPT_CONTROLLER: usize = 0x1014_0000;
const TIMER: usize = 0x101E_2000;
const UART: usize = 0x101F_1000;
const TIMER_INTERRUPT: u32 = 4;

const MODE_HYP: u32 = 0x1A;
const CPSR_IRQ_MASKED: u32 = 1 << 7;
const FPEXC_ENABLED: u32 = 1 << 30;

pub struct Board;

impl Machine for Board {
    type Registers = registers::Registers;

    fn set_up() -> Cpu {
        write_device(INTERRUPT_CONTROLLER + 0x10, 1 << TIMER_INTERRUPT);
        assert_eq!(in_hyp_mode(), set_up_with("hyp"));
        if set_up_with("alone") {
            // Hyp mode starts with it open.
            write_access(access_denied());
        }
        enable_the_unit();
        let access = read_access();
        let cpu = Cpu::detect();
        assert_eq!(read_access(), access, "detection changed the FPU's access");
        cpu
    }

    fn put_byte(byte: u8) {
        write_device(UART, byte.into());
    }

    /// Unlocks the reset register, and uses it.
    fn power_off() -> ! {
        write_device(SYSTEM + 0x20, 0xA05F);
        write_device(SYSTEM + 0x40, 0x100);
        Self::halt()
    }

    /// The counter runs at 24 MHz, and so wraps after three minutes.
    fn now() -> u64 {
        // SAFETY: this is the counter's register.
        u64::from(unsafe { ((SYSTEM + 0x5C) as *const u32).read_volatile() }) * 42
    }

    /// Ticks are 1 µs.
    fn arm_timer() {
        const ENABLED_FOR_ONE_INTERRUPT: u32 = 0xA3;
        write_device(TIMER, 150);
        write_device(TIMER + 8, ENABLED_FOR_ONE_INTERRUPT);
    }

    fn interrupts_are_on() -> bool {
        read_register!("mrs {}, cpsr") & CPSR_IRQ_MASKED == 0
    }

    fn set_interrupts(on: bool) {
        // SAFETY: the handler is installed, and shares only atomics.
        unsafe { if on { asm!("cpsie i") } else { asm!("cpsid i") } }
    }

    unsafe fn call_on_stack(top: *mut u8, function: extern "C" fn(*mut ()), argument: *mut ()) {
        // SAFETY: the caller supplies the stack. The call preserves the register that holds ours.
        // `clobber_abi` needs an FPU, and this kernel keeps nothing in one.
        unsafe {
            asm!(
                "mov r4, sp", "mov sp, r1", "blx r2", "mov sp, r4",
                inout("r0") argument => _, inout("r1") top => _, inout("r2") function => _,
                out("r3") _, out("r4") _, out("r12") _, out("lr") _,
            );
        }
    }

    fn controls() -> impl PartialEq + Debug {
        let fpexc = (read_access() != access_denied()).then(read_fpexc);
        (read_register!("mrs {}, cpsr") & 0x1FF, read_access(), fpexc)
    }

    fn user_reach() -> Features {
        if read_access() == access_denied() { Features::empty() } else { Features::NEON }
    }

    fn in_each_lazy_state(mut work: impl FnMut(bool)) {
        let (access, fpexc) = (read_access(), read_fpexc());
        write_fpexc(fpexc & !FPEXC_ENABLED);
        work(true);
        // As on a CPU that has not been set up.
        write_access(access_denied());
        work(false);
        write_access(access);
        write_fpexc(fpexc);
    }
}

fn in_hyp_mode() -> bool {
    read_register!("mrs {}, cpsr") & 0x1F == MODE_HYP
}

/// HCPTR in Hyp mode, and otherwise CPACR.
fn read_access() -> u32 {
    match in_hyp_mode() {
        true => read_register!("mrc p15, 4, {}, c1, c1, 2"),
        false => read_register!("mrc p15, 0, {}, c1, c0, 2"),
    }
}

fn access_denied() -> u32 {
    if in_hyp_mode() { read_access() | (0b11 << 10) } else { read_access() & !(0b1111 << 20) }
}

fn write_access(bits: u32) {
    // SAFETY: no compiled code here uses the FPU. QEMU needs no `isb`, which ARMv6 lacks.
    unsafe {
        match in_hyp_mode() {
            true => asm!("mcr p15, 4, {}, c1, c1, 2", in(reg) bits),
            false => asm!("mcr p15, 0, {}, c1, c0, 2", in(reg) bits),
        }
    }
}

fn read_fpexc() -> u32 {
    read_register!(".fpu neon", "vmrs {}, fpexc")
}

fn write_fpexc(bits: u32) {
    // SAFETY: no compiled code here uses the FPU.
    unsafe { asm!(".fpu neon", "vmsr fpexc, {}", in(reg) bits) };
}

fn write_device(address: usize, value: u32) {
    // SAFETY: callers pass the machine's device registers.
    unsafe { (address as *mut u32).write_volatile(value) };
}

extern "C" fn interrupt() {
    write_device(TIMER + 0xC, 1);
    if checks::interrupts::handle() {
        Board::arm_timer();
    }
}

extern "C" fn exception(from: usize) -> ! {
    panic!("exception near {from:#x}, now in mode {:#x}", read_register!("mrs {}, cpsr") & 0x1F);
}
