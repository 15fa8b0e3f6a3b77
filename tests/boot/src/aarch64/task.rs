//! An EL0 task built for a `-none` target, which must not make the crate probe the hardware.

use core::pin::Pin;

use raid_xor::{Cpu, Features, FpuGuard, RegisterSet};

use crate::checks;
use crate::checks::subject::Subject;

/// The embedder's own guard.
#[derive(Default)]
struct TaskFpu;

// SAFETY: the kernel has turned the unit on, and this is the only task.
unsafe impl FpuGuard for TaskFpu {
    fn supports(_: RegisterSet) -> bool {
        true
    }

    unsafe fn begin(self: Pin<&mut Self>, _: RegisterSet) -> bool {
        true
    }

    unsafe fn end(self: Pin<&mut Self>, _: RegisterSet) {}
}

pub extern "C" fn main() {
    // SAFETY: the test case says that the machine has NEON.
    let cpu = unsafe { Cpu::assume(Features::NEON) };
    checks::choice_and_results::<TaskFpu>(cpu);
    Subject::all_simd().for_each(checks::state::check_that_damage_is_caught);
    checks::unguarded_init(cpu);
}
