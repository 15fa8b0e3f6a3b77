//! Checks templates chosen on the boot CPU, on a CPU that is less set up.

use core::sync::atomic::AtomicBool;
use core::sync::atomic::Ordering::SeqCst;

use super::subject::Subject;
use super::{alone, state};
use crate::command_line::set_up_with;
use crate::{Board, Machine};

static DONE: AtomicBool = AtomicBool::new(false);

pub fn check() {
    let Some(start) = Board::START_SECOND_CPU else { return };
    start();
    while !DONE.load(SeqCst) {
        core::hint::spin_loop();
    }
    println!("ok: second CPU");
}

/// Entered with vector state as reset leaves it: off.
#[allow(dead_code, reason = "some machines have one CPU")]
pub extern "C" fn main() -> ! {
    let jobs = || {
        for subject in Subject::all_simd() {
            state::keeping_controls(|| _ = subject.run_every_job());
        }
    };
    let active = Subject::active();
    Board::set_up_second_cpu();
    jobs();
    if set_up_with("alone") {
        alone::enable();
        alone::check_jobs(active);
    } else {
        Board::in_each_early_state(jobs);
    }
    DONE.store(true, SeqCst);
    Board::halt()
}
