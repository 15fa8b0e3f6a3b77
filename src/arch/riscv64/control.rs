//! The privileged half of the stock guards: `sstatus`, or in M-mode `mstatus`.

use core::arch::asm;

use crate::arch::guard_halves::ControlsUnit;
use crate::arch::{HOSTED, IN_USER_MODE};
use crate::fpu::RegisterSet;

/// The vector unit's state, which is in the same place in both registers.
const VS: usize = 0b11 << 9;
const VS_INITIAL: usize = 0b01 << 9;

/// What `enter` found.
#[derive(Default)]
pub(crate) struct Control<const MACHINE: bool> {
    status: usize,
}

impl<const MACHINE: bool> Control<MACHINE> {
    /// The number of `mstatus` or `sstatus`.
    const STATUS: usize = if MACHINE { 0x300 } else { 0x100 };
    /// MIE or SIE.
    const INTERRUPTS_ON: usize = if MACHINE { 1 << 3 } else { 1 << 1 };
}

impl<const MACHINE: bool> ControlsUnit for Control<MACHINE> {
    fn refusal(_: RegisterSet) -> Option<&'static str> {
        HOSTED.then_some(IN_USER_MODE)
    }

    unsafe fn enable_for_all_code() {
        if HOSTED {
            return;
        }
        // SAFETY: this mode may change VS, which ignores writes if there is no such unit.
        unsafe {
            let status: usize;
            asm!("csrr {}, {}", out(reg) status, const Self::STATUS, options(nomem, nostack, preserves_flags));
            if status & VS == 0 {
                asm!("csrs {}, {}", const Self::STATUS, in(reg) VS_INITIAL, options(nostack, preserves_flags));
            }
        }
    }

    #[inline(always)]
    unsafe fn enter(&mut self, _: RegisterSet) -> bool {
        let now: usize;
        // SAFETY: this mode may change both fields. Interrupts go off first, so the unit is that of
        // the hart that runs the section.
        unsafe {
            asm!(
                "csrrci {before}, {status}, {interrupts_on}",
                "csrs {status}, {vs}",
                "csrr {now}, {status}",
                before = out(reg) self.status,
                now = lateout(reg) now,
                status = const Self::STATUS,
                interrupts_on = const Self::INTERRUPTS_ON,
                vs = in(reg) VS,
                options(nostack, preserves_flags),
            );
        }
        now & VS != 0
    }

    #[inline(always)]
    unsafe fn leave(&self) {
        // SAFETY: this mode may change both fields, and both steps put back what `enter` found.
        unsafe {
            asm!(
                "csrc {status}, {vs}",
                "csrs {status}, {interrupts_on}",
                status = const Self::STATUS,
                vs = in(reg) !self.status & VS,
                interrupts_on = in(reg) self.status & Self::INTERRUPTS_ON,
                options(nostack, preserves_flags),
            );
        }
    }
}
