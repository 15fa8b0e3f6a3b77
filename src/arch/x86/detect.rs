//! Runs CPUID and XGETBV, and remembers the answers that a section cannot wait for.

use core::arch::asm;
#[cfg(target_arch = "x86")]
use core::arch::x86::__cpuid_count;
#[cfg(target_arch = "x86_64")]
use core::arch::x86_64::__cpuid_count;
use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicU8, AtomicU32};

use super::decode::{Leaf, Units, XSAVE_LEAF, decode};
use crate::cpu::{Facts, Features};

pub(super) fn detect() -> Facts {
    // SAFETY: `decode` reads XCR0 only when OSXSAVE is set.
    decode(|leaf| cpuid(leaf, 0), || unsafe { xcr0() })
}

pub(super) fn units() -> Units {
    super::decode::units(|leaf| cpuid(leaf, 0))
}

/// All zero on a CPU that has no CPUID.
fn cpuid(leaf: u32, subleaf: u32) -> Leaf {
    if !has_cpuid() {
        return Leaf::default();
    }
    #[allow(unused_unsafe, clippy::allow_attributes, reason = "it is unsafe in Rust 1.85")]
    // SAFETY: the instruction exists.
    let found = unsafe { __cpuid_count(leaf, subleaf) };
    Leaf { eax: found.eax, ebx: found.ebx, ecx: found.ecx, edx: found.edx }
}

#[cfg(target_arch = "x86_64")]
fn has_cpuid() -> bool {
    true
}

/// Early 486s lack CPUID, and show it by an EFLAGS.ID bit that cannot be changed.
#[cfg(target_arch = "x86")]
fn has_cpuid() -> bool {
    const EFLAGS_ID: u32 = 1 << 21;
    let changed: u32;
    // SAFETY: this toggles a bit that has no effect, and ends with the flags and stack it found.
    unsafe {
        asm!(
            "pushfd",
            "pushfd",
            "xor dword ptr [esp], {id}",
            "popfd",
            "pushfd",
            "pop {changed}",
            "xor {changed}, [esp]",
            "popfd",
            id = const EFLAGS_ID,
            changed = out(reg) changed,
        );
    }
    changed & EFLAGS_ID != 0
}

/// # Safety
///
/// CR4.OSXSAVE must be set, and this CPU must have register `index`.
#[inline(always)]
unsafe fn xgetbv(index: u32) -> u32 {
    let low;
    // SAFETY: XGETBV faults only without OSXSAVE or on a missing register, and neither is so.
    unsafe {
        asm!("xgetbv", in("ecx") index, out("eax") low, out("edx") _, options(nomem, nostack, preserves_flags));
    }
    low
}

/// The state that this CPU has enabled.
///
/// # Safety
///
/// CR4.OSXSAVE must be set.
#[inline(always)]
pub(super) unsafe fn xcr0() -> u32 {
    // SAFETY: register 0 exists wherever OSXSAVE can be set.
    unsafe { xgetbv(0) }
}

/// Every CPU's XCR0, once the kernel has promised that they are all alike, or else zero. A real
/// XCR0 always has its x87 bit set, so that bit alone stands for a machine without one.
static PROMISED_XCR0: AtomicU32 = AtomicU32::new(0);

/// # Safety
///
/// From now on, every CPU that runs a job must have the CR4 and XCR0 that this one has.
pub(super) unsafe fn promise_xcr0() {
    // SAFETY: `decode` sets `enabled` only when OSXSAVE is set.
    let xcr0 = if detect().enabled.is_some() { unsafe { xcr0() } } else { 1 };
    PROMISED_XCR0.store(xcr0, Relaxed);
}

/// What [`promise_xcr0`] found, if it has been called.
#[inline(always)]
pub(super) fn promised_xcr0() -> Option<u32> {
    match PROMISED_XCR0.load(Relaxed) {
        0 => None,
        xcr0 => Some(xcr0),
    }
}

/// How to tell whether ZMM state is in use. CPUID takes microseconds under a hypervisor, so it is
/// asked at init. Racing writers store the same answer.
static ZMM_TEST: AtomicU8 = AtomicU8::new(NOT_ASKED);
const NOT_ASKED: u8 = 0;
/// QEMU lets XCR0 enable ZMM state on CPUs that have no instruction to reach it.
const NO_ZMM: u8 = 1;
const ASSUME_IN_USE: u8 = 2;
const ASK_XGETBV: u8 = 3;

pub(super) fn find_zmm_test() {
    const XGETBV_HAS_REGISTER_1: u32 = 1 << 2;
    let test = if !detect().present.contains(Features::AVX512F) {
        NO_ZMM
    } else if cpuid(0, 0).eax >= XSAVE_LEAF && cpuid(XSAVE_LEAF, 1).eax & XGETBV_HAS_REGISTER_1 != 0
    {
        ASK_XGETBV
    } else {
        ASSUME_IN_USE
    };
    ZMM_TEST.store(test, Relaxed);
}

/// Whether bits 256 and up of the low registers may hold anything. `None` if this CPU has not yet
/// seen what [`find_zmm_test`] stored.
///
/// # Safety
///
/// CR4.OSXSAVE must be set, and `xcr0` must be this CPU's.
#[inline(always)]
pub(super) unsafe fn zmm_may_be_live(xcr0: u32) -> Option<bool> {
    const ZMM_HI256: u32 = 1 << 6;
    if xcr0 & ZMM_HI256 == 0 {
        return Some(false);
    }
    match ZMM_TEST.load(Relaxed) {
        NOT_ASKED => None,
        // SAFETY: the caller vouches for OSXSAVE, and CPUID for register 1, the state in use.
        ASK_XGETBV => Some(unsafe { xgetbv(1) } & ZMM_HI256 != 0),
        test => Some(test == ASSUME_IN_USE),
    }
}
