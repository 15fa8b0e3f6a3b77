//! What an architecture supplies. The defaults suit one that has no SIMD template.

use super::guard_halves::{ControlsUnit, SavesRegisters};
use super::offer::{Offer, Policy};
use crate::cpu::{Facts, Features};
use crate::fpu::FpuGuard;
use crate::template::generic::*;

/// An architecture's detection, and its two halves of the stock guard.
pub(crate) trait Architecture {
    type SaveArea: SavesRegisters;
    type Control: ControlsUnit;

    /// Finds what this CPU has. It must never trap.
    const DETECT: fn() -> Facts = || Facts::of(Features::empty());

    /// Hears which features every CPU is said to have, for a guard that cannot ask.
    ///
    /// # Safety
    ///
    /// Every CPU that will run a job must have them.
    unsafe fn assume(_: Features) {}
}

/// An architecture's templates under the guard `G`, worst first.
pub(crate) trait Offers<G: FpuGuard> {
    const XOR: &[Offer] = &[
        Offer::generic(&XOR_BLOCK_8REGS, Policy::Calibrated),
        Offer::generic(&XOR_BLOCK_8REGS_P, Policy::Calibrated),
        Offer::generic(&XOR_BLOCK_32REGS, Policy::Calibrated),
        Offer::generic(&XOR_BLOCK_32REGS_P, Policy::Calibrated),
    ];

    /// RAID 6's SIMD templates. Its `int` needs no row.
    const RAID6: &[Offer<crate::raid6::Template>] = &[];
}

/// Any target that has no folder of its own.
#[allow(dead_code, clippy::allow_attributes, reason = "a folder's own takes its place")]
pub(crate) struct Native;

impl Architecture for Native {
    type SaveArea = ();
    type Control = ();
}

impl<G: FpuGuard> Offers<G> for Native {}

pub(crate) mod templates {}
