//! The other half of the stock guards: saves two groups of registers, `vl`, `vtype` and `vstart`.

use core::arch::asm;
use core::mem::MaybeUninit;
use core::sync::atomic::Ordering::Relaxed;

use super::detect::{HAS_V, is_version_1};
use crate::arch::HOSTED;
use crate::arch::guard_halves::SavesRegisters;
use crate::fpu::RegisterSet;

/// The most bytes in each of the groups at v16 and v24. That is all of `Rvv` up to VLEN 256, and
/// `RvvFew` up to VLEN 2048. The guard refuses beyond, rather than take more of the stack.
const GROUP_BYTES: usize = 256;

/// `vtype` for bytes in one register, with `ta` and `ma`. Each doubling of the group adds one.
const BYTES_IN_ONE_REGISTER: usize = 0xC0;
const BYTES_IN_EIGHT_REGISTERS: usize = BYTES_IN_ONE_REGISTER + 3;

/// The `vtype` whose groups hold `registers` and no more.
///
/// # Safety
///
/// The hart must have V, switched on.
#[inline(always)]
pub(super) unsafe fn vtype_for(registers: RegisterSet) -> usize {
    if registers != RegisterSet::RvvFew {
        return BYTES_IN_EIGHT_REGISTERS;
    }
    // SAFETY: the unit is on.
    let bytes = unsafe { register_bytes() };
    let fits = |count: usize| usize::from(bytes <= GROUP_BYTES / count);
    BYTES_IN_ONE_REGISTER + fits(2) + fits(4) + fits(8)
}

/// # Safety
///
/// The hart must have version 1.0 of V, switched on.
#[inline(always)]
unsafe fn register_bytes() -> usize {
    let bytes;
    // SAFETY: `vlenb` can be read while the vector unit is on.
    unsafe {
        asm!(
            ".option push", ".option arch, +v", "csrr {}, vlenb", ".option pop",
            out(reg) bytes,
            options(nomem, nostack, preserves_flags),
        );
    }
    bytes
}

/// Moves both groups of `$registers` to or from `$groups`, with `vse8.v` or `vle8.v`.
macro_rules! transfer {
    ($action:literal, $registers:expr, $groups:expr) => {
        asm!(
            ".option push", ".option arch, +v",
            "vsetvl t0, zero, {vtype}",
            concat!($action, " v16, ({low})"),
            concat!($action, " v24, ({high})"),
            ".option pop",
            vtype = in(reg) vtype_for($registers),
            low = in(reg) $groups.as_mut_ptr(),
            high = in(reg) $groups.as_mut_ptr().byte_add(GROUP_BYTES),
            out("t0") _,
            clobber_abi("C"),
            options(nostack),
        )
    };
}

#[derive(Clone, Copy)]
struct Settings {
    vl: usize,
    vtype: usize,
    vstart: usize,
}

pub(crate) struct SaveArea {
    groups: MaybeUninit<[[u8; GROUP_BYTES]; 2]>,
    settings: MaybeUninit<Settings>,
}

impl SavesRegisters for SaveArea {
    const UNINIT: Self = Self { groups: MaybeUninit::uninit(), settings: MaybeUninit::uninit() };

    fn prepare_for(registers: RegisterSet) -> bool {
        // In a kernel the unit may be off, so `Control::refusal` makes this trial.
        let can_try = HOSTED && HAS_V.load(Relaxed);
        // SAFETY: a user program that has V may use it at any time.
        matches!(registers, RegisterSet::Rvv | RegisterSet::RvvFew)
            && (!can_try || unsafe { Self::can_save(registers) })
    }

    /// Saves the registers, or returns `false` if they are too long, or V is not version 1.0.
    #[inline(never)]
    unsafe fn save(&mut self, registers: RegisterSet) -> bool {
        // SAFETY: the unit is on. The settings are saved before any instruction changes them, and
        // the groups are stored only if they fit.
        unsafe {
            let (vl, vtype, vstart);
            // A vector instruction may trap if `vstart` is not zero.
            asm!(
                ".option push", ".option arch, +v",
                "csrr {}, vl", "csrr {}, vtype", "csrrw {}, vstart, zero",
                ".option pop",
                out(reg) vl, out(reg) vtype, out(reg) vstart,
                options(nomem, nostack),
            );
            self.settings.write(Settings { vl, vtype, vstart });
            let in_a_group = if registers == RegisterSet::RvvFew { 1 } else { 8 };
            let fits = is_version_1() && register_bytes() <= GROUP_BYTES / in_a_group;
            match fits {
                true => transfer!("vse8.v", registers, self.groups),
                false => self.restore_settings(),
            }
            fits
        }
    }

    #[inline(never)]
    unsafe fn restore(&mut self, registers: RegisterSet) {
        // SAFETY: this reads what `save` wrote, in groups of the same size.
        unsafe {
            transfer!("vle8.v", registers, self.groups);
            self.restore_settings();
        }
    }
}

impl SaveArea {
    /// Finds out by trying, and leaves the registers as they were.
    ///
    /// # Safety
    ///
    /// The hart must have V, switched on.
    pub(super) unsafe fn can_save(registers: RegisterSet) -> bool {
        let mut area = Self::UNINIT;
        // SAFETY: the unit is on, and `restore` follows only a `save` that succeeded.
        unsafe {
            let saved = area.save(registers);
            if saved {
                area.restore(registers);
            }
            saved
        }
    }

    /// # Safety
    ///
    /// The unit must be on, and the settings saved.
    #[inline(always)]
    unsafe fn restore_settings(&self) {
        // SAFETY: these are the owner's own. `vstart` goes last, as vector instructions zero it.
        unsafe {
            let Settings { vl, vtype, vstart } = self.settings.assume_init();
            asm!(
                ".option push", ".option arch, +v",
                "vsetvl zero, {}, {}", "csrw vstart, {}",
                ".option pop",
                in(reg) vl, in(reg) vtype, in(reg) vstart,
                options(nomem, nostack),
            );
        }
    }
}
