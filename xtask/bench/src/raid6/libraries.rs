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
    soft_float: &'static Library,
    hosted: &'static Library,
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
        Ok(Self { isal, linux: Linux::load(linux_raid6)?, soft_float, hosted })
    }

    /// The soft-float archive, under a guard whose callbacks do nothing.
    pub fn kernel_c(&self) -> Result<CInterface> {
        type Init = unsafe extern "C" fn(&Guard) -> c_int;
        // SAFETY: it holds our C interface, and this is the signature in raid_xor.h.
        unsafe {
            self.soft_float.get::<Init>("raid_xor_raid6_init_with_guard")?(&NO_GUARD);
            CInterface::load(self.soft_float)
        }
    }

    /// The archive for user programs.
    pub fn hosted_c(&self) -> Result<CInterface> {
        // SAFETY: it holds our C interface, and this is the signature in raid_xor.h.
        unsafe {
            self.hosted.get::<unsafe extern "C" fn()>("raid_xor_raid6_init")?();
            CInterface::load(self.hosted)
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
