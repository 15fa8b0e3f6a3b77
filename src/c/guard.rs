//! A guard made of a C kernel's callbacks.

use core::ffi::c_int;
use core::pin::Pin;
use core::ptr;
use core::sync::atomic::AtomicPtr;
use core::sync::atomic::Ordering::{Acquire, Release};

use raid_xor::{FpuGuard, RegisterSet};

use crate::status::RAID_XOR_ERR_NULL;

/// [`RegisterSet::Mmx`].
pub const RAID_XOR_MMX: u32 = 1 << 0;
/// [`RegisterSet::Xmm`].
pub const RAID_XOR_XMM: u32 = 1 << 1;
/// [`RegisterSet::Ymm`].
pub const RAID_XOR_YMM: u32 = 1 << 2;
/// [`RegisterSet::Zmm`].
pub const RAID_XOR_ZMM: u32 = 1 << 3;
/// [`RegisterSet::Neon`].
pub const RAID_XOR_NEON: u32 = 1 << 4;
/// [`RegisterSet::Rvv`].
pub const RAID_XOR_RVV: u32 = 1 << 5;
/// [`RegisterSet::Lsx`].
pub const RAID_XOR_LSX: u32 = 1 << 6;
/// [`RegisterSet::Lasx`].
pub const RAID_XOR_LASX: u32 = 1 << 7;
/// [`RegisterSet::Altivec`].
pub const RAID_XOR_ALTIVEC: u32 = 1 << 8;

#[inline]
fn bit(registers: RegisterSet) -> u32 {
    match registers {
        RegisterSet::Mmx => RAID_XOR_MMX,
        RegisterSet::Xmm => RAID_XOR_XMM,
        RegisterSet::Ymm => RAID_XOR_YMM,
        RegisterSet::Zmm => RAID_XOR_ZMM,
        RegisterSet::Neon | RegisterSet::NeonFew => RAID_XOR_NEON,
        RegisterSet::Rvv | RegisterSet::RvvFew => RAID_XOR_RVV,
        RegisterSet::Lsx => RAID_XOR_LSX,
        RegisterSet::Lasx => RAID_XOR_LASX,
        RegisterSet::Altivec => RAID_XOR_ALTIVEC,
        _ => 0,
    }
}

/// `struct raid_xor_guard`.
#[repr(C)]
pub struct Guard {
    /// The register sets that `begin` can lend.
    pub registers: u32,
    /// Opens a section for one of them, or declines.
    pub begin: Option<unsafe extern "C" fn(registers: u32, token: *mut usize) -> bool>,
    /// Closes the section.
    pub end: Option<unsafe extern "C" fn(token: usize)>,
}

static GUARD: AtomicPtr<Guard> = AtomicPtr::new(ptr::null_mut());

pub(crate) fn install(guard: Option<&'static Guard>) -> Result<(), c_int> {
    let complete = guard.filter(|guard| guard.begin.is_some() && guard.end.is_some());
    GUARD.store(ptr::from_ref(complete.ok_or(RAID_XOR_ERR_NULL)?).cast_mut(), Release);
    Ok(())
}

#[inline]
fn lender_of(registers: RegisterSet) -> Option<&'static Guard> {
    // SAFETY: the pointer is null, or came from a static reference.
    unsafe { GUARD.load(Acquire).as_ref() }.filter(|guard| guard.registers & bit(registers) != 0)
}

/// Keeps its own `end`, in case another guard is installed during the section.
#[derive(Default)]
pub(crate) struct Callbacks {
    end: Option<unsafe extern "C" fn(usize)>,
    token: usize,
}

// SAFETY: the caller of `raid_xor_init_with_guard` promises this of its callbacks.
unsafe impl FpuGuard for Callbacks {
    const SETS_COUNT_ALONE: bool = true;

    fn supports(registers: RegisterSet) -> bool {
        lender_of(registers).is_some()
    }

    fn why_unsupported(_: RegisterSet) -> &'static str {
        "the guard's `registers` lacks the bit for it"
    }

    #[inline]
    unsafe fn begin(mut self: Pin<&mut Self>, registers: RegisterSet) -> bool {
        let Some(&Guard { begin: Some(begin), end, .. }) = lender_of(registers) else {
            return false;
        };
        self.end = end;
        #[cfg(target_arch = "x86")]
        if let Some(relays) = crate::relays::installed() {
            // SAFETY: the relay makes the call below, in the caller's convention.
            return unsafe { (relays.begin)(begin, bit(registers), &raw mut self.token) };
        }
        // SAFETY: the token is writable, and `end` will follow.
        unsafe { begin(bit(registers), &raw mut self.token) }
    }

    #[inline]
    unsafe fn end(self: Pin<&mut Self>, _: RegisterSet) {
        let Some(end) = self.end else { return };
        #[cfg(target_arch = "x86")]
        if let Some(relays) = crate::relays::installed() {
            // SAFETY: the relay makes the call below, in the caller's convention.
            return unsafe { (relays.end)(end, self.token) };
        }
        // SAFETY: this guard's `begin` returned true.
        unsafe { end(self.token) }
    }
}
