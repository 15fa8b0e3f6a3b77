//! The shared libraries that xtask prepares.

use std::ffi::{c_char, c_int};
use std::path::Path;

use anyhow::Result;
use libloading::Library;

type Buffers = *const *mut u8;
type SliceJob = unsafe extern "C" fn(*const *mut [u8], usize) -> bool;

#[derive(Clone, Copy)]
pub struct Libraries {
    pub isal_gen: unsafe extern "C" fn(c_int, c_int, Buffers) -> c_int,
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

/// `struct raid_xor_guard`, for user space, where there is nothing to do.
#[repr(C)]
struct Guard(u32, extern "C" fn(u32, *mut usize) -> bool, extern "C" fn(usize));

static NO_GUARD: Guard = {
    extern "C" fn begin(_: u32, _: *mut usize) -> bool {
        true
    }
    extern "C" fn end(_: usize) {}
    Guard(!0, begin, end)
};

impl Libraries {
    pub fn load(isal: &Path, soft_float: &Path, hosted: &Path) -> Result<Self> {
        // SAFETY: these are the signatures in raid.h, raid_xor.h and soft_float/, and the
        // libraries are never unloaded.
        unsafe {
            let isal = Box::leak(Box::new(Library::new(isal)?));
            let ours = Box::leak(Box::new(Library::new(soft_float)?));
            ours.get::<unsafe extern "C" fn(&Guard) -> c_int>("raid_xor_init_with_guard")?(
                &NO_GUARD,
            );
            let hosted = Box::leak(Box::new(Library::new(hosted)?));
            hosted.get::<unsafe extern "C" fn()>("raid_xor_init")?();
            Ok(Self {
                isal_gen: *isal.get("xor_gen")?,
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
