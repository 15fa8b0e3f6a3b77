//! Everything that names an instruction set.
//!
//! Each architecture supplies the same items, which `portable.rs` shows at their smallest.

mod guard;
mod init;
mod select;

#[cfg_attr(any(target_arch = "x86", target_arch = "x86_64"), path = "x86/mod.rs")]
#[cfg_attr(not(any(target_arch = "x86", target_arch = "x86_64")), path = "portable.rs")]
mod native;

// Decoding is pure, so its tests run on any host.
#[cfg(all(test, not(any(target_arch = "x86", target_arch = "x86_64"))))]
#[path = "x86/features.rs"]
mod x86_features;

pub use guard::KernelFpu;
pub use init::InitReport;
#[cfg(feature = "std")]
pub(crate) use native::SaveArea;
pub(crate) use native::templates;
