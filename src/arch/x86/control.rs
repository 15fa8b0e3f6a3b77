//! The privileged half of the stock guard: the interrupt flag, CR0 and CR4.

use core::arch::asm;

use super::detect::detect;
use crate::fpu::RegisterSet;

const EFLAGS_IF: usize = 1 << 9;
const CR0_EM: usize = 1 << 2;
const CR0_TS: usize = 1 << 3;
const CR4_OSFXSR: usize = 1 << 9;
const CR4_OSXSAVE: usize = 1 << 18;

/// What `enter` changed.
#[derive(Default)]
pub(in crate::arch) struct Control {
    interrupts_were_on: bool,
    cleared_ts: bool,
}

impl Control {
    /// Whether this code is privileged, and this CPU is set up for `registers`.
    pub(in crate::arch) fn can_lend(registers: RegisterSet) -> bool {
        // An early 486 has no CR4 to read, and no vector registers either.
        let has_vectors = !detect().present.is_empty();
        // SAFETY: this is ring 0, on a CPU with CR4.
        has_vectors && in_ring_0() && unsafe { is_set_up(read_cr0(), registers) }
    }

    /// Masks interrupts, and returns whether `registers` may now be used, XCR0 aside.
    ///
    /// # Safety
    ///
    /// Needs ring 0. `leave` must follow, whatever the result.
    #[inline(never)]
    pub(in crate::arch) unsafe fn enter(&mut self, registers: RegisterSet) -> bool {
        // SAFETY: this is ring 0. Interrupts go off first, so that the control registers read are
        // those of the CPU that runs the section.
        unsafe {
            let flags: usize;
            #[cfg(target_arch = "x86_64")]
            asm!("pushfq", "pop {}", "cli", out(reg) flags, options(preserves_flags));
            #[cfg(target_arch = "x86")]
            asm!("pushfd", "pop {}", "cli", out(reg) flags, options(preserves_flags));
            self.interrupts_were_on = flags & EFLAGS_IF != 0;

            let cr0 = read_cr0();
            let set_up = is_set_up(cr0, registers);
            // Lazy FPU switching: the registers hold another task's state, which is saved and put
            // back like any other.
            self.cleared_ts = set_up && cr0 & CR0_TS != 0;
            if self.cleared_ts {
                asm!("clts", options(nostack, preserves_flags));
            }
            set_up
        }
    }

    /// # Safety
    ///
    /// Must follow `enter`, once.
    #[inline(never)]
    pub(in crate::arch) unsafe fn leave(&self) {
        // SAFETY: this is ring 0, and both steps put back what `enter` found.
        unsafe {
            if self.cleared_ts {
                asm!("mov cr0, {}", in(reg) read_cr0() | CR0_TS, options(nostack));
            }
            if self.interrupts_were_on {
                asm!("sti", options(nostack, preserves_flags));
            }
        }
    }
}

fn in_ring_0() -> bool {
    let selector: u32;
    // SAFETY: any ring may read CS.
    unsafe { asm!("mov {:e}, cs", out(reg) selector, options(nomem, nostack, preserves_flags)) };
    selector & 3 == 0
}

/// # Safety
///
/// Needs ring 0, on a CPU with CR4.
#[inline(always)]
unsafe fn is_set_up(cr0: usize, registers: RegisterSet) -> bool {
    let needs = match registers {
        RegisterSet::Mmx => return cr0 & CR0_EM == 0,
        RegisterSet::Xmm => CR4_OSFXSR,
        _ => CR4_OSFXSR | CR4_OSXSAVE,
    };
    let cr4: usize;
    // SAFETY: the caller's contract. Moves from control registers leave the flags undefined.
    unsafe { asm!("mov {}, cr4", out(reg) cr4, options(nomem, nostack)) };
    cr0 & CR0_EM == 0 && cr4 & needs == needs
}

/// # Safety
///
/// Needs ring 0.
#[inline(always)]
unsafe fn read_cr0() -> usize {
    let cr0;
    // SAFETY: ring 0 may read CR0, and reading it has no effect.
    unsafe { asm!("mov {}, cr0", out(reg) cr0, options(nomem, nostack)) };
    cr0
}
