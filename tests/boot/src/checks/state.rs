//! Checks that a job leaves the CPU as it found it.
//!
//! This kernel has no floats, so between loading a pattern and reading it back, only the crate
//! can touch a vector register.

use raid_xor::XorBlockTemplate;

use super::{jobs, spy};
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

fn every_job(template: &XorBlockTemplate) {
    let [first, second, third] = jobs::md_stripe(1101);
    let (mut parity, mut data) = ([0; 1101], [0; 1101]);
    template.xor_parity(&mut parity, &[first]).unwrap();
    template.xor_update(&mut parity, &mut data, second).unwrap();
    template.xor_gen(&mut data, &[first]).unwrap();
    template.xor_check(&[first, second, &parity]).unwrap();
    assert!(parity == third && data == third, "wrong result");
}

pub fn count_sections(spied: &XorBlockTemplate, can_open: bool) {
    spy::SECTIONS.reset();
    keeping_controls(|| every_job(spied));
    let expected = if can_open && Board::HAS_SECTIONS { 4 } else { 0 };
    assert_eq!(spy::SECTIONS.get(), expected, "sections opened");
}

/// `spied` must run under a [`spy::Spy`].
pub fn check_lazy_switching(spied: &XorBlockTemplate) {
    let lazily = || Board::in_each_lazy_state(|can_open| count_sections(spied, can_open));
    assert!(registers_survive(0, lazily), "registers were damaged while the unit was off");
}

/// Any guard of `spied` must be a [`spy::Spy`].
pub fn check_each_pattern(spied: &XorBlockTemplate) {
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
pub fn check_that_it_survives(spied: &XorBlockTemplate) {
    check_each_pattern(spied);
    let every_loop = || jobs::compare_with_oracle(spied, jobs::MANY_SHAPES);
    assert!(Registers::survive_any_code(every_loop), "a wide pass damaged registers");
}

/// `unguarded` must use vector registers, and save none.
pub fn check_that_damage_is_caught(unguarded: &XorBlockTemplate) {
    assert!(!registers_survive(0, || every_job(unguarded)), "the register check is blind");
}
