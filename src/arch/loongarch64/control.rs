//! The privileged half of the stock guard: CRMD.IE, and EUEN.

use core::arch::asm;
use core::sync::atomic::Ordering::Relaxed;

use super::detect::{FP, LASX, LSX, units};
use crate::arch::guard_halves::{ControlsUnit, UNIT_IS_GIVEN};
use crate::arch::{HOSTED, IN_USER_MODE};
use crate::fpu::RegisterSet;

const CRMD: u32 = 0;
const CRMD_INTERRUPTS_ON: usize = 1 << 2;
const EUEN: u32 = 2;

/// Gives the bits of a control register that are in `mask` the values in `bits`, and returns all
/// that it held.
///
/// # Safety
///
/// Needs PLV0, and the change must be safe to make.
#[inline(always)]
unsafe fn exchange<const REGISTER: u32>(mut bits: usize, mask: usize) -> usize {
    // SAFETY: the caller's contract. The mask's register is named, as `$ra` would encode `csrwr`.
    unsafe {
        asm!("csrxchg {}, $t0, {}", inout(reg) bits, const REGISTER, in("$t0") mask, options(nostack, preserves_flags));
    }
    bits
}

/// What `enter` found.
#[derive(Default)]
pub(crate) struct Control {
    crmd: usize,
    euen: usize,
}

impl ControlsUnit for Control {
    fn refusal(registers: RegisterSet) -> Option<&'static str> {
        if HOSTED {
            return Some(IN_USER_MODE);
        }
        let needed = usize::from(FP | LSX | if registers == RegisterSet::Lasx { LASX } else { 0 });
        // SAFETY: a kernel may read EUEN, and an empty mask changes nothing.
        let is_on = unsafe { exchange::<EUEN>(0, 0) } & needed == needed;
        let is_usable = is_on || UNIT_IS_GIVEN.load(Relaxed);
        (!is_usable).then_some("EUEN has it off; call KernelFpu::enable_this_cpu first")
    }

    unsafe fn enable_for_all_code() {
        if !HOSTED {
            // SAFETY: the caller's contract, and the CPU has these units.
            unsafe { exchange::<EUEN>(usize::MAX, units().into()) };
        }
    }

    /// It switches LASX on for `Lsx` too, because the upper halves of the registers must be saved.
    #[inline(always)]
    unsafe fn enter(&mut self, _: RegisterSet) -> bool {
        // SAFETY: interrupts go off first, so the units are those of the CPU that runs the section.
        unsafe {
            self.crmd = exchange::<CRMD>(0, CRMD_INTERRUPTS_ON);
            self.euen = exchange::<EUEN>(usize::MAX, units().into());
        }
        true
    }

    #[inline(always)]
    unsafe fn leave(&self) {
        // SAFETY: both steps put back what `enter` found.
        unsafe {
            exchange::<EUEN>(self.euen, (FP | LSX | LASX).into());
            exchange::<CRMD>(self.crmd, CRMD_INTERRUPTS_ON);
        }
    }
}
