//! A guard made of a C kernel's callbacks.

use core::pin::Pin;
use core::ptr;
use core::sync::atomic::AtomicPtr;
use core::sync::atomic::Ordering::{Acquire, Release};

use raid_xor::{FpuGuard, RegisterSet};

/// x86: the x87 and MMX registers.
pub const RAID_XOR_MMX: u32 = 1 << 0;
/// x86: the XMM registers. FXSAVE covers these and RAID_XOR_MMX.
pub const RAID_XOR_XMM: u32 = 1 << 1;
/// x86: the low sixteen registers, at the width that XCR0 enables.
pub const RAID_XOR_YMM: u32 = 1 << 2;
/// x86-64: the ZMM registers.
pub const RAID_XOR_ZMM: u32 = 1 << 3;
/// AArch64: the V registers, and with SVE the rest of the Z registers.
pub const RAID_XOR_NEON: u32 = 1 << 4;
/// RISC-V: the vector registers, vl, vtype and vstart.
pub const RAID_XOR_RVV: u32 = 1 << 5;

/// A kernel's own kernel_fpu_begin and kernel_fpu_end.
#[repr(C)]
pub struct Guard {
    /// The RAID_XOR_* register sets that begin can lend.
    pub registers: u32,
    /// Makes one of those sets usable, and safe from interrupts and task switches, until end. Or it
    /// returns false, and the job goes on in scalar code. It may leave a word for end in `token`,
    /// such as the interrupt flag.
    pub begin: Option<unsafe extern "C" fn(registers: u32, token: *mut usize) -> bool>,
    /// Gives the registers back to their owner. It follows each begin that returned true.
    pub end: Option<unsafe extern "C" fn(token: usize)>,
}

static GUARD: AtomicPtr<Guard> = AtomicPtr::new(ptr::null_mut());

/// Returns whether `guard` has both its callbacks, without which it is not installed.
pub(crate) fn install(guard: &'static Guard) -> bool {
    let complete = guard.begin.is_some() && guard.end.is_some();
    if complete {
        GUARD.store(ptr::from_ref(guard).cast_mut(), Release);
    }
    complete
}

#[inline]
fn bit(registers: RegisterSet) -> u32 {
    match registers {
        RegisterSet::Mmx => RAID_XOR_MMX,
        RegisterSet::Xmm => RAID_XOR_XMM,
        RegisterSet::Ymm => RAID_XOR_YMM,
        RegisterSet::Zmm => RAID_XOR_ZMM,
        RegisterSet::Neon => RAID_XOR_NEON,
        RegisterSet::Rvv => RAID_XOR_RVV,
        _ => 0,
    }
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
    fn supports(registers: RegisterSet) -> bool {
        lender_of(registers).is_some()
    }

    #[inline]
    unsafe fn begin(mut self: Pin<&mut Self>, registers: RegisterSet) -> bool {
        let Some(&Guard { begin: Some(begin), end, .. }) = lender_of(registers) else {
            return false;
        };
        self.end = end;
        // SAFETY: the token is writable, and `end` will follow.
        unsafe { begin(bit(registers), &raw mut self.token) }
    }

    #[inline]
    unsafe fn end(self: Pin<&mut Self>, _: RegisterSet) {
        if let Some(end) = self.end {
            // SAFETY: this guard's `begin` returned true.
            unsafe { end(self.token) }
        }
    }
}
