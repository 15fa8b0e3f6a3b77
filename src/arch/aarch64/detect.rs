//! Reads the ID registers, or asks the operating system.

use core::arch::asm;
use core::sync::atomic::AtomicU8;
use core::sync::atomic::Ordering::Relaxed;

use crate::arch::HOSTED;
use crate::cpu::{Facts, Features};

/// Reads a system register. The caller must be at a level that may.
macro_rules! read_register {
    ($name:literal) => {{
        let value: u64;
        asm!(concat!("mrs {}, ", $name), out(reg) value, options(nomem, nostack, preserves_flags));
        value
    }};
}
pub(super) use read_register;

const fn field(register: u64, lowest_bit: u32) -> u64 {
    (register >> lowest_bit) & 0xF
}

pub(super) fn detect() -> Facts {
    #[cfg(feature = "std")]
    let told = (
        std::arch::is_aarch64_feature_detected!("neon"),
        std::arch::is_aarch64_feature_detected!("sha3"),
    );
    #[cfg(not(feature = "std"))]
    let told = (cfg!(target_feature = "neon"), cfg!(target_feature = "sha3"));

    let (neon, sha3) = if HOSTED {
        told
    } else {
        // SAFETY: a kernel may read the ID registers, and every CPU has these two.
        let (pfr0, isar0) =
            unsafe { (read_register!("id_aa64pfr0_el1"), read_register!("id_aa64isar0_el1")) };
        (field(pfr0, 20) != 0xF, field(isar0, 32) != 0)
    };
    let mut present = Features::empty();
    present.set(Features::NEON, neon);
    present.set(Features::SHA3, sha3);
    // Without `std`, a user program has only what it was compiled for to go by.
    let blind = HOSTED && !cfg!(feature = "std");
    let unknown = if blind { Features::NEON | Features::SHA3 } else { Features::empty() };
    Facts { unknown, ..Facts::of(present) }
}

/// The extensions whose state a NEON instruction can disturb.
#[derive(Clone, Copy)]
pub(super) struct Scalable {
    pub(super) sve: bool,
    pub(super) sme: bool,
}

/// # Safety
///
/// Needs EL1 or above.
#[inline]
pub(super) unsafe fn scalable() -> Scalable {
    const UNKNOWN: u8 = u8::MAX;
    // A hypervisor traps reads of ID registers, so init asks first. Racing writers store the same answer.
    static KNOWN: AtomicU8 = AtomicU8::new(UNKNOWN);

    let mut bits = KNOWN.load(Relaxed);
    if bits == UNKNOWN {
        // SAFETY: the caller's contract, and every CPU has these two.
        let (pfr0, pfr1) =
            unsafe { (read_register!("id_aa64pfr0_el1"), read_register!("id_aa64pfr1_el1")) };
        bits = u8::from(field(pfr0, 32) != 0) | (u8::from(field(pfr1, 24) != 0) << 1);
        KNOWN.store(bits, Relaxed);
    }
    Scalable { sve: bits & 1 != 0, sme: bits & 2 != 0 }
}
