//! The other half of the stock guard: saves registers at the CPU's full width, because an LSX
//! instruction need not keep the upper half of the LASX register that it writes.

use core::arch::asm;
use core::mem::MaybeUninit;

use super::detect::{LASX, units};
use crate::arch::guard_halves::SavesRegisters;
use crate::fpu::RegisterSet;

#[repr(C, align(16))]
pub(crate) struct SaveArea(MaybeUninit<[[u8; 32]; 12]>);

/// Runs `$line` for each register `\n` from 8 to `$last`, with its place in `$room` as the address.
macro_rules! for_registers {
    ($last:literal, $line:expr, $room:expr) => {
        asm!(
            ".irp n, 8,9,10,11,12,13,14,15,16,17,18,19",
            concat!(r".if \n <= ", $last), concat!($line, r", {0}, 32 * (\n - 8)"), ".endif",
            ".endr",
            in(reg) $room,
            out("$f8") _, out("$f9") _, out("$f10") _, out("$f11") _, out("$f12") _, out("$f13") _,
            out("$f14") _, out("$f15") _, out("$f16") _, out("$f17") _, out("$f18") _, out("$f19") _,
            options(nostack, preserves_flags),
        )
    };
}

/// Moves `$registers` to or from `$room`, with `st` or `ld`.
macro_rules! transfer {
    ($action:literal, $registers:expr, $room:expr) => {
        if $registers == RegisterSet::Lasx {
            for_registers!(13, concat!("xv", $action, r" $xr\n"), $room)
        } else if units() & LASX != 0 {
            for_registers!(19, concat!("xv", $action, r" $xr\n"), $room)
        } else {
            for_registers!(19, concat!("v", $action, r" $vr\n"), $room)
        }
    };
}

impl SavesRegisters for SaveArea {
    const UNINIT: Self = Self(MaybeUninit::uninit());

    fn prepare_for(registers: RegisterSet) -> bool {
        // So that no section is the first to ask.
        units();
        matches!(registers, RegisterSet::Lsx | RegisterSet::Lasx)
    }

    #[inline(never)]
    unsafe fn save(&mut self, registers: RegisterSet) -> bool {
        // SAFETY: LASX's instructions run only if it is there, and the registers fit the room.
        unsafe { transfer!("st", registers, self.0.as_mut_ptr()) };
        true
    }

    #[inline(never)]
    unsafe fn restore(&mut self, registers: RegisterSet) {
        // SAFETY: this takes the branch that `save` took, and reads what it wrote.
        unsafe { transfer!("ld", registers, self.0.as_ptr()) };
    }
}
