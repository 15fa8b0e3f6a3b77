//! 32-bit Arm, from ARMv6 on, in A32 or Thumb-2. Cortex-M and older CPUs get integer code.

mod arm4regs;
mod control;
mod detect;
mod neon;
mod save;
mod system;

use self::arm4regs::XOR_BLOCK_ARM4REGS;
use self::neon::Neon;
use super::offer::{Offer, Policy};
use super::{Architecture, Offers};
use crate::cpu::Facts;
use crate::fpu::FpuGuard;
use crate::template::generic::*;

pub(crate) mod templates {
    pub use super::arm4regs::XOR_BLOCK_ARM4REGS;
    pub use super::neon::neon;
}

pub(crate) struct Native;

impl Architecture for Native {
    type SaveArea = save::SaveArea;
    type Control = control::Control;
    const DETECT: fn() -> Facts = detect::detect;
}

impl<G: FpuGuard> Offers<G> for Native {
    const XOR: &[Offer] = &[
        Offer::generic(&XOR_BLOCK_ARM4REGS, Policy::AlwaysCalibrated),
        Offer::generic(&XOR_BLOCK_8REGS, Policy::AlwaysCalibrated),
        Offer::generic(&XOR_BLOCK_8REGS_P, Policy::Listed),
        Offer::generic(&XOR_BLOCK_32REGS, Policy::AlwaysCalibrated),
        Offer::generic(&XOR_BLOCK_32REGS_P, Policy::Listed),
        Offer::calibrated::<Neon, G>(),
    ];
}
