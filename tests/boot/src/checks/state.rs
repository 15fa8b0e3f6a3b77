//! Checks that a job leaves the CPU as it found it.
//!
//! This kernel has no floats, so between loading a pattern and reading it back, only the crate
//! can touch a vector register.

use super::spy;
use super::subject::{Shapes, Subject};
use crate::machine::Registers as _;
use crate::{Board, Machine};

type Registers = <Board as Machine>::Registers;

pub fn registers_survive(pattern: usize, work: impl FnOnce()) -> bool {
    Registers::survive(pattern, work)
}

/// Runs `work`, which must leave the interrupt flag and the unit's controls alone.
pub fn keeping_controls(work: impl FnOnce()) {
    let before = (Board::interrupts_are_on(), Board::controls());
    work();
    assert_eq!(
        (Board::interrupts_are_on(), Board::controls()),
        before,
        "control registers changed"
    );
}

/// Runs every job, each of which must open one section or, unless `can_open`, none.
pub fn count_sections(spied: Subject, can_open: bool) {
    let mut jobs = 0;
    spy::SECTIONS.reset();
    keeping_controls(|| jobs = spied.run_every_job());
    let expected = if can_open && Board::HAS_SECTIONS { jobs } else { 0 };
    assert_eq!(spy::SECTIONS.get(), expected, "sections opened by {spied}");
}

/// `spied` must run under a [`spy::Spy`].
pub fn check_lazy_switching(spied: Subject) {
    let lazily = || Board::in_each_lazy_state(|can_open| count_sections(spied, can_open));
    assert!(registers_survive(0, lazily), "registers were damaged while the unit was off");
}

/// Any guard of `spied` must be a [`spy::Spy`].
pub fn check_each_pattern(spied: Subject) {
    for pattern in 0..Registers::patterns() {
        Board::set_interrupts(pattern % 2 == 1);
        assert!(
            registers_survive(pattern, || count_sections(spied, true)),
            "pattern {pattern} was damaged"
        );
    }
    Board::set_interrupts(false);
}

/// Any guard of `spied` must be a [`spy::Spy`].
pub fn check_that_it_survives(spied: Subject) {
    check_each_pattern(spied);
    let every_loop = || spied.compare_with_oracle(Shapes::Many);
    assert!(Registers::survive_any_code(every_loop), "a wide pass damaged registers");
}

/// `unguarded` must use vector registers, and save none.
pub fn check_that_damage_is_caught(unguarded: Subject) {
    assert!(!registers_survive(0, || _ = unguarded.run_every_job()), "the register check is blind");
}
