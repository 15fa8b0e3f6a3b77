//! Reads the FPU's ID registers, or asks the operating system.

use core::sync::atomic::Ordering::Relaxed;

use super::system::{self, Access, read_register};
use crate::arch::guard_halves::UNIT_IS_GIVEN;
use crate::arch::hwcap;
use crate::cpu::{Facts, Features};

const HWCAP_NEON: u32 = 1 << 12;

const NONE: Facts = Facts::of(Features::empty());
const NEON: Facts = Facts::of(Features::NEON);
const UNKNOWN: Facts = Facts { unknown: Features::NEON, ..NONE };

pub(super) fn detect() -> Facts {
    if !system::is_privileged() {
        return hwcap::read()
            .map_or(UNKNOWN, |bits| if bits & HWCAP_NEON != 0 { NEON } else { NONE });
    }
    // SAFETY: this mode is privileged, and only ARMv7 gets past the first test. With interrupts
    // masked, nothing else sees the change of access, or can close it.
    unsafe {
        if !system::is_armv7() {
            return NONE;
        }
        let cpsr = system::mask_interrupts();
        let access = Access::read();
        access.with_everything_on().write();
        let facts = if !Access::read().allows_neon() {
            NONE
        } else if !access.allows_fpu() && !UNIT_IS_GIVEN.load(Relaxed) {
            // A higher level may trap an FPU that this kernel has never used, so do not be first.
            Facts { unit_is_off: true, ..UNKNOWN }
        } else if has_neon() {
            NEON
        } else {
            NONE
        };
        access.write();
        system::restore_interrupts(cpsr);
        facts
    }
}

/// # Safety
///
/// Needs a privileged mode of ARMv7, with access to the FPU. FPEXC.EN may be clear.
unsafe fn has_neon() -> bool {
    // SAFETY: every FPU of ARMv7 has these two.
    let (mvfr0, mvfr1) = unsafe {
        (
            read_register!(".fpu neon", "vmrs {}, mvfr0"),
            read_register!(".fpu neon", "vmrs {}, mvfr1"),
        )
    };
    let field = |register: u32, lowest_bit: u32| (register >> lowest_bit) & 0xF;
    // 32 registers, and NEON's loads, stores and integer instructions.
    field(mvfr0, 0) == 2 && field(mvfr1, 8) != 0 && field(mvfr1, 12) != 0
}
