//! Guards and a clock for user space: tests, benchmarks and tools. Needs the `std` feature.

use core::fmt;
use core::pin::Pin;
use std::time::Instant;

use crate::arch::SaveArea;
use crate::fpu::{FpuGuard, RegisterSet};

/// The guard for a user program. It does nothing, as in User-Mode Linux.
#[derive(Debug, Default)]
pub struct HostFpu;

// SAFETY: the operating system enables and switches vector state for every thread, and the
// templates declare their registers to the compiler.
unsafe impl FpuGuard for HostFpu {
    const MAX_SECTION_BYTES: usize = usize::MAX;
    const MIN_SECTION_BYTES: usize = 0;

    fn supports(_: RegisterSet) -> bool {
        true
    }

    #[inline(always)]
    unsafe fn begin(self: Pin<&mut Self>, _: RegisterSet) -> bool {
        true
    }

    #[inline(always)]
    unsafe fn end(self: Pin<&mut Self>, _: RegisterSet) {}
}

/// [`KernelFpu`](crate::KernelFpu)'s own save and restore code, without its privileged steps: for
/// testing and timing that code in user space.
#[derive(Default)]
pub struct SavingFpu(SaveArea);

// SAFETY: as for `HostFpu`; saving changes nothing in that.
unsafe impl FpuGuard for SavingFpu {
    fn supports(registers: RegisterSet) -> bool {
        SaveArea::holds(registers)
    }

    #[inline(always)]
    unsafe fn begin(self: Pin<&mut Self>, registers: RegisterSet) -> bool {
        // SAFETY: the CPU has the registers, and the operating system has set it up for them.
        unsafe { self.get_mut().0.save(registers) }
    }

    #[inline(always)]
    unsafe fn end(self: Pin<&mut Self>, registers: RegisterSet) {
        // SAFETY: `begin` has saved these registers.
        unsafe { self.0.restore(registers) }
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
