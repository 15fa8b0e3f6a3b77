//! x86 and x86-64.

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

pub(super) use control::Control;
pub(super) use detect::detect;
pub(crate) use save::SaveArea;

use crate::cpu::Cpu;
use crate::fpu::FpuGuard;
use crate::template::XorBlockTemplate;

pub(crate) mod templates {
    pub use super::avx::avx;
    #[cfg(target_arch = "x86_64")]
    pub use super::avx512::avx512;
    #[cfg(target_arch = "x86")]
    pub use super::mmx::{p5_mmx, pii_mmx};
    pub use super::sse::{prefetch64_sse, sse};
}

pub(super) const SIMD_TEMPLATES: usize = if cfg!(target_arch = "x86") { 5 } else { 4 };

/// In order of registration.
pub(super) fn simd_templates<G: FpuGuard>(
    cpu: Cpu,
) -> [Option<&'static XorBlockTemplate>; SIMD_TEMPLATES] {
    [
        #[cfg(target_arch = "x86")]
        templates::pii_mmx::<G>(cpu),
        #[cfg(target_arch = "x86")]
        templates::p5_mmx::<G>(cpu),
        templates::sse::<G>(cpu),
        templates::prefetch64_sse::<G>(cpu),
        templates::avx::<G>(cpu),
        #[cfg(target_arch = "x86_64")]
        templates::avx512::<G>(cpu),
    ]
}
