//! Reads CPUCFG, or asks the operating system.

use core::arch::asm;
use core::sync::atomic::AtomicU8;
use core::sync::atomic::Ordering::Relaxed;

use crate::arch::{HOSTED, hwcap};
use crate::cpu::{Facts, Features};

const CPUCFG1_MISALIGNED: u64 = 1 << 20;
const CPUCFG2_FP: u64 = 1 << 0;
const CPUCFG2_LSX: u64 = 1 << 6;
const CPUCFG2_LASX: u64 = 1 << 7;

const HWCAP_MISALIGNED: u64 = 1 << 2;
const HWCAP_LSX: u64 = 1 << 4;
const HWCAP_LASX: u64 = 1 << 5;

fn cpucfg(word: usize) -> u64 {
    let bits;
    // SAFETY: every CPU has this instruction, at every privilege level.
    unsafe {
        asm!("cpucfg {}, {}", out(reg) bits, in(reg) word, options(nomem, nostack, preserves_flags));
    }
    bits
}

fn facts(lsx: bool, lasx: bool, allows_misaligned: bool) -> Facts {
    let mut present = Features::empty();
    present.set(Features::LSX, lsx);
    present.set(Features::LASX, lasx);
    Facts { needs_alignment: !allows_misaligned, ..Facts::of(present) }
}

pub(super) fn detect() -> Facts {
    if let Some(bits) = hwcap::read() {
        return facts(bits & HWCAP_LSX != 0, bits & HWCAP_LASX != 0, bits & HWCAP_MISALIGNED != 0);
    }
    let units = cpucfg(2);
    let allows_misaligned = cpucfg(1) & CPUCFG1_MISALIGNED != 0;
    let hardware = facts(units & CPUCFG2_LSX != 0, units & CPUCFG2_LASX != 0, allows_misaligned);
    if !HOSTED {
        return hardware;
    }
    // CPUCFG does not say which units the operating system lets a program use.
    let built_for = facts(cfg!(target_feature = "lsx"), cfg!(target_feature = "lasx"), true);
    Facts { present: hardware.present & built_for.present, unknown: hardware.present, ..hardware }
}

/// Each unit's registers are the low part of the next one's. The values are their bits in EUEN.
pub(super) const FP: u8 = 1 << 0;
pub(super) const LSX: u8 = 1 << 1;
pub(super) const LASX: u8 = 1 << 2;

/// The units whose registers may hold something.
#[inline]
pub(super) fn units() -> u8 {
    const UNKNOWN: u8 = u8::MAX;
    // A hypervisor traps CPUCFG, so init asks first. Racing writers store the same answer.
    static KNOWN: AtomicU8 = AtomicU8::new(UNKNOWN);

    if KNOWN.load(Relaxed) == UNKNOWN {
        KNOWN.store(ask_for_units(), Relaxed);
    }
    KNOWN.load(Relaxed)
}

#[cold]
#[inline(never)]
fn ask_for_units() -> u8 {
    let (bits, masks) = match hwcap::read() {
        Some(bits) => (bits, [HWCAP_LSX, HWCAP_LSX, HWCAP_LASX]),
        None => (cpucfg(2), [CPUCFG2_FP, CPUCFG2_LSX, CPUCFG2_LASX]),
    };
    let [fp, lsx, lasx] = masks.map(|mask| u8::from(bits & mask != 0));
    (fp * FP) | (lsx * LSX) | (lasx * LASX)
}
