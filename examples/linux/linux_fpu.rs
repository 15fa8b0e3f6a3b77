//! raid-xor's guard for x86 Linux.

use core::pin::Pin;

use raid_xor::{FpuGuard, RegisterSet};

extern "C" {
    fn irq_fpu_usable() -> bool;
    fn kernel_fpu_begin_mask(mask: core::ffi::c_uint);
    fn kernel_fpu_end();
}

/// Parity needs no floating point, so neither MXCSR nor the x87 unit has to be reset for it.
const RESET_NOTHING: core::ffi::c_uint = 0;

/// `kernel_fpu_begin` and `kernel_fpu_end`, which only a GPL-compatible module may call.
#[derive(Default)]
pub(crate) struct LinuxFpu;

// SAFETY: between those two calls the kernel keeps the task on its CPU, has saved all the state
// that XCR0 enables, and lets nothing else use the registers.
unsafe impl FpuGuard for LinuxFpu {
    fn supports(_: RegisterSet) -> bool {
        true
    }

    unsafe fn begin(self: Pin<&mut Self>, _: RegisterSet) -> bool {
        // SAFETY: any context may ask, and the section begins only where the kernel allows it.
        unsafe {
            let usable = irq_fpu_usable();
            if usable {
                kernel_fpu_begin_mask(RESET_NOTHING);
            }
            usable
        }
    }

    unsafe fn end(self: Pin<&mut Self>, _: RegisterSet) {
        // SAFETY: `begin` opened a section on this CPU.
        unsafe { kernel_fpu_end() }
    }
}
