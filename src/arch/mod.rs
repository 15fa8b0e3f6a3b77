//! Everything that names an instruction set: detection, the stock guard, and the SIMD loops.
//! It uses all the layers below it: `registry`, `template`, `job`, `pass`, `cpu` and `fpu`.
//!
//! Each architecture's folder has a type `Native`, which implements the traits in `portable.rs`,
//! and a module `templates`, with the public constructors of its own templates.

pub(crate) mod guard_halves;
mod hwcap;
mod init;
#[macro_use]
mod kernel_fpu;
mod offer;
mod portable;

// An architecture's assembly needs pointers that fill its registers, which x32 and ILP32 do not
// have. And CPUID traps in an SGX enclave.
#[cfg(any(
    target_arch = "x86",
    all(target_arch = "x86_64", target_pointer_width = "64", not(target_env = "sgx"))
))]
mod x86;
#[cfg(any(
    target_arch = "x86",
    all(target_arch = "x86_64", target_pointer_width = "64", not(target_env = "sgx"))
))]
pub(crate) use x86::{Native, templates};

#[cfg(all(target_arch = "aarch64", target_pointer_width = "64"))]
mod aarch64;
#[cfg(all(target_arch = "aarch64", target_pointer_width = "64"))]
pub(crate) use aarch64::{Native, templates};

// Stable Rust does not show Arm's profile or version. But only targets from ARMv6 on that have the
// A32 instruction set have 64-bit atomics. And only ELF assemblers know `.fpu`.
#[cfg(all(target_arch = "arm", target_has_atomic = "64"))]
#[cfg(not(any(windows, target_vendor = "apple")))]
mod arm;
#[cfg(all(target_arch = "arm", target_has_atomic = "64"))]
#[cfg(not(any(windows, target_vendor = "apple")))]
pub(crate) use arm::{Native, templates};

#[cfg(all(target_arch = "riscv64", target_pointer_width = "64"))]
mod riscv64;
#[cfg(all(target_arch = "riscv64", target_pointer_width = "64"))]
pub use riscv64::MachineFpu;
#[cfg(all(target_arch = "riscv64", target_pointer_width = "64"))]
pub(crate) use riscv64::{Native, templates};

#[cfg(all(target_arch = "loongarch64", target_pointer_width = "64"))]
mod loongarch64;
#[cfg(all(target_arch = "loongarch64", target_pointer_width = "64"))]
pub(crate) use loongarch64::{Native, templates};

// Assembly for PowerPC needs Rust 1.95, and AIX's assembler has another syntax.
#[cfg(all(target_arch = "powerpc64", feature = "altivec", not(target_os = "aix")))]
mod powerpc64;
#[cfg(all(target_arch = "powerpc64", feature = "altivec", not(target_os = "aix")))]
pub(crate) use powerpc64::{Native, templates};

#[cfg(target_arch = "s390x")]
mod s390x;
#[cfg(target_arch = "s390x")]
pub(crate) use s390x::{Native, templates};

// For every other target. A `*` import gives way to one by name, such as those above.
pub(crate) use portable::*;

pub use init::InitReport;
pub use kernel_fpu::KernelFpu;
pub(crate) use offer::{Choice, Offered};

/// Where the stock guard keeps this architecture's registers.
pub(crate) type SaveArea = <Native as Architecture>::SaveArea;

/// Whether to take this code for a user program. Off x86 there is no way to ask that does not trap,
/// so only the targets that kernels are built for count as privileged.
#[allow(dead_code, clippy::allow_attributes, reason = "x86 can ask")]
const HOSTED: bool = cfg!(feature = "std") || !cfg!(any(target_os = "none", target_os = "uefi"));

/// Why the stock guard refuses there.
#[allow(dead_code, clippy::allow_attributes, reason = "some architectures have nothing to refuse")]
const IN_USER_MODE: &str =
    "KernelFpu cannot run in a user program; use shim::HostFpu or arch_xor_init_unguarded";
