//! The privileged half of the stock guard: DAIF and CPACR_EL1.

use core::arch::asm;

use super::detect::{read_register, scalable};
use crate::arch::HOSTED;
use crate::fpu::RegisterSet;

const CURRENT_EL1: u64 = 1 << 2;

// The low bit of each of CPACR's fields enables its unit at EL1, and both bits at EL0 too.
const CPACR_SVE_EL1: u64 = 0b01 << 16;
const CPACR_FP_EL1: u64 = 0b01 << 20;
const CPACR_FP_ALL: u64 = 0b11 << 20;
const CPACR_SME_EL1: u64 = 0b01 << 24;

const SVCR_STREAMING: u64 = 1;

/// What `enter` found.
#[derive(Default)]
pub(in crate::arch) struct Control {
    daif: u64,
    /// Set if `enter` switched the unit on.
    cpacr: Option<u64>,
}

impl Control {
    /// Whether this is EL1, on a CPU whose vector state can all be seen from here.
    pub(in crate::arch) fn can_lend(_: RegisterSet) -> bool {
        // SAFETY: a kernel may read CurrentEL, and EL1 may read CPACR.
        !HOSTED
            && unsafe {
                read_register!("CurrentEL") == CURRENT_EL1
                    && all_state_is_visible(read_register!("cpacr_el1"))
            }
    }

    /// Masks interrupts, switches the unit on, and returns whether NEON may now be used.
    ///
    /// # Safety
    ///
    /// Needs EL1. `leave` must follow, whatever the result.
    #[inline(always)]
    pub(in crate::arch) unsafe fn enter(&mut self, _: RegisterSet) -> bool {
        // SAFETY: this is EL1. Interrupts go off first, so that the CPACR read is that of the CPU
        // that runs the section. SVCR is read only where SME exists and is enabled.
        unsafe {
            asm!("mrs {}, daif", "msr daifset, #0b0011", out(reg) self.daif, options(nostack, preserves_flags));
            let cpacr = read_register!("cpacr_el1");
            self.cpacr = None;
            if !all_state_is_visible(cpacr) {
                return false;
            }
            if cpacr & CPACR_FP_EL1 == 0 {
                self.cpacr = Some(cpacr);
                write_cpacr(cpacr | CPACR_FP_EL1);
            }
            // NEON is illegal in SME's streaming mode.
            !(scalable().sme
                && cpacr & CPACR_SME_EL1 != 0
                && read_register!("s3_3_c4_c2_2") & SVCR_STREAMING != 0)
        }
    }

    /// # Safety
    ///
    /// Must follow `enter`, once.
    #[inline(always)]
    pub(in crate::arch) unsafe fn leave(&self) {
        // SAFETY: this is EL1, and both steps put back what `enter` found.
        unsafe {
            if let Some(cpacr) = self.cpacr {
                write_cpacr(cpacr);
            }
            asm!("msr daif, {}", in(reg) self.daif, options(nostack, preserves_flags));
        }
    }
}

/// Whether the Z registers are in use and can be saved. A user program need not save them: no
/// call preserves them.
#[inline(always)]
pub(super) fn sve_is_on() -> bool {
    // SAFETY: where `HOSTED` is false, a guard runs only at EL1.
    !HOSTED && unsafe { scalable().sve && read_register!("cpacr_el1") & CPACR_SVE_EL1 != 0 }
}

/// With SVE or SME off, a kernel that switches lazily may have left a task's state in their
/// registers. Looking could trap to EL2, which need not have enabled them. But a kernel that lets
/// all code use NEON, and not them, can have no such state.
///
/// # Safety
///
/// Needs EL1.
#[inline(always)]
unsafe fn all_state_is_visible(cpacr: u64) -> bool {
    // SAFETY: this is EL1, which may read the ID registers.
    let has = unsafe { scalable() };
    let visible = |exists: bool, enable| !exists || cpacr & enable != 0;
    cpacr & CPACR_FP_ALL == CPACR_FP_ALL
        || (visible(has.sve, CPACR_SVE_EL1) && visible(has.sme, CPACR_SME_EL1))
}

/// # Safety
///
/// Needs EL1.
#[inline(always)]
unsafe fn write_cpacr(value: u64) {
    // SAFETY: EL1 may write CPACR, and `isb` makes the change take effect before any vector
    // instruction.
    unsafe { asm!("msr cpacr_el1, {}", "isb", in(reg) value, options(nostack, preserves_flags)) };
}
