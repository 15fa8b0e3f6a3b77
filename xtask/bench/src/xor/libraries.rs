//! XOR's functions in the shared libraries.

use std::ffi::{c_char, c_int};

use anyhow::Result;
use libloading::Library;

use crate::shared::{Guard, NO_GUARD, Shared};

type Buffers = *const *mut u8;
type SliceJob = unsafe extern "C" fn(*const *mut [u8], usize) -> bool;

#[derive(Clone, Copy)]
pub struct Libraries {
    pub isal_gen: unsafe extern "C" fn(c_int, c_int, Buffers) -> c_int,
    pub isal_gen_avx: unsafe extern "C" fn(c_int, c_int, Buffers) -> c_int,
    pub isal_check: unsafe extern "C" fn(c_int, c_int, Buffers) -> c_int,
    pub byte_loop: unsafe extern "C" fn(*mut u8, Buffers, usize, usize),
    pub word_scan: unsafe extern "C" fn(*const u8, usize) -> bool,
    pub guarded_force: unsafe extern "C" fn(*const c_char, bool) -> bool,
    pub guarded_gen: SliceJob,
    pub guarded_parity: SliceJob,
    pub guarded_update: SliceJob,
    pub guarded_check: SliceJob,
    /// The soft-float archive, under a guard whose callbacks do nothing.
    pub kernel_c: CInterface,
    /// The archive for user programs.
    pub hosted_c: CInterface,
}

#[derive(Clone, Copy)]
pub struct CInterface {
    pub force: unsafe extern "C" fn(*const c_char) -> c_int,
    pub xor_gen: unsafe extern "C" fn(*mut u8, Buffers, usize, usize) -> c_int,
    pub xor_parity: unsafe extern "C" fn(*mut u8, Buffers, usize, usize) -> c_int,
    pub xor_update: unsafe extern "C" fn(*mut u8, *mut u8, *const u8, usize) -> c_int,
    pub xor_check: unsafe extern "C" fn(Buffers, usize, usize, *mut usize) -> c_int,
}

impl Libraries {
    pub fn load(&Shared { isal, soft_float: ours, hosted, .. }: &Shared) -> Result<Self> {
        // SAFETY: these are the signatures in raid.h, raid_xor.h and soft_float/, and the
        // libraries are never unloaded.
        unsafe {
            ours.get::<unsafe extern "C" fn(&Guard) -> c_int>("raid_xor_init_with_guard")?(
                &NO_GUARD,
            );
            hosted.get::<unsafe extern "C" fn()>("raid_xor_init")?();
            Ok(Self {
                isal_gen: *isal.get("xor_gen")?,
                isal_gen_avx: *isal.get("xor_gen_avx")?,
                isal_check: *isal.get("xor_check")?,
                byte_loop: *ours.get("byte_loop")?,
                word_scan: *ours.get("word_scan")?,
                guarded_force: *ours.get("guarded_force")?,
                guarded_gen: *ours.get("guarded_gen")?,
                guarded_parity: *ours.get("guarded_parity")?,
                guarded_update: *ours.get("guarded_update")?,
                guarded_check: *ours.get("guarded_check")?,
                kernel_c: CInterface::load(ours)?,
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
                force: *library.get("raid_xor_force")?,
                xor_gen: *library.get("raid_xor_gen")?,
                xor_parity: *library.get("raid_xor_parity")?,
                xor_update: *library.get("raid_xor_update")?,
                xor_check: *library.get("raid_xor_check")?,
            })
        }
    }
}
