//! 64-bit RISC-V.

mod control;
mod detect;
mod rvv;
mod save;

pub(super) use detect::detect;
pub(crate) use save::SaveArea;

use self::rvv::{AskForAll, Rvv};
use super::offer::{Offer, Policy};
use crate::fpu::{FpuGuard, RegisterSet};
use crate::template::generic::{
    XOR_BLOCK_8REGS, XOR_BLOCK_8REGS_P, XOR_BLOCK_32REGS, XOR_BLOCK_32REGS_P,
};

pub(super) type Control = control::Control<false>;

stock_guard! {
    /// [`KernelFpu`](crate::KernelFpu) for RISC-V's M-mode. Code cannot ask which mode it is in, and
    /// there `KernelFpu` would leave interrupts unmasked.
    MachineFpu, control::Control<true>
}

pub(crate) mod templates {
    pub use super::rvv::rvv;
}

/// Worst first. Two rows are named `rvv`, and the later counts if it can run.
pub(super) const fn table<G: FpuGuard>() -> &'static [Offer] {
    const {
        &[
            Offer::generic(&XOR_BLOCK_8REGS, Policy::AlwaysCalibrated),
            Offer::generic(&XOR_BLOCK_8REGS_P, Policy::Listed),
            Offer::generic(&XOR_BLOCK_32REGS, Policy::AlwaysCalibrated),
            Offer::generic(&XOR_BLOCK_32REGS_P, Policy::Listed),
            Offer::calibrated::<Rvv, AskForAll<G>>().asking_for(RegisterSet::Rvv),
            Offer::calibrated::<Rvv, G>(),
        ]
    }
}

/// A section asks a hart nothing that it does not need for saving its registers.
pub(super) unsafe fn assume_all_cpus_enabled() {}
