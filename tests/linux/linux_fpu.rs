//! raid-xor's guard for x86 Linux.

use core::pin::Pin;

use raid_xor::{FpuGuard, RegisterSet};

extern "C" {
    fn irq_fpu_usable() -> bool;
    fn kernel_fpu_begin_mask(mask: core::ffi::c_uint);
    fn kernel_fpu_end();
}

/// What `kernel_fpu_begin` passes on x86-64.
const KFPU_MXCSR: core::ffi::c_uint = 1 << 1;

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
                kernel_fpu_begin_mask(KFPU_MXCSR);
            }
            usable
        }
    }

    unsafe fn end(self: Pin<&mut Self>, _: RegisterSet) {
        // SAFETY: `begin` opened a section on this CPU.
        unsafe { kernel_fpu_end() }
    }
}
