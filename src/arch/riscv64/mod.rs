//! 64-bit RISC-V.

mod control;
mod rvv;
mod save;

pub(super) use control::Control;
pub(crate) use save::SaveArea;

use crate::cpu::Cpu;
use crate::cpu::features::{Facts, Features};
use crate::fpu::FpuGuard;
use crate::template::XorBlockTemplate;

pub(crate) mod templates {
    pub use super::rvv::rvv;
}

pub(super) const SIMD_TEMPLATES: usize = 1;

pub(super) fn simd_templates<G: FpuGuard>(
    cpu: Cpu,
) -> [Option<&'static XorBlockTemplate>; SIMD_TEMPLATES] {
    [templates::rvv::<G>(cpu)]
}

/// S-mode cannot read `misa`, and a writable `sstatus.VS` does not show which version of V a CPU
/// has. So only an operating system can say.
pub(super) fn detect() -> Facts {
    Facts::of(if linux_reports_v() { Features::V } else { Features::empty() })
}

#[cfg(all(feature = "std", target_os = "linux"))]
fn linux_reports_v() -> bool {
    use core::ffi::c_ulong;

    const AT_HWCAP: c_ulong = 16;
    // SAFETY: this is the C library's signature, and it accepts any key.
    unsafe extern "C" {
        safe fn getauxval(key: c_ulong) -> c_ulong;
    }
    getauxval(AT_HWCAP) & (1 << (b'V' - b'A')) != 0
}

#[cfg(not(all(feature = "std", target_os = "linux")))]
fn linux_reports_v() -> bool {
    false
}
