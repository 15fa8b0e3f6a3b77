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
mod raid6;
mod save;
mod sse;
#[cfg(test)]
mod tests;

use super::offer::{Offer, Policy};
use super::{Architecture, Offers};
use crate::cpu::Facts;
use crate::fpu::FpuGuard;
use crate::template::generic::*;

pub(crate) mod templates {
    pub use super::avx::avx;
    #[cfg(target_arch = "x86_64")]
    pub use super::avx512::avx512;
    #[cfg(target_arch = "x86")]
    pub use super::mmx::{p5_mmx, pii_mmx};
    pub use super::sse::{prefetch64_sse, sse};
}

pub(crate) struct Native;

impl Architecture for Native {
    type SaveArea = save::SaveArea;
    type Control = control::Control;
    const DETECT: fn() -> Facts = detect::detect;
}

impl<G: FpuGuard> Offers<G> for Native {
    // Unlike Linux, x86-64 does not assume SSE: a kernel may have left CR4.OSFXSR clear.
    const XOR: &[Offer] = &[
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
    ];

    const RAID6: &[Offer<crate::raid6::Template>] = &[
        Offer::raid6::<raid6::Ssse3, G>(),
        Offer::raid6::<raid6::Avx2, G>(),
        Offer::raid6::<raid6::Avx2Gfni, G>(),
        #[cfg(target_arch = "x86_64")]
        Offer::raid6::<raid6::Avx512Gfni, G>(),
    ];
}
