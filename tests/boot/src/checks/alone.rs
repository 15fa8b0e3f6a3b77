//! Checks that `enable_this_cpu` gives the unit to the guard, and none of it to user code.

use raid_xor::{Cpu, Features};

use super::spy::Spy;
use super::subject::Subject;
use super::{second_cpu, state};
use crate::machine::StockGuard;
use crate::{Board, Machine};

/// Calls `enable_this_cpu`, twice.
pub fn enable() {
    // SAFETY: this is the guard's level, nothing above traps the unit, and there is no x87 code.
    let enable = || unsafe { StockGuard::enable_this_cpu() };
    let before = Board::user_reach();
    if (before - Features::MMX).is_empty() {
        enable();
    }
    // A unit that is already open, or already given, must be left as it is.
    state::keeping_controls(enable);
    assert!(before.contains(Board::user_reach()), "user code reaches {}", Board::user_reach());
}

/// Must follow [`enable`].
pub fn check(cpu: Cpu) {
    let reach = Board::user_reach();
    state::keeping_controls(|| super::init::<StockGuard>(cpu));
    if super::simd_templates().next().is_some() {
        let spied = Subject::active().map(|chosen| chosen.under::<Spy<StockGuard>>(cpu));
        check_jobs(spied);
        second_cpu::check();
    }
    assert_eq!(Board::user_reach(), reach, "init changed what user code reaches");
    Board::check_own_states();

    // SAFETY: this is the guard's level, and nothing relies on the unit being off.
    unsafe { StockGuard::enable_for_all_code() };
    println!("user code reaches {reach}, or for all code {}.", Board::user_reach());
}

/// Jobs must run in SIMD if init chose that, and leave user code as it was.
pub fn check_jobs(spied: [Subject; 2]) {
    let reach = Board::user_reach();
    for subject in spied {
        state::count_sections(subject, subject.is_simd());
    }
    assert_eq!(Board::user_reach(), reach, "a job changed what user code reaches");
}
