//! A PC, in 32-bit or 64-bit mode.

mod devices;
mod fxsave_guard;
mod registers;
mod traps;
mod vector_state;

use core::arch::asm;

pub use devices::{arm_timer, now, power_off, put_byte, start_second_cpu};
use raid_xor::{Cpu, KernelFpu};
pub use registers::Registers;
pub use traps::{interrupts_are_on, set_interrupts};
use vector_state::{CR0_EM, CR0_TS, read_cr0, read_cr4, read_xcr0, write_cr0};

use crate::command_line::set_up_with;

core::arch::global_asm!(
    ".set LONG_MODE, {long_mode}",
    ".set VECTORS, {vectors}",
    ".set kernel_main, {main}",
    ".set second_cpu_main, {second_main}",
    ".set interrupt, {interrupt}",
    include_str!("boot.s"),
    long_mode = const cfg!(target_arch = "x86_64") as u8,
    vectors = const traps::VECTORS,
    main = sym crate::kernel_main,
    second_main = sym crate::second_cpu::main,
    interrupt = sym traps::interrupt,
    options(att_syntax),
);

pub const ARM_NMI: Option<fn()> = Some(devices::arm_nmi);

pub fn start() {
    devices::set_up();
    traps::install();
    if !set_up_with("no-osfxsr") {
        vector_state::enable_sse();
        let limits = [("xcr0-3", 0x03), ("xcr0-7", 0x07)];
        vector_state::enable_xsave(
            limits.into_iter().find(|limit| set_up_with(limit.0)).map_or(0xE7, |limit| limit.1),
        );
    }
    if set_up_with("fxsave-guard") {
        crate::check_everything::<fxsave_guard::FxsaveOnly>(Cpu::detect());
    } else {
        crate::check_everything::<KernelFpu>(Cpu::detect());
    }
}

/// What a guard may change, and must put back.
pub fn controls() -> [usize; 3] {
    [read_cr0(), read_cr4(), read_xcr0() as usize]
}

/// Calls `work` with the unit off but holding live state, and says whether sections should open.
pub fn in_each_lazy_state(mut work: impl FnMut(bool)) {
    let cr0 = read_cr0();
    for (bits, can_open) in
        [(CR0_TS, !set_up_with("fxsave-guard")), (CR0_EM, false), (CR0_EM | CR0_TS, false)]
    {
        write_cr0(cr0 | bits);
        work(can_open);
    }
    write_cr0(cr0);
}

/// Calls `work` on a fresh CPU, and again after each step of setting it up.
pub fn in_each_early_state(mut work: impl FnMut()) {
    traps::install();
    work();
    vector_state::enable_sse();
    work();
    for xcr0 in [0x01, 0x03, 0x07, 0xE7] {
        vector_state::enable_xsave(xcr0);
        work();
    }
}

pub fn halt() -> ! {
    loop {
        // SAFETY: this only waits.
        unsafe { asm!("cli", "hlt") };
    }
}
