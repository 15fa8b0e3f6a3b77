//! The privileged half of the stock guard: the machine state register.

use core::arch::asm;
use core::sync::atomic::Ordering::Relaxed;

use crate::arch::guard_halves::{ControlsUnit, UNIT_IS_GIVEN};
use crate::arch::{HOSTED, IN_USER_MODE};
use crate::fpu::RegisterSet;

/// 64-bit mode. Book E's register is only 32 bits wide, and has no `mtmsrd` to write it.
const MSR_SF: usize = 1 << 63;
const MSR_VEC: usize = 1 << 25;
const MSR_EE: usize = 1 << 15;

/// # Safety
///
/// Needs privilege.
#[inline(always)]
unsafe fn read_msr() -> usize {
    let msr;
    // SAFETY: the caller is privileged.
    unsafe { asm!("mfmsr {}", out(reg) msr, options(nostack, preserves_flags)) };
    msr
}

/// # Safety
///
/// Needs privilege on Book S, with interrupts masked. `msr` must differ only in VEC.
#[inline(always)]
unsafe fn write_msr(msr: usize) {
    // SAFETY: the caller's contract, and `isync` makes the change take effect before any vector
    // instruction.
    unsafe { asm!("mtmsrd {}, 0", "isync", in(reg) msr, options(nostack, preserves_flags)) };
}

/// Writes only EE and RI, which is far quicker than writing all. An interrupt that this unmasks is
/// taken before the next instruction.
///
/// # Safety
///
/// Needs privilege on Book S. RI must be as it is now.
#[inline(always)]
unsafe fn write_interrupt_mask(msr: usize) {
    // SAFETY: the caller's contract.
    unsafe { asm!("mtmsrd {}, 1", in(reg) msr, options(nostack, preserves_flags)) };
}

/// What `enter` found.
#[derive(Default)]
pub(crate) struct Control {
    msr: usize,
}

impl ControlsUnit for Control {
    fn refusal(_: RegisterSet) -> Option<&'static str> {
        if HOSTED {
            return Some(IN_USER_MODE);
        }
        // SAFETY: a kernel may read the MSR.
        let msr = unsafe { read_msr() };
        if msr & MSR_SF == 0 {
            Some("KernelFpu does not run on Book E; supply a guard of your own")
        } else if msr & MSR_VEC == 0 && !UNIT_IS_GIVEN.load(Relaxed) {
            // A hypervisor may trap a unit that this kernel has never used, so do not be first.
            Some("MSR.VEC is clear; call KernelFpu::enable_this_cpu first")
        } else {
            None
        }
    }

    unsafe fn enable_for_all_code() {
        // SAFETY: this is a kernel on Book S. VEC has no effect on a CPU without the unit.
        unsafe {
            if !HOSTED && read_msr() & MSR_SF != 0 {
                let mut found = Self::default();
                found.enter(RegisterSet::Altivec);
                Self { msr: found.msr | MSR_VEC }.leave();
            }
        }
    }

    #[inline(always)]
    unsafe fn enter(&mut self, _: RegisterSet) -> bool {
        // SAFETY: the caller's contract. The register is read again once interrupts are off,
        // because a task switch before that may have turned a unit off.
        unsafe {
            let before = read_msr();
            write_interrupt_mask(before & !MSR_EE);
            let masked = read_msr();
            if masked & MSR_VEC == 0 {
                write_msr(masked | MSR_VEC);
            }
            self.msr = masked | (before & MSR_EE);
        }
        true
    }

    #[inline(always)]
    unsafe fn leave(&self) {
        // SAFETY: both steps put back what `enter` found, and interrupts are off until the last.
        unsafe {
            if self.msr & MSR_VEC == 0 {
                write_msr(self.msr & !MSR_EE);
            }
            write_interrupt_mask(self.msr);
        }
    }
}
