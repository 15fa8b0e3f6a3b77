//! Everything that names an instruction set: detection, the stock guard, and the SIMD loops.
//! It uses all the layers below it: `registry`, `template`, `job`, `pass`, `cpu` and `fpu`.
//!
//! Each architecture supplies the same items, which `portable.rs` shows at their smallest.

mod hwcap;
mod init;
#[macro_use]
mod kernel_fpu;
mod offer;

// The module is `portable.rs`, unless a row here gives it another path.
//
// An architecture's assembly needs pointers that fill its registers, which x32 and ILP32 do not
// have. And CPUID traps in an SGX enclave.
#[cfg_attr(target_arch = "x86", path = "x86/mod.rs")]
#[cfg_attr(
    all(target_arch = "x86_64", target_pointer_width = "64", not(target_env = "sgx")),
    path = "x86/mod.rs"
)]
#[cfg_attr(all(target_arch = "aarch64", target_pointer_width = "64"), path = "aarch64/mod.rs")]
#[cfg_attr(all(target_arch = "riscv64", target_pointer_width = "64"), path = "riscv64/mod.rs")]
// Stable Rust does not show Arm's profile or version. But only targets from ARMv6 on that have the
// A32 instruction set have 64-bit atomics. And only ELF assemblers know `.fpu`.
#[cfg_attr(
    all(target_arch = "arm", target_has_atomic = "64", not(any(windows, target_vendor = "apple"))),
    path = "arm/mod.rs"
)]
#[cfg_attr(
    all(target_arch = "loongarch64", target_pointer_width = "64"),
    path = "loongarch64/mod.rs"
)]
// Assembly for PowerPC needs Rust 1.95, and AIX's assembler has another syntax.
#[cfg_attr(
    all(target_arch = "powerpc64", feature = "altivec", not(target_os = "aix")),
    path = "powerpc64/mod.rs"
)]
#[cfg_attr(target_arch = "s390x", path = "s390x/mod.rs")]
mod portable;

pub use init::InitReport;
pub use kernel_fpu::KernelFpu;
#[cfg(all(target_arch = "riscv64", target_pointer_width = "64"))]
pub use native::MachineFpu;
#[cfg(feature = "std")]
pub(crate) use native::SaveArea;
pub(crate) use native::templates;
use portable as native;

/// Whether to take this code for a user program. Off x86 there is no way to ask that does not trap,
/// so only the targets that kernels are built for count as privileged.
#[allow(dead_code, clippy::allow_attributes, reason = "x86 can ask")]
const HOSTED: bool = cfg!(feature = "std") || !cfg!(any(target_os = "none", target_os = "uefi"));

/// Why the stock guard refuses there.
#[allow(dead_code, clippy::allow_attributes, reason = "some architectures have nothing to refuse")]
const IN_USER_MODE: &str =
    "KernelFpu cannot run in a user program; use shim::HostFpu or arch_xor_init_unguarded";
