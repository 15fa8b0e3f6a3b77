//! The privileged half of the stock guards: `sstatus`, or in M-mode `mstatus`.

use core::arch::asm;

use crate::arch::{HOSTED, IN_USER_MODE};
use crate::fpu::RegisterSet;

/// The vector unit's state, which is in the same place in both registers.
const VS: usize = 0b11 << 9;
const VS_INITIAL: usize = 0b01 << 9;

/// What `enter` found.
pub(in crate::arch) struct Control<const MACHINE: bool> {
    status: usize,
}

impl<const MACHINE: bool> Control<MACHINE> {
    /// The number of `mstatus` or `sstatus`.
    const STATUS: usize = if MACHINE { 0x300 } else { 0x100 };
    /// MIE or SIE.
    const INTERRUPTS_ON: usize = if MACHINE { 1 << 3 } else { 1 << 1 };

    /// Why this code cannot lend vector registers.
    pub(in crate::arch) fn refusal(_: RegisterSet) -> Option<&'static str> {
        HOSTED.then_some(IN_USER_MODE)
    }

    /// # Safety
    ///
    /// Needs the guard's mode, and nothing may rely on the unit being off.
    pub(in crate::arch) unsafe fn enable_this_cpu() {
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

    /// Masks interrupts, switches the unit on, and says whether it stayed on.
    ///
    /// # Safety
    ///
    /// Needs the guard's mode. `leave` must follow, whatever the result.
    #[inline(always)]
    pub(in crate::arch) unsafe fn enter(_: RegisterSet) -> (Self, bool) {
        let (status, now): (usize, usize);
        // SAFETY: this mode may change both fields. Interrupts go off first, so the unit is that of
        // the hart that runs the section.
        unsafe {
            asm!(
                "csrrci {before}, {status}, {interrupts_on}",
                "csrs {status}, {vs}",
                "csrr {now}, {status}",
                before = out(reg) status,
                now = lateout(reg) now,
                status = const Self::STATUS,
                interrupts_on = const Self::INTERRUPTS_ON,
                vs = in(reg) VS,
                options(nostack, preserves_flags),
            );
        }
        (Self { status }, now & VS != 0)
    }

    /// # Safety
    ///
    /// Must follow `enter`, once, with the registers restored: a clean unit is marked clean again.
    #[inline(always)]
    pub(in crate::arch) unsafe fn leave(&self) {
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
