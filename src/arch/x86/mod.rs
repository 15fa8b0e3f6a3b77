//! x86 and x86-64. The table is Linux's xor_arch.h.

#[macro_use]
mod xor_loop;

mod avx;
#[cfg(target_arch = "x86_64")]
mod avx512;
mod control;
mod decode;
mod detect;
#[cfg(target_arch = "x86")]
mod mmx;
mod save;
mod sse;
#[cfg(test)]
mod tests;

pub(super) use control::Control;
pub(super) use detect::{assume_all_cpus_enabled, detect};
pub(crate) use save::SaveArea;

use super::offer::{Offer, Policy};
use crate::fpu::FpuGuard;
use crate::template::generic::{
    XOR_BLOCK_8REGS, XOR_BLOCK_8REGS_P, XOR_BLOCK_32REGS, XOR_BLOCK_32REGS_P,
};

pub(crate) mod templates {
    pub use super::avx::avx;
    #[cfg(target_arch = "x86_64")]
    pub use super::avx512::avx512;
    #[cfg(target_arch = "x86")]
    pub use super::mmx::{p5_mmx, pii_mmx};
    pub use super::sse::{prefetch64_sse, sse};
}

/// Worst first. Unlike Linux, x86-64 does not assume SSE: a kernel may have left CR4.OSFXSR clear.
pub(super) const fn table<G: FpuGuard>() -> &'static [Offer] {
    const {
        &[
            Offer::generic(&XOR_BLOCK_8REGS, Policy::Calibrated),
            Offer::generic(&XOR_BLOCK_8REGS_P, Policy::Calibrated),
            Offer::generic(&XOR_BLOCK_32REGS, Policy::Calibrated),
            Offer::generic(&XOR_BLOCK_32REGS_P, Policy::Calibrated),
            #[cfg(target_arch = "x86")]
            Offer::calibrated::<mmx::Mmx<128>, G>(),
            #[cfg(target_arch = "x86")]
            Offer::calibrated::<mmx::Mmx<64>, G>(),
            Offer::calibrated::<sse::Sse<false>, G>(),
            Offer::calibrated::<sse::Sse<true>, G>(),
            Offer::forced::<avx::Avx, G>(),
            #[cfg(target_arch = "x86_64")]
            Offer::forced::<avx512::Avx512, G>(),
        ]
    }
}
