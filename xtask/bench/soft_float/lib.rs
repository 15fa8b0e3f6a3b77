//! The contenders that must be compiled as a kernel is, with no vector code but their own. xtask
//! builds this for a soft-float target, and the benchmark loads it.

#![no_std]

pub mod guarded;
pub mod plain;

#[cfg(target_os = "none")]
#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    // SAFETY: this ends the process with SIGILL.
    unsafe { core::arch::asm!("ud2", options(noreturn)) }
}
