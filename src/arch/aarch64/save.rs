//! The other half of the stock guard: saves V registers, or with SVE the whole of their Z registers.

use core::arch::asm;
use core::mem::MaybeUninit;

use super::control::sve_is_on;
use crate::arch::guard_halves::SavesRegisters;
use crate::fpu::RegisterSet;

/// `NeonFew` at SVE's longest, 2048 bits. That is also all of `Neon` up to 384 bits.
const BYTES: usize = 3 * 256;

#[repr(C, align(16))]
pub(crate) struct SaveArea {
    room: MaybeUninit<[u8; BYTES]>,
    saved_sve: MaybeUninit<bool>,
}

/// Runs `$line` for each register `\n` from 16 to `$last`, with `{0}` pointing to `$room`.
macro_rules! for_registers {
    ($last:literal, $room:expr, $($line:expr),+) => {
        asm!(
            ".arch_extension simd",
            ".arch_extension sve",
            ".irp n, 16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31",
            concat!(r".if \n <= ", $last), $($line,)+ ".endif",
            ".endr",
            in(reg) $room,
            out("v16") _, out("v17") _, out("v18") _, out("v19") _, out("v20") _, out("v21") _,
            out("v22") _, out("v23") _, out("v24") _, out("v25") _, out("v26") _, out("v27") _,
            out("v28") _, out("v29") _, out("v30") _, out("v31") _,
            options(nostack, preserves_flags),
        )
    };
}

/// Moves `$registers` to or from `$room`, with `str` or `ldr`.
macro_rules! transfer {
    ($action:literal, $registers:expr, $sve:expr, $room:expr) => {
        match ($registers == RegisterSet::NeonFew, $sve) {
            (true, true) => {
                for_registers!(18, $room, concat!($action, r" z\n, [{0}, #\n - 16, mul vl]"))
            }
            (false, true) => {
                for_registers!(31, $room, concat!($action, r" z\n, [{0}, #\n - 16, mul vl]"))
            }
            (true, false) => {
                for_registers!(18, $room, concat!($action, r" q\n, [{0}, #16 * (\n - 16)]"))
            }
            (false, false) => {
                for_registers!(31, $room, concat!($action, r" q\n, [{0}, #16 * (\n - 16)]"))
            }
        }
    };
}

/// # Safety
///
/// SVE and the FP unit must be on.
#[inline(always)]
pub(super) unsafe fn sve_vector_bytes() -> usize {
    let bytes;
    // SAFETY: SVE is on, and this only reads its length.
    unsafe {
        asm!(".arch_extension sve", "rdvl {}, #1", out(reg) bytes, options(nomem, nostack, preserves_flags));
    }
    bytes
}

impl SavesRegisters for SaveArea {
    const UNINIT: Self = Self { room: MaybeUninit::uninit(), saved_sve: MaybeUninit::uninit() };

    fn prepare_for(registers: RegisterSet) -> bool {
        matches!(registers, RegisterSet::Neon | RegisterSet::NeonFew)
    }

    /// Saves the registers, or returns `false` if they are too long.
    #[inline(never)]
    unsafe fn save(&mut self, registers: RegisterSet) -> bool {
        // SAFETY: SVE's instructions run only if it is on, and the registers fit the aligned room.
        unsafe {
            let sve = sve_is_on();
            if sve && !Self::has_room(registers, sve_vector_bytes()) {
                return false;
            }
            self.saved_sve.write(sve);
            transfer!("str", registers, sve, self.room.as_mut_ptr());
        }
        true
    }

    #[inline(never)]
    unsafe fn restore(&mut self, registers: RegisterSet) {
        // SAFETY: this takes the branch that `save` took, and reads what it wrote.
        unsafe { transfer!("ldr", registers, self.saved_sve.assume_init(), self.room.as_ptr()) };
    }
}

impl SaveArea {
    #[inline(always)]
    pub(super) fn has_room(registers: RegisterSet, vector_bytes: usize) -> bool {
        vector_bytes <= BYTES / if registers == RegisterSet::NeonFew { 3 } else { 16 }
    }
}
