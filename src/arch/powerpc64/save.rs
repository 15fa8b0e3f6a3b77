//! The other half of the stock guard: saves v0-10. With VSX they are all of vs32-42, and they share
//! no bits with a floating-point register.

use core::arch::asm;
use core::mem::MaybeUninit;

use crate::arch::guard_halves::SavesRegisters;
use crate::fpu::RegisterSet;

/// Moves the registers to or from `$area`, with `stvx` or `lvx`.
macro_rules! transfer {
    ($action:literal, $area:expr, $($changed:tt)*) => {
        asm!(
            ".irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10",
            r"li {offset}, 16 * \n",
            concat!($action, r" \n, {area}, {offset}"),
            ".endr",
            area = in(reg_nonzero) $area.as_mut_ptr(),
            offset = out(reg) _,
            $(out($changed) _,)*
            options(nostack, preserves_flags),
        )
    };
}

/// `lvx` and `stvx` would round any other address down.
#[repr(align(16))]
pub(crate) struct SaveArea(MaybeUninit<[[u8; 16]; 11]>);

impl SavesRegisters for SaveArea {
    const UNINIT: Self = Self(MaybeUninit::uninit());

    fn prepare_for(registers: RegisterSet) -> bool {
        registers == RegisterSet::Altivec
    }

    #[inline(never)]
    unsafe fn save(&mut self, _: RegisterSet) -> bool {
        // SAFETY: the unit is on, and the area is aligned and has room.
        unsafe { transfer!("stvx", self.0,) };
        true
    }

    #[inline(never)]
    unsafe fn restore(&mut self, _: RegisterSet) {
        // SAFETY: this reads what `save` wrote.
        unsafe {
            transfer!("lvx", self.0, "v0" "v1" "v2" "v3" "v4" "v5" "v6" "v7" "v8" "v9" "v10")
        };
    }
}
