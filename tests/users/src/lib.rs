//! What the programs share.

#![no_std]

use core::pin::Pin;

use raid_xor::{FpuGuard, RegisterSet};

/// A user's guard that does nothing, and takes no stack.
#[derive(Default)]
pub struct NoGuard;

// SAFETY: it runs only in a Linux process, whose vector state the kernel enables and switches.
unsafe impl FpuGuard for NoGuard {
    fn supports(_: RegisterSet) -> bool {
        true
    }

    unsafe fn begin(self: Pin<&mut Self>, _: RegisterSet) -> bool {
        true
    }

    unsafe fn end(self: Pin<&mut Self>, _: RegisterSet) {}
}
