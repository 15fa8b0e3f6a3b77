//! The shared libraries that xtask prepares.

use std::env;
use std::path::PathBuf;

use anyhow::{Context, Result};
use libloading::Library;

/// They are never unloaded.
pub struct Shared {
    pub isal: &'static Library,
    pub isal_path: PathBuf,
    /// Linux's own lib/raid6.
    pub linux_raid6: &'static Library,
    /// Our C library for kernels, and what soft_float/ holds.
    pub soft_float: &'static Library,
    /// Our C library for user programs.
    pub hosted: &'static Library,
}

impl Shared {
    pub fn load() -> Result<Self> {
        let path = |name| env::var_os(name).context("run this with `cargo xtask bench`");
        let open = |name| -> Result<&'static Library> {
            // SAFETY: none of them runs code when it is loaded, but the C library's.
            Ok(Box::leak(Box::new(unsafe { Library::new(path(name)?) }?)))
        };
        Ok(Self {
            isal: open("ISAL_LIBRARY")?,
            isal_path: path("ISAL_LIBRARY")?.into(),
            linux_raid6: open("LINUX_RAID6_LIBRARY")?,
            soft_float: open("SOFT_FLOAT_LIBRARY")?,
            hosted: open("HOSTED_C_LIBRARY")?,
        })
    }
}

/// `struct raid_xor_guard`, for user space, where there is nothing to do.
#[repr(C)]
pub struct Guard(u32, extern "C" fn(u32, *mut usize) -> bool, extern "C" fn(usize));

pub static NO_GUARD: Guard = {
    extern "C" fn begin(_: u32, _: *mut usize) -> bool {
        true
    }
    extern "C" fn end(_: usize) {}
    Guard(!0, begin, end)
};
