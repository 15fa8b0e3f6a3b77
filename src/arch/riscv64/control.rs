//! The privileged half of the stock guards: `sstatus`, or in M-mode `mstatus`.

use core::arch::asm;
use core::sync::atomic::Ordering::Relaxed;

use super::detect::HAS_V;
use super::save::SaveArea;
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
    fn refusal(registers: RegisterSet) -> Option<&'static str> {
        if HOSTED {
            return Some(IN_USER_MODE);
        }
        if !HAS_V.load(Relaxed) {
            return None;
        }
        let mut control = Self::default();
        // SAFETY: this is a kernel whose harts have V. The trial runs only with the unit on, and
        // `leave` follows.
        unsafe {
            let refusal = if !control.enter(registers) {
                Some("VS stays off")
            } else if !SaveArea::can_save(registers) {
                Some("its vectors are too long for the stock guard to save, or it is version 0.7.1")
            } else {
                None
            };
            control.leave();
            refusal
        }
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
