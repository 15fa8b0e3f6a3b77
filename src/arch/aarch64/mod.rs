//! AArch64.

mod control;
mod detect;
mod neon;
mod save;

pub(super) use control::Control;
pub(super) use detect::detect;
pub(crate) use save::SaveArea;

use self::neon::{EOR3, FEW, NEON, Neon};
use super::offer::{Offer, Policy};
use crate::fpu::FpuGuard;
use crate::template::generic::{
    XOR_BLOCK_8REGS, XOR_BLOCK_8REGS_P, XOR_BLOCK_32REGS, XOR_BLOCK_32REGS_P,
};

pub(crate) mod templates {
    pub use super::neon::{eor3, neon};
}

/// Worst first. Two rows are named `neon`, and the later counts if it can run.
pub(super) const fn table<G: FpuGuard>() -> &'static [Offer] {
    const {
        &[
            Offer::generic(&XOR_BLOCK_8REGS, Policy::AlwaysCalibrated),
            Offer::generic(&XOR_BLOCK_8REGS_P, Policy::Listed),
            Offer::generic(&XOR_BLOCK_32REGS, Policy::AlwaysCalibrated),
            Offer::generic(&XOR_BLOCK_32REGS_P, Policy::Listed),
            Offer::calibrated::<Neon<FEW>, G>(),
            Offer::calibrated::<Neon<NEON>, G>(),
            Offer::calibrated::<Neon<EOR3>, G>(),
        ]
    }
}

/// A section has to read the trap bits anyway, to tell whether the unit is lazily off.
pub(super) unsafe fn assume_all_cpus_enabled() {}
