//! A guard made of a C kernel's callbacks.

use core::ffi::c_int;
use core::pin::Pin;

use raid_xor::{FpuGuard, RegisterSet};

use crate::callbacks::Callbacks;
use crate::guard_slot::GuardSlot;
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

/// XOR and RAID 6 each have their own guard, so that one's init never changes the other's jobs.
pub(crate) type XorGuard = OwnGuard<false>;
pub(crate) type Raid6Guard = OwnGuard<true>;

/// The [`FpuGuard`] that calls the kernel's.
#[derive(Default)]
pub(crate) struct OwnGuard<const FOR_RAID6: bool> {
    /// Those that opened the section, in case another guard is installed before it ends.
    callbacks: Option<Callbacks>,
    token: usize,
}

impl<const FOR_RAID6: bool> OwnGuard<FOR_RAID6> {
    #[inline]
    fn slot() -> &'static GuardSlot {
        static XOR: GuardSlot = GuardSlot::empty();
        static RAID6: GuardSlot = GuardSlot::empty();
        if FOR_RAID6 { &RAID6 } else { &XOR }
    }

    /// Copies `guard`, so that the caller's need not outlive this call.
    ///
    /// # Safety
    ///
    /// `guard` must be null, or lead to a guard that keeps the promises in `raid_xor.h`. No call
    /// with a different guard may run at the same time.
    pub(crate) unsafe fn install(guard: *const Guard) -> Result<(), c_int> {
        // SAFETY: `guard` is null or readable.
        let guard = unsafe { guard.as_ref() };
        let Some(&Guard { registers, begin: Some(begin), end: Some(end) }) = guard else {
            return Err(RAID_XOR_ERR_NULL);
        };
        // SAFETY: any call that runs meanwhile has the same guard.
        unsafe { Self::slot().store(registers, Callbacks::new(begin, end)) };
        Ok(())
    }
}

// SAFETY: the caller of `install` has promised that its callbacks do what the trait asks.
unsafe impl<const FOR_RAID6: bool> FpuGuard for OwnGuard<FOR_RAID6> {
    fn supports(registers: RegisterSet) -> bool {
        Self::slot().lends(bit(registers))
    }

    fn why_unsupported(_: RegisterSet) -> &'static str {
        "the guard's `registers` lacks the bit for it"
    }

    #[inline]
    unsafe fn begin(self: Pin<&mut Self>, registers: RegisterSet) -> bool {
        let (Self { callbacks, token }, bit) = (self.get_mut(), bit(registers));
        *callbacks = Self::slot().lender_of(bit);
        // SAFETY: this guard has the set, and our caller will call `end`.
        callbacks.is_some_and(|callbacks| unsafe { callbacks.begin(bit, token) })
    }

    #[inline]
    unsafe fn end(self: Pin<&mut Self>, _: RegisterSet) {
        if let Some(callbacks) = self.callbacks {
            // SAFETY: their `begin` returned true, and left this token.
            unsafe { callbacks.end(self.token) }
        }
    }
}
