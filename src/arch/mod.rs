//! Everything that names an instruction set.
//!
//! Each architecture supplies the same items, which `portable.rs` shows at their smallest.

mod init;
mod kernel_fpu;
mod select;

#[cfg_attr(any(target_arch = "x86", target_arch = "x86_64"), path = "x86/mod.rs")]
#[cfg_attr(target_arch = "aarch64", path = "aarch64/mod.rs")]
#[cfg_attr(target_arch = "riscv64", path = "riscv64/mod.rs")]
#[cfg_attr(
    not(any(
        target_arch = "x86",
        target_arch = "x86_64",
        target_arch = "aarch64",
        target_arch = "riscv64"
    )),
    path = "portable.rs"
)]
mod native;

// Decoding is pure, so its tests run on any host.
#[cfg(all(test, not(any(target_arch = "x86", target_arch = "x86_64"))))]
#[path = "x86/decode.rs"]
mod x86_features;

pub use init::InitReport;
pub use kernel_fpu::KernelFpu;
#[cfg(feature = "std")]
pub(crate) use native::SaveArea;
pub(crate) use native::templates;

/// Whether to take this code for a user program. AArch64 and RISC-V have no way to ask that does
/// not trap, so only the targets that kernels are built for count as privileged.
#[cfg(any(target_arch = "aarch64", target_arch = "riscv64"))]
const HOSTED: bool = cfg!(feature = "std") || !cfg!(any(target_os = "none", target_os = "uefi"));
