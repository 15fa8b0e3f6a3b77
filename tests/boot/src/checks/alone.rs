//! Checks that `enable_this_cpu` gives the unit to the guard, and none of it to user code.

use raid_xor::{Cpu, Features};

use super::spy::{self, Spy};
use super::{jobs, second_cpu, state};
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
    if let Some(best) = super::simd_templates().last() {
        raid_xor::xor_force(spy::template::<Spy<StockGuard>>(cpu, best.name()));
        check_jobs();
        second_cpu::check();
    }
    assert_eq!(Board::user_reach(), reach, "init changed what user code reaches");
    Board::check_own_states();

    // SAFETY: this is the guard's level, and nothing relies on the unit being off.
    unsafe { StockGuard::enable_for_all_code() };
    println!("user code reaches {reach}, or for all code {}.", Board::user_reach());
}

/// Jobs must run in SIMD, and leave user code as it was. The active template must be a spied one.
pub fn check_jobs() {
    let (reach, spied) = (Board::user_reach(), raid_xor::xor_active());
    state::count_sections(spied, true);
    state::keeping_controls(|| jobs::compare_with_oracle(spied, jobs::ONE_SHAPE));
    assert_eq!(Board::user_reach(), reach, "a job changed what user code reaches");
}
