//! The other half of the stock guard: saves q8-15.

use core::mem::MaybeUninit;

use super::system::wide_asm;
use crate::arch::guard_halves::SavesRegisters;
use crate::fpu::RegisterSet;

pub(crate) struct SaveArea(MaybeUninit<[u64; 16]>);

impl SavesRegisters for SaveArea {
    const UNINIT: Self = Self(MaybeUninit::uninit());

    fn prepare_for(registers: RegisterSet) -> bool {
        registers == RegisterSet::Neon
    }

    #[inline(never)]
    unsafe fn save(&mut self, _: RegisterSet) -> bool {
        // SAFETY: the unit is on, and the registers fit the aligned room.
        unsafe {
            wide_asm!(".fpu neon", "vstm {}, {{d16-d31}}"; in(reg) self.0.as_mut_ptr(), options(nostack, preserves_flags));
        }
        true
    }

    #[inline(never)]
    unsafe fn restore(&mut self, _: RegisterSet) {
        // SAFETY: this reads what `save` wrote.
        unsafe {
            wide_asm!(
                ".fpu neon", "vldm {}, {{d16-d31}}";
                in(reg) self.0.as_ptr(),
                out("q8") _, out("q9") _, out("q10") _, out("q11") _,
                out("q12") _, out("q13") _, out("q14") _, out("q15") _,
                options(nostack, preserves_flags)
            );
        }
    }
}
