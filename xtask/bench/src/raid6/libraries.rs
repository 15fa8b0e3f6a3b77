//! RAID 6's functions in the shared libraries.

use std::ffi::{c_char, c_int};

use anyhow::Result;
use libloading::Library;

use super::linux::Linux;
use crate::shared::{Guard, NO_GUARD, Shared};

type Buffers = *const *mut u8;

pub struct Libraries {
    pub isal: &'static Library,
    pub linux: Linux,
    /// The soft-float archive, under a guard whose callbacks do nothing.
    pub kernel_c: CInterface,
    /// The archive for user programs.
    pub hosted_c: CInterface,
}

#[derive(Clone, Copy)]
pub struct CInterface {
    pub force: unsafe extern "C" fn(*const c_char) -> c_int,
    pub generate: unsafe extern "C" fn(*mut u8, *mut u8, Buffers, usize, usize) -> c_int,
    pub check: unsafe extern "C" fn(Buffers, usize, usize, *mut usize) -> c_int,
    pub recover: unsafe extern "C" fn(Buffers, usize, *const usize, usize, usize) -> c_int,
    pub update: unsafe extern "C" fn(*mut u8, *mut u8, usize, *const u8, *const u8, usize) -> c_int,
}

impl Libraries {
    pub fn load(&Shared { isal, linux_raid6, soft_float, hosted, .. }: &Shared) -> Result<Self> {
        type InitWithGuard = unsafe extern "C" fn(&Guard) -> c_int;
        // SAFETY: both hold our C interface, and these are the signatures in raid_xor.h.
        unsafe {
            soft_float.get::<InitWithGuard>("raid_xor_raid6_init_with_guard")?(&NO_GUARD);
            hosted.get::<unsafe extern "C" fn()>("raid_xor_raid6_init")?();
            Ok(Self {
                isal,
                linux: Linux::load(linux_raid6)?,
                kernel_c: CInterface::load(soft_float)?,
                hosted_c: CInterface::load(hosted)?,
            })
        }
    }
}

impl CInterface {
    /// # Safety
    ///
    /// `library` must hold a build of raid-xor's C interface.
    unsafe fn load(library: &'static Library) -> Result<Self> {
        // SAFETY: these are the signatures in raid_xor.h.
        unsafe {
            Ok(Self {
                force: *library.get("raid_xor_raid6_force")?,
                generate: *library.get("raid_xor_raid6_generate")?,
                check: *library.get("raid_xor_raid6_check")?,
                recover: *library.get("raid_xor_raid6_recover")?,
                update: *library.get("raid_xor_raid6_update")?,
            })
        }
    }
}
