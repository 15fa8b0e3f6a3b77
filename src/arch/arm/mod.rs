//! 32-bit Arm, from ARMv6 on, in A32 or Thumb-2. Cortex-M and older CPUs get `portable.rs`.

mod arm4regs;
mod control;
mod detect;
mod neon;
mod save;
mod system;

pub(super) use control::Control;
pub(super) use detect::detect;
pub(crate) use save::SaveArea;

use self::arm4regs::XOR_BLOCK_ARM4REGS;
use self::neon::Neon;
use super::offer::{Offer, Policy};
use crate::fpu::FpuGuard;
use crate::template::generic::{
    XOR_BLOCK_8REGS, XOR_BLOCK_8REGS_P, XOR_BLOCK_32REGS, XOR_BLOCK_32REGS_P,
};

pub(crate) mod templates {
    pub use super::arm4regs::XOR_BLOCK_ARM4REGS;
    pub use super::neon::neon;
}

/// Worst first.
pub(super) const fn table<G: FpuGuard>() -> &'static [Offer] {
    const {
        &[
            Offer::generic(&XOR_BLOCK_ARM4REGS, Policy::AlwaysCalibrated),
            Offer::generic(&XOR_BLOCK_8REGS, Policy::AlwaysCalibrated),
            Offer::generic(&XOR_BLOCK_8REGS_P, Policy::Listed),
            Offer::generic(&XOR_BLOCK_32REGS, Policy::AlwaysCalibrated),
            Offer::generic(&XOR_BLOCK_32REGS_P, Policy::Listed),
            Offer::calibrated::<Neon, G>(),
        ]
    }
}

/// The test costs a section only one read of a register.
pub(super) unsafe fn assume_all_cpus_enabled() {}
