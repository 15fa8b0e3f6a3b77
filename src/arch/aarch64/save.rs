//! The other half of the stock guard: saves v16-31, or with SVE z16-31.

use core::arch::asm;
use core::mem::MaybeUninit;

use super::control::sve_is_on;
use crate::fpu::RegisterSet;

/// 1024 bits. The guard declines beyond it, rather than take more of the stack.
const LONGEST_VECTOR: usize = 128;

#[repr(align(64))]
pub(crate) struct SaveArea(MaybeUninit<[u8; 16 * LONGEST_VECTOR]>);

impl Default for SaveArea {
    #[inline(always)]
    fn default() -> Self {
        Self(MaybeUninit::uninit())
    }
}

/// Moves the sixteen registers to or from `$area`, with the given SVE and NEON instructions.
macro_rules! transfer {
    ($area:expr, $sve:literal, $neon:literal) => {
        if sve_is_on() {
            asm!(
                ".arch_extension sve",
                ".irp n, 16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31",
                concat!($sve, r" z\n, [{}, #\n - 16, mul vl]"),
                ".endr",
                in(reg) $area,
                clobber_abi("C"),
                options(nostack, preserves_flags),
            );
        } else {
            asm!(
                ".arch_extension simd",
                concat!($neon, " {{v16.16b-v19.16b}}, [x0], #64"),
                concat!($neon, " {{v20.16b-v23.16b}}, [x0], #64"),
                concat!($neon, " {{v24.16b-v27.16b}}, [x0], #64"),
                concat!($neon, " {{v28.16b-v31.16b}}, [x0]"),
                inout("x0") $area => _,
                clobber_abi("C"),
                options(nostack, preserves_flags),
            );
        }
    };
}

impl SaveArea {
    pub(crate) fn holds(registers: RegisterSet) -> bool {
        registers == RegisterSet::Neon
    }

    /// Saves the registers, or returns `false` if they are too long.
    ///
    /// # Safety
    ///
    /// The CPU must have NEON, switched on.
    #[inline(always)]
    pub(crate) unsafe fn save(&mut self, _: RegisterSet) -> bool {
        if sve_is_on() {
            let bytes: usize;
            // SAFETY: SVE is on.
            unsafe {
                asm!(".arch_extension sve", "rdvl {}, #1", out(reg) bytes, options(nomem, nostack, preserves_flags));
            }
            if bytes > LONGEST_VECTOR {
                return false;
            }
        }
        // SAFETY: each branch's unit is on, and the area holds sixteen vectors of either kind.
        unsafe { transfer!(self.0.as_mut_ptr(), "str", "st1") };
        true
    }

    /// # Safety
    ///
    /// Must follow a successful [`Self::save`], with CPACR unchanged.
    #[inline(always)]
    pub(crate) unsafe fn restore(&self, _: RegisterSet) {
        // SAFETY: this takes the branch that `save` took, and reads what it wrote.
        unsafe { transfer!(self.0.as_ptr(), "ldr", "ld1") };
    }
}
