//! AArch64.

mod control;
mod detect;
mod neon;
mod raid6;
mod save;

use self::neon::{EOR3, FEW, NEON, Neon};
use super::offer::{Offer, Policy};
use super::{Architecture, Offers};
use crate::cpu::Facts;
use crate::fpu::FpuGuard;
use crate::template::generic::*;

pub(crate) mod templates {
    pub use super::neon::{eor3, neon};
}

pub(crate) struct Native;

impl Architecture for Native {
    type SaveArea = save::SaveArea;
    type Control = control::Control;
    const DETECT: fn() -> Facts = detect::detect;
}

impl<G: FpuGuard> Offers<G> for Native {
    // Two rows are named `neon`, and the later counts if it can run.
    const XOR: &[Offer] = &[
        Offer::generic(&XOR_BLOCK_8REGS, Policy::AlwaysCalibrated),
        Offer::generic(&XOR_BLOCK_8REGS_P, Policy::Listed),
        Offer::generic(&XOR_BLOCK_32REGS, Policy::AlwaysCalibrated),
        Offer::generic(&XOR_BLOCK_32REGS_P, Policy::Listed),
        Offer::calibrated::<Neon<FEW>, G>(),
        Offer::calibrated::<Neon<NEON>, G>(),
        Offer::calibrated::<Neon<EOR3>, G>(),
    ];

    const RAID6: &[Offer<crate::raid6::Template>] = &[Offer::raid6::<raid6::Sweep, G>()];
}
