//! The privileged half of the stock guard: DAIF, and the register that traps the vector unit.

use core::arch::asm;
use core::sync::atomic::Ordering::Relaxed;

use super::detect::{read_register, scalable};
use super::save::{SaveArea, sve_vector_bytes};
use crate::arch::guard_halves::{ControlsUnit, UNIT_IS_GIVEN};
use crate::arch::{HOSTED, IN_USER_MODE};
use crate::fpu::RegisterSet;

const CURRENT_EL2: u64 = 2 << 2;
const CURRENT_EL3: u64 = 3 << 2;
const HCR_E2H: u64 = 1 << 34;
/// The sign bit of ID_AA64MMFR4_EL1.E2H0. On such a CPU, E2H acts as set even if it reads as clear.
const MMFR4_ALWAYS_E2H: u64 = 1 << 27;
const DAIF_IRQ_AND_FIQ: u64 = 0b11 << 6;
const SVCR_STREAMING: u64 = 1;

// The low bit of each of CPACR's fields enables its unit here, and both bits at lower levels too.
const CPACR_SVE: u64 = 0b01 << 16;
const CPACR_FP: u64 = 0b01 << 20;
const CPACR_FP_ALL: u64 = 0b11 << 20;
const CPACR_SME: u64 = 0b01 << 24;

// Each of these traps its unit when it is set, at every level.
const CPTR_TZ: u64 = 1 << 8;
const CPTR_TFP: u64 = 1 << 10;
const CPTR_TSM: u64 = 1 << 12;

/// The register that switches the units on for this level.
#[derive(Clone, Copy)]
enum Traps {
    /// At EL1. At EL2 with HCR_EL2.E2H set, this name leads to CPTR_EL2, which has the same form.
    Cpacr(u64),
    /// At EL2 with E2H clear.
    Cptr(u64),
}

impl Traps {
    /// # Safety
    ///
    /// Needs EL1 or EL2.
    #[inline(always)]
    unsafe fn read() -> Self {
        // SAFETY: EL2's registers are read only at EL2. The last is ID_AA64MMFR4_EL1, which an older
        // CPU reads as zero.
        unsafe {
            if read_register!("CurrentEL") == CURRENT_EL2
                && read_register!("hcr_el2") & HCR_E2H == 0
                && read_register!("s3_0_c0_c7_4") & MMFR4_ALWAYS_E2H == 0
            {
                Self::Cptr(read_register!("cptr_el2"))
            } else {
                Self::Cpacr(read_register!("cpacr_el1"))
            }
        }
    }

    /// # Safety
    ///
    /// It must be what [`Self::read`] gave, changed only in which units it traps.
    #[inline(always)]
    unsafe fn write(self) {
        // SAFETY: this level may write the register that it read, and `isb` makes the change take
        // effect before any vector instruction.
        unsafe {
            match self {
                Self::Cpacr(bits) => {
                    asm!("msr cpacr_el1, {}", "isb", in(reg) bits, options(nostack, preserves_flags))
                }
                Self::Cptr(bits) => {
                    asm!("msr cptr_el2, {}", "isb", in(reg) bits, options(nostack, preserves_flags))
                }
            }
        }
    }

    /// Whether a unit is on, given its bits in each form of the register.
    #[inline(always)]
    fn allow(self, cpacr_bits: u64, cptr_bit: u64) -> bool {
        match self {
            Self::Cpacr(bits) => bits & cpacr_bits == cpacr_bits,
            Self::Cptr(bits) => bits & cptr_bit == 0,
        }
    }

    #[inline(always)]
    fn with_fp_on(self, cpacr_bits: u64) -> Self {
        match self {
            Self::Cpacr(bits) => Self::Cpacr(bits | cpacr_bits),
            Self::Cptr(bits) => Self::Cptr(bits & !CPTR_TFP),
        }
    }

    /// Marks SVE and SME as unused on this CPU, where they are off. In ZEN and SMEN, 0b10 traps just
    /// as 0b00 does, and a kernel that goes on to use the extension overwrites it.
    ///
    /// # Safety
    ///
    /// Needs EL1 or EL2.
    unsafe fn with_idle_extensions_marked(self) -> Self {
        // SAFETY: both levels may read the ID registers.
        let has = unsafe { scalable() };
        let fields = (u64::from(has.sve) * CPACR_SVE) | (u64::from(has.sme) * CPACR_SME);
        match self {
            Self::Cpacr(bits) if bits & CPACR_FP_ALL != CPACR_FP_ALL => {
                Self::Cpacr(bits | ((fields & !bits) << 1))
            }
            _ => self,
        }
    }

    /// Whether an extension is on, or the kernel has said that it is unused. CPTR's older form has
    /// no room for a mark.
    #[inline(always)]
    fn hides_nothing(self, cpacr_bit: u64, cptr_bit: u64) -> bool {
        let marked = match self {
            Self::Cpacr(bits) => bits & (cpacr_bit << 1) != 0,
            Self::Cptr(_) => true,
        };
        self.allow(cpacr_bit, cptr_bit) || (marked && UNIT_IS_GIVEN.load(Relaxed))
    }

