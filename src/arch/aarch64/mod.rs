//! AArch64.

mod control;
mod detect;
mod neon;
mod save;

pub(super) use control::Control;
pub(super) use detect::detect;
pub(crate) use save::SaveArea;

use crate::cpu::Cpu;
use crate::fpu::FpuGuard;
use crate::template::XorBlockTemplate;

pub(crate) mod templates {
    pub use super::neon::{eor3, neon};
}

pub(super) const SIMD_TEMPLATES: usize = 2;

/// In order of registration.
pub(super) fn simd_templates<G: FpuGuard>(
    cpu: Cpu,
) -> [Option<&'static XorBlockTemplate>; SIMD_TEMPLATES] {
    [templates::neon::<G>(cpu), templates::eor3::<G>(cpu)]
}
