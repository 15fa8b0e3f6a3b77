//! 64-bit LoongArch.

mod control;
mod detect;
mod lsx;
mod save;

pub(super) use control::Control;
pub(super) use detect::detect;
pub(crate) use save::SaveArea;

use self::lsx::{Lasx, Lsx};
use super::offer::{Offer, Policy};
use crate::fpu::FpuGuard;
use crate::template::generic::{
    XOR_BLOCK_8REGS, XOR_BLOCK_8REGS_P, XOR_BLOCK_32REGS, XOR_BLOCK_32REGS_P,
};

pub(crate) mod templates {
    pub use super::lsx::{lasx, lsx};
}

/// Worst first.
pub(super) const fn table<G: FpuGuard>() -> &'static [Offer] {
    const {
        &[
            Offer::generic(&XOR_BLOCK_8REGS, Policy::AlwaysCalibrated),
            Offer::generic(&XOR_BLOCK_8REGS_P, Policy::AlwaysCalibrated),
            Offer::generic(&XOR_BLOCK_32REGS, Policy::AlwaysCalibrated),
            Offer::generic(&XOR_BLOCK_32REGS_P, Policy::AlwaysCalibrated),
            Offer::new::<Lsx, G>(Policy::AlwaysCalibrated),
            Offer::calibrated::<Lasx, G>(),
        ]
    }
}

/// A section switches the units on itself, and asks nothing.
pub(super) unsafe fn assume_all_cpus_enabled() {}
