//! Checks where interrupts land, and that those which run jobs of their own disturb nothing.

use core::sync::atomic::AtomicBool;
use core::sync::atomic::Ordering::SeqCst;

use raid_xor::raid6;

use super::spy::{self, Counter};
use super::subject::Subject;
use super::{jobs, state};
use crate::{Board, Machine};

/// Each phase goes on until this many interrupts have landed where it wants them.
const WANTED: usize = 4;

static ARMED: AtomicBool = AtomicBool::new(false);
static STOPPED: AtomicBool = AtomicBool::new(false);
/// The template that handlers run their jobs on.
static mut NESTED: Option<Subject> = None;
static ANYWHERE: Counter = Counter::new();
static INSIDE_SECTIONS: Counter = Counter::new();
/// After the first section of a job, and before its second.
static BETWEEN_SECTIONS: Counter = Counter::new();

/// Every interrupt handler's work. Returns whether to interrupt again.
pub fn handle() -> bool {
    if !ARMED.load(SeqCst) {
        STOPPED.store(true, SeqCst);
        return false;
    }
    ANYWHERE.add_one();
    if spy::IN_SECTION.load(SeqCst) {
        INSIDE_SECTIONS.add_one();
    } else if spy::SECTIONS.get() == 1 {
        BETWEEN_SECTIONS.add_one();
    }
    // Under Bochs thousands land in one job. After the first few, a spread of them will do.
    if INSIDE_SECTIONS.get() > 32 && !ANYWHERE.get().is_multiple_of(32) {
        return true;
    }
    // The interrupted code must get its own templates back.
    let active = Subject::active();
    // SAFETY: `check` writes it only while no interrupt is armed.
    unsafe { NESTED }.unwrap().run_every_job();
    active.into_iter().for_each(Subject::force);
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
        // One more interrupt is on its way. In the next phase it would start a second stream of them.
        STOPPED.store(false, SeqCst);
        ARMED.store(false, SeqCst);
        while !STOPPED.load(SeqCst) {
            core::hint::spin_loop();
        }
        Board::set_interrupts(false);
    });
    assert!(survived, "interrupts damaged registers");
}

/// Interrupts long jobs on `spied` with jobs on `nested`. Only the first may run under a [`spy::Spy`].
pub fn check(spied: Subject, nested: Subject) {
    // SAFETY: no interrupt is armed.
    unsafe { NESTED = Some(nested) };
    spied.force();
    let [first, second, third] = jobs::md_stripe(65536);
    let mut dest = [0; 65536];
    if let Subject::Xor(_) = spied {
        // A copy this long takes the streaming path, which no other check here reaches.
        raid_xor::xor_parity(&mut dest, &[first]).unwrap();
        // The sources cancel, so any damage to `dest` stays there.
        let srcs = [first, second, third, first, second, third];
        interrupt(&mut || {
            in_several_sections(|| raid_xor::xor_gen(&mut dest, &srcs).unwrap());
            in_several_sections(|| raid_xor::xor_check(&srcs).unwrap());
        });
        assert!(dest == first, "interrupts damaged a long job");

        // A handler would spin for ever on any lock that listing holds.
        under(Board::arm_timer, &ANYWHERE, || _ = core::hint::black_box(raid_xor::xor_templates()));
    } else {
        let (p, q) = dest.split_at_mut(32768);
        let data = [first, second, third].map(|member| member.split_at(32768)).map(<[_; 2]>::from);
        let data = || data.as_flattened().iter().chain(&data[0]).copied();
        interrupt(&mut || {
            in_several_sections(|| raid6::generate(p, q, data()).unwrap());
            in_several_sections(|| raid6::check(data().chain([&*p, &*q])).unwrap());
        });
    }
}

/// Repeats `long_jobs` until interrupts have landed between their sections, and inside them.
fn interrupt(mut long_jobs: &mut dyn FnMut()) {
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
}

fn in_several_sections(job: impl FnOnce()) {
    spy::SECTIONS.reset();
    job();
    assert!(spy::SECTIONS.get() > 1 || !Board::HAS_SECTIONS, "a long job was not cut up");
}
