//! 64-bit RISC-V.

mod control;
mod detect;
mod raid6;
mod rvv;
mod save;

use core::sync::atomic::Ordering::Relaxed;

use self::rvv::{AskForAll, Rvv};
use super::guard_halves::{ControlsUnit, SavesRegisters};
use super::offer::{Offer, Policy};
use super::{Architecture, Offers};
use crate::cpu::{Facts, Features};
use crate::fpu::{FpuGuard, RegisterSet};
use crate::template::generic::*;

stock_guard! {
    /// [`KernelFpu`](crate::KernelFpu) for RISC-V's M-mode. Code cannot ask which mode it is in, and
    /// there `KernelFpu` would leave interrupts unmasked.
    MachineFpu, control::Control<true>
}

pub(crate) mod templates {
    pub use super::rvv::rvv;
}

pub(crate) struct Native;

impl Architecture for Native {
    type SaveArea = save::SaveArea;
    type Control = control::Control<false>;
    const DETECT: fn() -> Facts = detect::detect;

    unsafe fn assume(features: Features) {
        if features.contains(Features::V) {
            detect::HAS_V.store(true, Relaxed);
        }
    }
}

impl<G: FpuGuard> Offers<G> for Native {
    // Two rows are named `rvv`, and the later counts if it can run.
    const XOR: &[Offer] = &[
        Offer::generic(&XOR_BLOCK_8REGS, Policy::AlwaysCalibrated),
        Offer::generic(&XOR_BLOCK_8REGS_P, Policy::Listed),
        Offer::generic(&XOR_BLOCK_32REGS, Policy::AlwaysCalibrated),
        Offer::generic(&XOR_BLOCK_32REGS_P, Policy::Listed),
        Offer::calibrated::<Rvv, AskForAll<G>>().asking_for(RegisterSet::Rvv),
        Offer::calibrated::<Rvv, G>(),
    ];

    const RAID6: &[Offer<crate::raid6::Template>] = &[Offer::raid6::<raid6::Sweep, G>()];
}
