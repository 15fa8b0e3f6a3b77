//! 64-bit PowerPC, in either byte order. It needs the `altivec` feature, and with it Rust 1.95.

mod altivec;
mod control;
mod detect;
mod save;

use self::altivec::Altivec;
use super::offer::{Offer, Policy};
use super::{Architecture, Offers};
use crate::cpu::Facts;
use crate::fpu::FpuGuard;
use crate::template::generic::*;

pub(crate) mod templates {
    pub use super::altivec::altivec;
}

pub(crate) struct Native;

impl Architecture for Native {
    type SaveArea = save::SaveArea;
    type Control = control::Control;
    const DETECT: fn() -> Facts = detect::detect;
}

impl<G: FpuGuard> Offers<G> for Native {
    const XOR: &[Offer] = &[
        Offer::generic(&XOR_BLOCK_8REGS, Policy::AlwaysCalibrated),
        Offer::generic(&XOR_BLOCK_8REGS_P, Policy::AlwaysCalibrated),
        Offer::generic(&XOR_BLOCK_32REGS, Policy::AlwaysCalibrated),
        Offer::generic(&XOR_BLOCK_32REGS_P, Policy::AlwaysCalibrated),
        Offer::calibrated::<Altivec, G>(),
    ];
}
