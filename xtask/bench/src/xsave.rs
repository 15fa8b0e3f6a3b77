//! The guard that a kernel would put round the peers' loops.

use std::arch::asm;

/// x87, SSE, AVX and AVX-512 state.
const MASK: u32 = 0xE7;

#[repr(align(64))]
struct Area([u8; 4096]);

/// Zeroed once, as XRSTOR requires of the header, so that no call pays for that.
static mut AREA: Area = Area([0; 4096]);

pub fn is_available() -> bool {
    is_x86_feature_detected!("xsavec")
}

/// Runs `work` between XSAVEC and XRSTOR.
///
/// # Safety
///
/// [`is_available`] must be true, and only one thread may call this.
#[inline(always)]
pub unsafe fn around<R>(work: impl FnOnce() -> R) -> R {
    // SAFETY: the caller's contract, and the area is large enough for the mask.
    unsafe {
        asm!("xsavec64 [{}]", in(reg) &raw mut AREA.0, in("eax") MASK, in("edx") 0, options(nostack));
        let result = work();
        asm!("xrstor64 [{}]", in(reg) &raw const AREA.0, in("eax") MASK, in("edx") 0, clobber_abi("C"), options(nostack));
        result
    }
}
