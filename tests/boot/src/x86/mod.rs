//! A PC, in 32-bit or 64-bit mode.

mod devices;
mod fxsave_guard;
mod registers;
mod traps;
#[cfg(target_os = "uefi")]
mod uefi;
#[cfg(target_arch = "x86_64")]
mod user;
mod vector_state;

use core::arch::asm;
use core::fmt::Debug;

use raid_xor::{Cpu, Features};
use vector_state::{CR0_EM, CR0_TS, read_cr0, read_cr4, read_xcr0, write_cr0};

use crate::checks;
use crate::command_line::set_up_with;
use crate::machine::{Machine, StockGuard, enable_the_unit};

#[cfg(not(target_os = "uefi"))]
core::arch::global_asm!(
    ".set LONG_MODE, {long_mode}",
    ".set kernel_main, {main}",
    ".set second_cpu_main, {second_main}",
    include_str!("boot.s"),
    long_mode = const cfg!(target_arch = "x86_64") as u8,
    main = sym crate::kernel_main,
    second_main = sym checks::second_cpu::main,
    options(att_syntax),
);

pub struct Board;

impl Machine for Board {
    type Registers = registers::Registers;

    const ARM_NMI: Option<fn()> = Some(devices::arm_nmi);
    const START_SECOND_CPU: Option<fn()> =
        if cfg!(target_os = "uefi") { None } else { Some(devices::start_second_cpu) };

    fn set_up() -> Cpu {
        devices::set_up();
        traps::install();
        if set_up_with("fxsave") {
            vector_state::enable_sse();
        }
        for (word, xcr0) in [("xcr0-3", 0x03), ("xcr0-7", 0x07)] {
            if set_up_with(word) {
                vector_state::enable_sse();
                vector_state::enable_xsave(xcr0);
            }
        }
        for (word, bit) in [("cr0-em", CR0_EM), ("cr0-ts", CR0_TS)] {
            if set_up_with(word) {
                write_cr0(read_cr0() | bit);
            }
        }
        enable_the_unit();
        Cpu::detect()
    }

    fn check(cpu: Cpu) {
        if set_up_with("fxsave-guard") {
            checks::everything::<fxsave_guard::FxsaveOnly>(cpu);
        } else {
            checks::everything::<StockGuard>(cpu);
        }
    }

    fn put_byte(byte: u8) {
        devices::put_byte(byte);
    }

    fn power_off() -> ! {
        devices::power_off()
    }

    fn now() -> u64 {
        devices::now()
    }

    fn arm_timer() {
        devices::arm_timer();
    }

    fn interrupts_are_on() -> bool {
        let flags: usize;
        // SAFETY: this only reads the flags.
        unsafe { asm!("pushf", "pop {}", out(reg) flags, options(att_syntax)) };
        flags & (1 << 9) != 0
    }

    fn set_interrupts(on: bool) {
        // SAFETY: the handlers are installed, and share only atomics.
        unsafe { if on { asm!("sti") } else { asm!("cli") } }
    }

    unsafe fn call_on_stack(top: *mut u8, function: extern "C" fn(*mut ()), argument: *mut ()) {
        // SAFETY: the caller supplies the stack. The call preserves the register that holds ours.
        unsafe {
            // UEFI passes the argument in rcx, and lends the callee 32 bytes.
            #[cfg(target_arch = "x86_64")]
            asm!(
                "xchg rsp, r12", "call {}", "mov rsp, r12",
                in(reg) function, in("rdi") argument, in("rcx") argument,
                inout("r12") top.sub(if cfg!(target_os = "uefi") { 32 } else { 0 }) => _,
                clobber_abi("C"),
            );
            #[cfg(target_arch = "x86")]
            asm!(
                "xchg esp, edi", "sub esp, 12", "push {}", "call {}", "mov esp, edi",
                in(reg) argument, in(reg) function, inout("edi") top => _,
                clobber_abi("C"),
            );
        }
    }

    fn controls() -> impl PartialEq + Debug {
        (read_cr0(), read_cr4(), read_xcr0())
    }

    fn user_reach() -> Features {
        #[cfg(target_arch = "x86_64")]
        if !cfg!(target_os = "uefi") {
            return user::reach();
        }
        vector_state::open_units()
    }

    fn in_each_lazy_state(mut work: impl FnMut(bool)) {
        let cr0 = read_cr0();
        for (bits, can_open) in
            [(CR0_TS, !set_up_with("fxsave-guard")), (CR0_EM, false), (CR0_EM | CR0_TS, false)]
        {
            write_cr0(cr0 | bits);
            work(can_open);
        }
        write_cr0(cr0);
    }

    fn set_up_second_cpu() {
        traps::install();
    }

    fn in_each_early_state(mut work: impl FnMut()) {
        vector_state::enable_sse();
        work();
        for xcr0 in [0x01, 0x03, 0x07] {
            vector_state::enable_xsave(xcr0);
            work();
        }
        // SAFETY: this is the kernel, with no other task.
        unsafe { StockGuard::enable_for_all_code() };
        work();
    }

    fn halt() -> ! {
        devices::halt()
    }
}
