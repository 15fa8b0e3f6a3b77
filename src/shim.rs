//! Guards and a clock for user space: tests, benchmarks and tools. Needs the `std` feature.

use core::fmt;
use core::pin::Pin;
use std::time::Instant;

use crate::arch::SaveArea;
use crate::arch::guard_halves::SavesRegisters;
pub use crate::fpu::NoGuard as HostFpu;
use crate::fpu::{FpuGuard, RegisterSet};

/// [`KernelFpu`](crate::KernelFpu)'s own save and restore code, without its privileged steps: for
/// testing and timing that code in user space.
pub struct SavingFpu(SaveArea);

impl Default for SavingFpu {
    #[inline]
    fn default() -> Self {
        Self(SaveArea::UNINIT)
    }
}

// SAFETY: the operating system enables and switches vector state for every thread.
unsafe impl FpuGuard for SavingFpu {
    fn supports(registers: RegisterSet) -> bool {
        !cfg!(miri) && SaveArea::prepare_for(registers)
    }

    #[inline(always)]
    unsafe fn begin(self: Pin<&mut Self>, registers: RegisterSet) -> bool {
        // SAFETY: the CPU has the registers, and the operating system has set it up for them.
        unsafe { self.get_mut().0.save(registers) }
    }

    #[inline(always)]
    unsafe fn end(self: Pin<&mut Self>, registers: RegisterSet) {
        // SAFETY: `begin` has saved these registers.
        unsafe { self.get_mut().0.restore(registers) }
    }
}

impl fmt::Debug for SavingFpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SavingFpu").finish_non_exhaustive()
    }
}

/// A clock for [`calibrate_xor_blocks`](crate::calibrate_xor_blocks): nanoseconds since this call.
pub fn clock() -> impl FnMut() -> u64 {
    let start = Instant::now();
    move || start.elapsed().as_nanos() as u64
}
