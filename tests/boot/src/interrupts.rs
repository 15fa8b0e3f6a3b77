//! Checks that interrupts which run jobs of their own disturb nothing.

use core::sync::atomic::Ordering::SeqCst;
use core::sync::atomic::{AtomicBool, AtomicUsize};

use raid_xor::XorBlockTemplate;

use crate::{arch, jobs, spy, state};

/// Each phase goes on until this many interrupts have landed where it wants them.
const WANTED: usize = 6;

static ARMED: AtomicBool = AtomicBool::new(false);
static OUTSIDE_SECTIONS: AtomicUsize = AtomicUsize::new(0);
static INSIDE_SECTIONS: AtomicUsize = AtomicUsize::new(0);

/// Every interrupt handler's work. Returns whether to interrupt again.
pub fn handle() -> bool {
    if !ARMED.load(SeqCst) {
        return false;
    }
    if spy::IN_SECTION.load(SeqCst) { &INSIDE_SECTIONS } else { &OUTSIDE_SECTIONS }
        .fetch_add(1, SeqCst);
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
fn under(arm: fn(), count: &AtomicUsize, mut work: impl FnMut()) {
    OUTSIDE_SECTIONS.store(0, SeqCst);
    INSIDE_SECTIONS.store(0, SeqCst);
    let survived = state::registers_survive(0, || {
        ARMED.store(true, SeqCst);
        arm();
        arch::set_interrupts(true);
        while count.load(SeqCst) < WANTED {
            work();
        }
        ARMED.store(false, SeqCst);
        arch::set_interrupts(false);
    });
    assert!(survived, "interrupts damaged registers");
}

/// `spied` must run under a [`spy::Spy`]. The handlers use the active template.
pub fn check(spied: &XorBlockTemplate) {
    let [first, second, third] = jobs::md_stripe(65536);
    let mut dest = [0; 65536];
    // A copy this long takes the streaming path, which no other check here reaches.
    spied.xor_parity(&mut dest, &[first]).unwrap();
    // The sources cancel, so any damage to `dest` stays there. Each job takes two sections.
    let srcs = [first, second, third, first, second, third];
    let mut long_jobs = || {
        spied.xor_gen(&mut dest, &srcs).unwrap();
        spied.xor_check(&srcs).unwrap();
    };

    under(arch::arm_timer, &OUTSIDE_SECTIONS, &mut long_jobs);
    assert_eq!(INSIDE_SECTIONS.load(SeqCst), 0, "the timer got into a section");

    spy::UNMASK_SECTIONS.store(arch::ARM_NMI.is_none(), SeqCst);
    under(arch::ARM_NMI.unwrap_or(arch::arm_timer), &INSIDE_SECTIONS, &mut long_jobs);
    spy::UNMASK_SECTIONS.store(false, SeqCst);
    assert!(dest == first, "interrupts damaged a long job");

    // Listing is little but holding the registry's lock, on which a handler would spin for ever.
    under(arch::arm_timer, &OUTSIDE_SECTIONS, || {
        _ = core::hint::black_box(raid_xor::xor_templates())
    });
}
