//! The privileged half of the stock guard: the interrupt masks, CPACR or HCPTR, and FPEXC.
//!
//! Kernels switch lazily with FPEXC.EN, so a section sets it. A section opens CPACR or HCPTR only if
//! the kernel has given it the unit, and otherwise declines where they are closed.

use core::sync::atomic::Ordering::Relaxed;

use super::system::{self, Access, read_register, wide_asm};
use crate::arch::IN_USER_MODE;
use crate::arch::guard_halves::{ControlsUnit, UNIT_IS_GIVEN};
use crate::fpu::RegisterSet;

const FPEXC_ENABLED: u32 = 1 << 30;
/// The FPU holds state beyond its registers, such as an exception that it has yet to raise.
const FPEXC_EXCEPTIONAL: u32 = 1 << 31;

/// # Safety
///
/// Needs a privileged mode of ARMv7, with access to the FPU.
#[inline(always)]
unsafe fn read_fpexc() -> u32 {
    // SAFETY: the caller's contract.
    unsafe { read_register!(".fpu neon", "vmrs {}, fpexc") }
}

/// # Safety
///
/// Needs a privileged mode of ARMv7, with access to the FPU. Only EN may change.
#[inline(always)]
unsafe fn write_fpexc(bits: u32) {
    // SAFETY: the caller's contract. The change takes effect before any vector instruction.
    unsafe {
        wide_asm!(".fpu neon", "vmsr fpexc, {}"; in(reg) bits, options(nostack, preserves_flags));
        system::synchronize();
    }
}

/// What `enter` found.
#[derive(Default)]
pub(crate) struct Control {
    cpsr: u32,
    /// Set if `enter` opened it.
    access: Option<Access>,
    /// Set if `enter` switched the unit on.
    fpexc: Option<u32>,
}

impl ControlsUnit for Control {
    fn refusal(_: RegisterSet) -> Option<&'static str> {
        if !system::is_privileged() {
            return Some(IN_USER_MODE);
        }
        // SAFETY: this mode is privileged, and only ARMv7 gets past the first test.
        let allowed = unsafe {
            system::is_armv7() && (UNIT_IS_GIVEN.load(Relaxed) || Access::read().allows_neon())
        };
        (!allowed).then_some("CPACR or HCPTR has it off; call KernelFpu::enable_this_cpu first")
    }

    unsafe fn enable_for_all_code() {
        // SAFETY: only a privileged mode of ARMv7 gets in, and FPEXC is reached only if it can be.
        unsafe {
            if system::is_privileged() && system::is_armv7() {
                Access::read().with_everything_on().write();
                if Access::read().allows_fpu() {
                    write_fpexc(read_fpexc() | FPEXC_ENABLED);
                }
            }
        }
    }

    #[inline(never)]
    unsafe fn enter(&mut self, _: RegisterSet) -> bool {
        // SAFETY: interrupts go off first, so that the access read is that of the CPU that runs the
        // section. FPEXC is reached only if it can be.
        unsafe {
            self.cpsr = system::mask_interrupts();
            let mut access = Access::read();
            if !access.allows_neon() && UNIT_IS_GIVEN.load(Relaxed) {
                self.access = Some(access);
                access.with_everything_on().write();
                access = Access::read();
            }
            if !access.allows_neon() {
                return false;
            }
            let fpexc = read_fpexc();
            if fpexc & (FPEXC_ENABLED | FPEXC_EXCEPTIONAL) == 0 {
                write_fpexc(fpexc | FPEXC_ENABLED);
                self.fpexc = Some(fpexc);
            }
            fpexc & FPEXC_EXCEPTIONAL == 0
        }
    }

    #[inline(never)]
    unsafe fn leave(&self) {
        // SAFETY: each step puts back what `enter` found. FPEXC goes first, while it can be reached.
        unsafe {
            if let Some(fpexc) = self.fpexc {
                write_fpexc(fpexc);
            }
            if let Some(access) = self.access {
                access.write();
            }
            system::restore_interrupts(self.cpsr);
        }
    }
}
