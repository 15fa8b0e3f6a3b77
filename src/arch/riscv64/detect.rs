//! Asks the operating system for V. S-mode cannot read `misa`, and `sstatus.VS` may be writable on
//! a hart that has no vectors, so a kernel has to say.

use core::sync::atomic::AtomicBool;
use core::sync::atomic::Ordering::Relaxed;

use crate::arch::hwcap;
use crate::cpu::{Facts, Features};

/// Set once V has been detected or vouched for. Until then, asking for its length could trap.
pub(super) static HAS_V: AtomicBool = AtomicBool::new(false);

pub(super) fn detect() -> Facts {
    let Some(hwcap) = hwcap::read() else {
        return Facts { unknown: Features::V, ..Facts::of(Features::empty()) };
    };
    // SAFETY: Linux reports V only where a program may use it.
    let has_v = hwcap & (1 << (b'V' - b'A')) != 0 && unsafe { is_version_1() };
    HAS_V.store(has_v, Relaxed);
    Facts::of(if has_v { Features::V } else { Features::empty() })
}

/// Vendors' kernels and device trees also say "V" for T-Head's 0.7.1, whose other instructions are
/// encoded differently. Its `vtype` has no `ta` and `ma` bits, so asking for them sets `vill`.
///
/// # Safety
///
/// The unit must be on. This changes `vl` and `vtype`.
#[inline(always)]
pub(super) unsafe fn is_version_1() -> bool {
    let vtype: isize;
    // SAFETY: both versions encode these two instructions alike.
    unsafe {
        core::arch::asm!(
            ".option push", ".option arch, +v",
            "vsetvli {0}, zero, e8, m1, ta, ma",
            "csrr {0}, vtype",
            ".option pop",
            out(reg) vtype,
            options(nomem, nostack),
        );
    }
    vtype >= 0
}
