//! Checks templates chosen on the boot CPU, on a CPU that is less set up.

use core::sync::atomic::AtomicBool;
use core::sync::atomic::Ordering::SeqCst;

use crate::{arch, jobs, state};

static DONE: AtomicBool = AtomicBool::new(false);

pub fn check() {
    arch::start_second_cpu();
    while !DONE.load(SeqCst) {
        core::hint::spin_loop();
    }
}

/// Entered with vector state as reset leaves it: off.
pub extern "C" fn main() -> ! {
    arch::in_each_early_state(|| {
        for template in crate::simd_templates() {
            state::keeping_controls(|| jobs::compare_with_oracle(template, jobs::ONE_SHAPE));
        }
    });
    DONE.store(true, SeqCst);
    arch::halt()
}
