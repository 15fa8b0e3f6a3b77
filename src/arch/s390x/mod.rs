//! s390x. Its template uses no vector register, so there is nothing to detect, save or lend.

#[path = "../portable.rs"]
#[expect(dead_code, reason = "this architecture has a table of its own")]
mod no_unit;
mod xc;

pub(crate) use no_unit::SaveArea;
pub(super) use no_unit::{Control, assume_all_cpus_enabled, detect};

use super::offer::{Offer, Policy};
use crate::fpu::FpuGuard;
use crate::template::generic::{
    XOR_BLOCK_8REGS, XOR_BLOCK_8REGS_P, XOR_BLOCK_32REGS, XOR_BLOCK_32REGS_P,
};

pub(crate) mod templates {
    pub use super::xc::XOR_BLOCK_XC;
}

/// Worst first.
#[expect(clippy::extra_unused_type_parameters, reason = "every architecture has this signature")]
pub(super) const fn table<G: FpuGuard>() -> &'static [Offer] {
    const {
        &[
            Offer::generic(&XOR_BLOCK_8REGS, Policy::Listed),
            Offer::generic(&XOR_BLOCK_8REGS_P, Policy::Listed),
            Offer::generic(&XOR_BLOCK_32REGS, Policy::Listed),
            Offer::generic(&XOR_BLOCK_32REGS_P, Policy::Listed),
            Offer::generic(&xc::XOR_BLOCK_XC, Policy::Forced),
        ]
    }
}
