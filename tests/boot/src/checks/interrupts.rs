//! Checks where interrupts land, and that those which run jobs of their own disturb nothing.

use core::sync::atomic::AtomicBool;
use core::sync::atomic::Ordering::SeqCst;

use raid_xor::XorBlockTemplate;

use super::spy::{self, Counter};
use super::{jobs, state};
use crate::{Board, Machine};

/// Each phase goes on until this many interrupts have landed where it wants them.
const WANTED: usize = 4;

static ARMED: AtomicBool = AtomicBool::new(false);
static ANYWHERE: Counter = Counter::new();
static INSIDE_SECTIONS: Counter = Counter::new();
/// After the first section of a job, and before its second.
static BETWEEN_SECTIONS: Counter = Counter::new();

/// Every interrupt handler's work. Returns whether to interrupt again.
pub fn handle() -> bool {
    if !ARMED.load(SeqCst) {
        return false;
    }
    ANYWHERE.add_one();
    if spy::IN_SECTION.load(SeqCst) {
        INSIDE_SECTIONS.add_one();
    } else if spy::SECTIONS.get() == 1 {
        BETWEEN_SECTIONS.add_one();
    }
    let [first, second, third] = jobs::md_stripe(1101);
    let mut parity = [0; 1101];
    raid_xor::xor_parity(&mut parity, &[first, second]).unwrap();
    assert!(
        raid_xor::xor_check(&[&parity, third]).is_ok() && parity == third,
        "wrong result in an interrupt"
    );
    true
}

/// Repeats `work` under the interrupts that `arm` starts, until `count` shows enough.
fn under(arm: fn(), count: &Counter, mut work: impl FnMut()) {
    for counter in [&ANYWHERE, &INSIDE_SECTIONS, &BETWEEN_SECTIONS, &spy::SECTIONS] {
        counter.reset();
    }
    let survived = state::registers_survive(0, || {
        ARMED.store(true, SeqCst);
        arm();
        Board::set_interrupts(true);
        while count.get() < WANTED {
            assert!(ANYWHERE.get() < 2000, "interrupts never land where they should");
            work();
        }
        ARMED.store(false, SeqCst);
        Board::set_interrupts(false);
    });
    assert!(survived, "interrupts damaged registers");
}

/// Any guard of `spied` must be a [`spy::Spy`]. The handlers use the active template.
pub fn check(spied: &XorBlockTemplate) {
    let [first, second, third] = jobs::md_stripe(65536);
    let mut dest = [0; 65536];
    // A copy this long takes the streaming path, which no other check here reaches.
    spied.xor_parity(&mut dest, &[first]).unwrap();
    // The sources cancel, so any damage to `dest` stays there.
    let srcs = [first, second, third, first, second, third];
    let mut long_jobs = || {
        in_several_sections(|| spied.xor_gen(&mut dest, &srcs).unwrap());
        in_several_sections(|| spied.xor_check(&srcs).unwrap());
    };

    if Board::HAS_SECTIONS {
        spy::LINGER.store(true, SeqCst);
        under(Board::arm_timer, &BETWEEN_SECTIONS, &mut long_jobs);
        assert_eq!(INSIDE_SECTIONS.get(), 0, "the timer got into a section");

        spy::UNMASK_SECTIONS.store(Board::ARM_NMI.is_none(), SeqCst);
        under(Board::ARM_NMI.unwrap_or(Board::arm_timer), &INSIDE_SECTIONS, &mut long_jobs);
        spy::UNMASK_SECTIONS.store(false, SeqCst);
        spy::LINGER.store(false, SeqCst);
    } else {
        under(Board::arm_timer, &ANYWHERE, &mut long_jobs);
    }
    assert!(dest == first, "interrupts damaged a long job");

    // A handler would spin for ever on any lock that listing holds.
    under(Board::arm_timer, &ANYWHERE, || _ = core::hint::black_box(raid_xor::xor_templates()));
}

fn in_several_sections(job: impl FnOnce()) {
    spy::SECTIONS.reset();
    job();
    assert!(spy::SECTIONS.get() > 1 || !Board::HAS_SECTIONS, "a long job was not cut up");
}
