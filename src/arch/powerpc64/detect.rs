//! Looks up the CPU's model, or asks the operating system. No register has a bit for AltiVec:
//! MSR.VEC can be set on a POWER5+, which has none.

use core::arch::asm;

use crate::arch::{HOSTED, hwcap};
use crate::cpu::{Facts, Features};

const HWCAP_ALTIVEC: core::ffi::c_ulong = 1 << 28;

pub(super) fn detect() -> Facts {
    let has_altivec = if HOSTED {
        hwcap::read().map(|bits| bits & HWCAP_ALTIVEC != 0)
    } else {
        let pvr: usize;
        // SAFETY: a kernel may read the processor version register, and every CPU has it.
        unsafe { asm!("mfspr {}, 287", out(reg) pvr, options(nomem, nostack, preserves_flags)) };
        model_has_altivec((pvr >> 16) as u16)
    };
    match has_altivec {
        Some(true) => Facts::of(Features::ALTIVEC),
        Some(false) => Facts::of(Features::empty()),
        None => Facts { unknown: Features::ALTIVEC, ..Facts::of(Features::empty()) },
    }
}

/// `None` for a model that is not listed, and for POWER6, where only the device tree can tell.
fn model_has_altivec(version: u16) -> Option<bool> {
    static WITH: [u16; 15] = [
        0x39, 0x3C, 0x44, 0x45, // 970, 970FX, 970MP and 970GX
        0x70, 0x90, 0x8040, // Cell, PA6T and e6500
        0x3F, 0x4A, // POWER7 and 7+
        0x4B, 0x4C, 0x4D, // POWER8
        0x4E, 0x80, 0x82, // POWER9, POWER10 and Power11
    ];
    // POWER5, POWER5+ and e5500.
    static WITHOUT: [u16; 3] = [0x3A, 0x3B, 0x8024];
    let has_it = WITH.contains(&version);
    (has_it || WITHOUT.contains(&version)).then_some(has_it)
}
