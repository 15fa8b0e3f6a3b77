//! The stock guard: the same steps on every architecture.

use core::fmt;
use core::marker::PhantomData;
use core::pin::Pin;

use super::native::{Control, SaveArea};
use crate::fpu::{FpuGuard, RegisterSet};

/// The guard for a kernel that has no `kernel_fpu_begin`.
///
/// It masks interrupts, saves on the stack only the registers that the template changes, and puts
/// everything back afterwards. It nests, so interrupt and NMI handlers may run jobs too. It works
/// with lazy FPU switching, and declines on a CPU whose vector state is not set up; it never
/// traps.
///
/// The kernel must be built soft-float, so that the compiler leaves vector registers alone.
///
/// It needs ring 0, EL1 or S-mode. In a user program it supports nothing, so scalar code runs.
/// AArch64 and RISC-V cannot tell at run time, and take a target whose `os` is `none` or `uefi` for
/// a kernel. On a CPU with SME, a kernel that disables SME and leaves NEON on for all code must
/// first leave streaming mode.
#[derive(Default)]
pub struct KernelFpu {
    area: SaveArea,
    control: Control,
    /// A section belongs to one CPU.
    not_send: PhantomData<*mut ()>,
}

// SAFETY: `Control::enter` succeeds only where the registers can be used on this CPU, and masks
// interrupts, so the section cannot be preempted or moved. A handler that cannot be masked and
// uses vectors must save them, as one that runs a job does. `restore` undoes the template's writes.
unsafe impl FpuGuard for KernelFpu {
    fn supports(registers: RegisterSet) -> bool {
        SaveArea::holds(registers) && Control::can_lend(registers)
    }

    #[inline(always)]
    unsafe fn begin(self: Pin<&mut Self>, registers: RegisterSet) -> bool {
        let Self { area, control, .. } = self.get_mut();
        // SAFETY: `supports` found that this code is privileged. `save` runs only once `enter`
        // has switched the unit on, and `leave` only after `enter`.
        unsafe {
            let open = control.enter(registers) && area.save(registers);
            if !open {
                control.leave();
            }
            open
        }
    }

    #[inline(always)]
    unsafe fn end(self: Pin<&mut Self>, registers: RegisterSet) {
        // SAFETY: `begin` has entered, and saved these registers.
        unsafe {
            self.area.restore(registers);
            self.control.leave();
        }
    }
}

impl fmt::Debug for KernelFpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("KernelFpu").finish_non_exhaustive()
    }
}
