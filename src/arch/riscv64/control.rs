//! The privileged half of the stock guard: `sstatus`.

use core::arch::asm;

use crate::arch::HOSTED;
use crate::fpu::RegisterSet;

const SSTATUS_SIE: usize = 1 << 1;
const SSTATUS_VS: usize = 0b11 << 9;

/// What `enter` found.
#[derive(Default)]
pub(in crate::arch) struct Control {
    sstatus: usize,
}

impl Control {
    pub(in crate::arch) fn can_lend(_: RegisterSet) -> bool {
        !HOSTED
    }

    /// Masks interrupts, switches the unit on, and returns whether it stayed on.
    ///
    /// # Safety
    ///
    /// Needs S-mode. `leave` must follow, whatever the result.
    #[inline(always)]
    pub(in crate::arch) unsafe fn enter(&mut self, _: RegisterSet) -> bool {
        let now: usize;
        // SAFETY: this is S-mode. Interrupts go off first, so the unit is that of the hart that
        // runs the section.
        unsafe {
            asm!(
                "csrrci {before}, sstatus, {sie}",
                "csrs sstatus, {vs}",
                "csrr {now}, sstatus",
                before = out(reg) self.sstatus,
                now = lateout(reg) now,
                sie = const SSTATUS_SIE,
                vs = in(reg) SSTATUS_VS,
                options(nostack, preserves_flags),
            );
        }
        now & SSTATUS_VS != 0
    }

    /// # Safety
    ///
    /// Must follow `enter`, once, with the registers restored: a clean unit is marked clean again.
    #[inline(always)]
    pub(in crate::arch) unsafe fn leave(&self) {
        // SAFETY: this is S-mode, and both steps put back what `enter` found.
        unsafe {
            asm!(
                "csrc sstatus, {vs}",
                "csrs sstatus, {sie}",
                vs = in(reg) !self.sstatus & SSTATUS_VS,
                sie = in(reg) self.sstatus & SSTATUS_SIE,
                options(nostack, preserves_flags),
            );
        }
    }
}
