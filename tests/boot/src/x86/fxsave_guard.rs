//! The guard of a kernel that knows only FXSAVE.

use core::arch::asm;
use core::pin::Pin;

use raid_xor::{FpuGuard, RegisterSet};

use super::vector_state::{CR0_EM, CR0_TS, CR4_OSFXSR, read_cr0, read_cr4};
use crate::{Board, Machine};

#[repr(C, align(16))]
pub struct FxsaveOnly {
    image: [u8; 512],
    interrupts_were_on: bool,
}

impl Default for FxsaveOnly {
    fn default() -> Self {
        Self { image: [0; 512], interrupts_were_on: false }
    }
}

// SAFETY: a section opens only where SSE works, runs with interrupts off, and ends by restoring
// all x87 and XMM state.
unsafe impl FpuGuard for FxsaveOnly {
    fn supports(registers: RegisterSet) -> bool {
        matches!(registers, RegisterSet::Mmx | RegisterSet::Xmm)
    }

    unsafe fn begin(mut self: Pin<&mut Self>, _: RegisterSet) -> bool {
        if read_cr0() & (CR0_EM | CR0_TS) != 0 || read_cr4() & CR4_OSFXSR == 0 {
            return false;
        }
        self.interrupts_were_on = Board::interrupts_are_on();
        Board::set_interrupts(false);
        // FXSAVE leaves the owner's pending x87 exception armed, and MMX would raise it.
        // SAFETY: the unit is on, and the image is 512 aligned bytes.
        unsafe { asm!("fxsave [{}]", "fninit", in(reg) &raw mut self.image, clobber_abi("C")) };
        true
    }

    unsafe fn end(self: Pin<&mut Self>, _: RegisterSet) {
        // SAFETY: `begin` wrote the image.
        unsafe { asm!("fxrstor [{}]", in(reg) &raw const self.image, clobber_abi("C")) };
        Board::set_interrupts(self.interrupts_were_on);
    }
}
