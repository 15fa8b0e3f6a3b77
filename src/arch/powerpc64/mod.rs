//! 64-bit PowerPC, in either byte order. It needs the `altivec` feature, and with it Rust 1.95.

mod altivec;
mod control;
mod detect;
mod save;

pub(super) use control::Control;
pub(super) use detect::detect;
pub(crate) use save::SaveArea;

use self::altivec::Altivec;
use super::offer::{Offer, Policy};
use crate::fpu::FpuGuard;
use crate::template::generic::{
    XOR_BLOCK_8REGS, XOR_BLOCK_8REGS_P, XOR_BLOCK_32REGS, XOR_BLOCK_32REGS_P,
};

pub(crate) mod templates {
    pub use super::altivec::altivec;
}

/// Worst first.
pub(super) const fn table<G: FpuGuard>() -> &'static [Offer] {
    const {
        &[
            Offer::generic(&XOR_BLOCK_8REGS, Policy::AlwaysCalibrated),
            Offer::generic(&XOR_BLOCK_8REGS_P, Policy::AlwaysCalibrated),
            Offer::generic(&XOR_BLOCK_32REGS, Policy::AlwaysCalibrated),
            Offer::generic(&XOR_BLOCK_32REGS_P, Policy::AlwaysCalibrated),
            Offer::calibrated::<Altivec, G>(),
        ]
    }
}

/// A section has to read the MSR anyway, to mask interrupts.
pub(super) unsafe fn assume_all_cpus_enabled() {}
