//! Architectures with no SIMD template: nothing to detect, save or lend.
//!
//! This is all that an architecture has to supply.

use crate::arch::offer::{Offer, Policy};
use crate::cpu::{Facts, Features};
use crate::fpu::{FpuGuard, RegisterSet};
use crate::template::generic::{
    XOR_BLOCK_8REGS, XOR_BLOCK_8REGS_P, XOR_BLOCK_32REGS, XOR_BLOCK_32REGS_P,
};

/// The public constructors of its own templates.
pub(crate) mod templates {}

/// Its templates under the guard `G`, worst first.
#[expect(clippy::extra_unused_type_parameters, reason = "every architecture has this signature")]
pub(in crate::arch) const fn table<G: FpuGuard>() -> &'static [Offer] {
    const {
        &[
            Offer::generic(&XOR_BLOCK_8REGS, Policy::Calibrated),
            Offer::generic(&XOR_BLOCK_8REGS_P, Policy::Calibrated),
            Offer::generic(&XOR_BLOCK_32REGS, Policy::Calibrated),
            Offer::generic(&XOR_BLOCK_32REGS_P, Policy::Calibrated),
        ]
    }
}

/// What this CPU has. It must never trap.
pub(in crate::arch) fn detect() -> Facts {
    Facts::of(Features::empty())
}

/// Drops whatever test a section makes only for the sake of a CPU that is not set up.
pub(in crate::arch) unsafe fn assume_all_cpus_enabled() {}

/// The half of the stock guard that needs no privilege.
pub(crate) struct SaveArea;

impl SaveArea {
    pub(crate) const UNINIT: Self = Self;

    /// Whether it can save `registers`. It runs at init, on any CPU, and so is the place for slow
    /// questions to the hardware.
    pub(crate) fn prepare_for(_: RegisterSet) -> bool {
        false
    }

    /// Saves the registers, or declines.
    pub(crate) unsafe fn save(&mut self, _: RegisterSet) -> bool {
        false
    }

    pub(crate) unsafe fn restore(&mut self, _: RegisterSet) {}
}

/// The half that does: what `enter` found, for `leave` to put back.
pub(in crate::arch) struct Control;

impl Control {
    /// Why this CPU, at this level, cannot lend `registers`, and what would help.
    pub(in crate::arch) fn refusal(_: RegisterSet) -> Option<&'static str> {
        None
    }

    pub(in crate::arch) unsafe fn enable_this_cpu() {}

    /// Masks interrupts, switches a lazily disabled unit on, and says whether it can now be used.
    pub(in crate::arch) unsafe fn enter(_: RegisterSet) -> (Self, bool) {
        (Self, false)
    }

    pub(in crate::arch) unsafe fn leave(&self) {}
}
