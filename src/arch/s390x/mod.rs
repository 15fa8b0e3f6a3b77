//! s390x. Its template uses no vector register, so there is nothing to detect, save or lend.

mod xc;

use super::offer::{Offer, Policy};
use super::{Architecture, Offers};
use crate::fpu::FpuGuard;
use crate::template::generic::*;

pub(crate) mod templates {
    pub use super::xc::XOR_BLOCK_XC;
}

pub(crate) struct Native;

impl Architecture for Native {
    type SaveArea = ();
    type Control = ();
}

impl<G: FpuGuard> Offers<G> for Native {
    const XOR: &[Offer] = &[
        Offer::generic(&XOR_BLOCK_8REGS, Policy::Listed),
        Offer::generic(&XOR_BLOCK_8REGS_P, Policy::Listed),
        Offer::generic(&XOR_BLOCK_32REGS, Policy::Listed),
        Offer::generic(&XOR_BLOCK_32REGS_P, Policy::Listed),
        Offer::generic(&xc::XOR_BLOCK_XC, Policy::Forced),
    ];
}