    /// With SVE or SME off, a kernel that switches lazily may have left a task's state in their
    /// registers. Looking could trap to a higher level, which need not have enabled them. But a
    /// kernel that lets all code use NEON, and not them, can have no such state.
    ///
    /// # Safety
    ///
    /// Needs EL1 or EL2.
    #[inline(always)]
    unsafe fn all_state_is_visible(self) -> bool {
        // SAFETY: both levels may read the ID registers.
        let has = unsafe { scalable() };
        self.allow(CPACR_FP_ALL, CPTR_TFP)
            || ((!has.sve || self.hides_nothing(CPACR_SVE, CPTR_TZ))
                && (!has.sme || self.hides_nothing(CPACR_SME, CPTR_TSM)))
    }

    /// # Safety
    ///
    /// Needs EL1 or EL2.
    #[inline(always)]
    unsafe fn sve_is_on(self) -> bool {
        // SAFETY: both levels may read the ID registers.
        unsafe { scalable().sve && self.allow(CPACR_SVE, CPTR_TZ) }
    }
}

/// What `enter` found.
#[derive(Default)]
pub(crate) struct Control {
    daif: u64,
    /// Set if `enter` switched the unit on.
    traps: Option<Traps>,
}

impl ControlsUnit for Control {
    fn refusal(registers: RegisterSet) -> Option<&'static str> {
        if HOSTED {
            return Some(IN_USER_MODE);
        }
        // SAFETY: a kernel may read CurrentEL, and the rest runs only at EL1 or EL2. SVE's length
        // is read only if it is on, and nothing higher traps the FP unit.
        unsafe {
            if read_register!("CurrentEL") == CURRENT_EL3 {
                return Some("KernelFpu does not run at EL3; supply a guard of your own");
            }
            let traps = Traps::read();
            // A higher level may trap a unit that this kernel has never used, so do not be first.
            if !traps.allow(CPACR_FP, CPTR_TFP) && !UNIT_IS_GIVEN.load(Relaxed) {
                Some("CPACR_EL1.FPEN or CPTR_EL2 has it off; call KernelFpu::enable_this_cpu first")
            } else if !traps.all_state_is_visible() {
                Some(
                    "SVE or SME may hide state; if no task uses it, call KernelFpu::enable_this_cpu",
                )
            } else if traps.sve_is_on() && !has_room_for_sve(registers) {
                Some("SVE's vectors are too long for KernelFpu to save sixteen of them")
            } else {
                None
            }
        }
    }

    unsafe fn enable_this_cpu() {
        UNIT_IS_GIVEN.store(true, Relaxed);
        // SAFETY: the traps are changed only at EL1 or EL2, and go on trapping just what they did.
        unsafe {
            if !HOSTED && read_register!("CurrentEL") != CURRENT_EL3 {
                Traps::read().with_idle_extensions_marked().write();
            }
        }
    }

    unsafe fn enable_for_all_code() {
        // SAFETY: the traps are changed only at EL1 or EL2, and only in their FP bits.
        unsafe {
            if !HOSTED && read_register!("CurrentEL") != CURRENT_EL3 {
                Traps::read().with_fp_on(CPACR_FP_ALL).write();
            }
        }
    }

    #[inline(never)]
    unsafe fn enter(&mut self, _: RegisterSet) -> bool {
        // SAFETY: this is EL1 or EL2. Interrupts go off first, so that the traps read are those of
        // the CPU that runs the section. SVCR is read only where SME exists and is enabled.
        unsafe {
            asm!("mrs {}, daif", "msr daifset, #0b0011", out(reg) self.daif, options(nostack, preserves_flags));
            let traps = Traps::read();
            if !traps.all_state_is_visible() {
                return false;
            }
            if !traps.allow(CPACR_FP, CPTR_TFP) {
                self.traps = Some(traps);
                traps.with_fp_on(CPACR_FP).write();
            }
            // NEON is illegal in SME's streaming mode.
            let streaming = scalable().sme
                && traps.allow(CPACR_SME, CPTR_TSM)
                && read_register!("s3_3_c4_c2_2") & SVCR_STREAMING != 0;
            !streaming
        }
    }

    #[inline(never)]
    unsafe fn leave(&self) {
        // SAFETY: this is EL1 or EL2, and both steps put back what `enter` found.
        unsafe {
            if let Some(traps) = self.traps {
                traps.write();
            }
            // Without `isb`, a pending interrupt need not be taken before the next section.
            if self.daif & DAIF_IRQ_AND_FIQ != DAIF_IRQ_AND_FIQ {
                asm!("msr daif, {}", "isb", in(reg) self.daif, options(nostack, preserves_flags));
            }
        }
    }
}

/// Whether `registers` fit the save area at SVE's present length, which can be read only with the
/// FP unit on.
///
/// # Safety
///
/// Needs EL1 or EL2, with SVE on. No higher level may trap either unit.
unsafe fn has_room_for_sve(registers: RegisterSet) -> bool {
    let mut control = Control::default();
    // SAFETY: the length is read only once `enter` has switched the FP unit on, and `leave` follows.
    unsafe {
        let fits = !control.enter(registers) || SaveArea::has_room(registers, sve_vector_bytes());
        control.leave();
        fits
    }
}

/// Whether the Z registers are in use and can be saved. A user program need not save them: no
/// call preserves them.
///
/// # Safety
///
/// Unless `HOSTED`, it needs EL1 or EL2.
#[inline(always)]
pub(super) unsafe fn sve_is_on() -> bool {
    // SAFETY: this is EL1 or EL2.
    !HOSTED && unsafe { Traps::read().sve_is_on() }
}
