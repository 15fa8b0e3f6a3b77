//! Runs CPUID and XGETBV.

use core::arch::asm;
#[cfg(target_arch = "x86")]
use core::arch::x86::__cpuid_count;
#[cfg(target_arch = "x86_64")]
use core::arch::x86_64::__cpuid_count;
use core::sync::atomic::AtomicU8;
use core::sync::atomic::Ordering::Relaxed;

use super::decode::{Leaf, decode};
use crate::cpu::features::{Facts, Features};

pub(in crate::arch) fn detect() -> Facts {
    // SAFETY: `decode` reads XCR0 only when OSXSAVE is set.
    decode(|leaf| cpuid(leaf, 0), || unsafe { xcr0() })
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

/// Whether bits 256 and up of the low registers may hold anything.
///
/// # Safety
///
/// CR4.OSXSAVE must be set, and `xcr0` must be this CPU's.
#[inline]
pub(super) unsafe fn zmm_may_be_live(xcr0: u32) -> bool {
    const ZMM_HI256: u32 = 1 << 6;
    const UNKNOWN: u8 = 0;
    // QEMU lets XCR0 enable ZMM state on CPUs that have no instruction to reach it.
    const NO_ZMM: u8 = 1;
    const CANNOT_ASK: u8 = 2;
    const CAN_ASK: u8 = 3;
    // CPUID takes microseconds under a hypervisor. Racing writers store the same answer.
    static KIND: AtomicU8 = AtomicU8::new(UNKNOWN);

    #[cold]
    #[inline(never)]
    fn find_kind() -> u8 {
        const XSAVE_LEAF: u32 = 0xD;
        if !detect().present.contains(Features::AVX512F) {
            NO_ZMM
        } else if cpuid(0, 0).eax >= XSAVE_LEAF && cpuid(XSAVE_LEAF, 1).eax & (1 << 2) != 0 {
            CAN_ASK
        } else {
            CANNOT_ASK
        }
    }

    if xcr0 & ZMM_HI256 == 0 {
        return false;
    }
    if KIND.load(Relaxed) == UNKNOWN {
        KIND.store(find_kind(), Relaxed);
    }
    match KIND.load(Relaxed) {
        // SAFETY: the caller vouches for OSXSAVE, and CPUID for register 1, the state in use.
        CAN_ASK => (unsafe { xgetbv(1) } & ZMM_HI256) != 0,
        kind => kind != NO_ZMM,
    }
}
