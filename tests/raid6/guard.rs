//! What RAID 6 promises to a guard, and does when one declines.

use std::cell::Cell;
use std::pin::Pin;

use raid_xor::raid6::{Mismatch, raw};
use raid_xor::shim::HostFpu;
use raid_xor::{Cpu, FpuGuard, KernelFpu, RegisterSet, XorError, arch_xor_init, raid6, xor_active};

use crate::common::{Place, every};
use crate::shapes::Stripe;

const SECTION: usize = 16 * 1024;

thread_local! {
    static ASKED: Cell<usize> = const { Cell::new(0) };
    static IS_OPEN: Cell<bool> = const { Cell::new(false) };
    /// The guard declines each section whose number is a multiple of this.
    static DECLINES_EVERY: Cell<usize> = const { Cell::new(usize::MAX) };
    /// A section's number, and a byte that its end sets to zero.
    static HEALS: Cell<Option<(usize, *mut u8)>> = const { Cell::new(None) };
}

#[derive(Default)]
pub struct Watching;

// SAFETY: user space needs no guard.
unsafe impl FpuGuard for Watching {
    const MAX_SECTION_BYTES: usize = SECTION;

    fn supports(_: RegisterSet) -> bool {
        true
    }

    unsafe fn begin(self: Pin<&mut Self>, _: RegisterSet) -> bool {
        ASKED.set(ASKED.get() + 1);
        assert!(!IS_OPEN.replace(ASKED.get() % DECLINES_EVERY.get() != 0), "sections nest");
        IS_OPEN.get()
    }

    unsafe fn end(self: Pin<&mut Self>, _: RegisterSet) {
        assert!(IS_OPEN.replace(false));
        if let Some((_, byte)) = HEALS.get().filter(|&(section, _)| section == ASKED.get()) {
            HEALS.set(None);
            // SAFETY: it lies in a buffer of the raw job under way, which makes no reference to it.
            unsafe { byte.write_volatile(0) };
        }
    }
}

fn sections_asked_for(declines_every: usize, work: impl FnOnce()) -> usize {
    ASKED.set(0);
    DECLINES_EVERY.set(declines_every);
    work();
    assert!(!IS_OPEN.get());
    ASKED.get()
}

pub fn a_job_goes_on_from_where_the_guard_declined() {
    let mut stripe = Stripe::new(12_345, 4);
    for period in (1..=7).step_by(every(3)) {
        let job = || stripe.verify(12_345 - period % 3, 4, |_| Place::Back(0));
        assert!(sections_asked_for(period, job) > 10);
    }
}

pub fn sections_are_bounded_and_small_jobs_open_none() {
    for (len, count, sections) in [
        (0, 4, 0),
        (63, 64, 0),
        (200, 4, 0),
        (512, 4, 1),
        (4096, 4, 1),
        (4160, 4, 2),
        (40_960, 8, 20),
    ] {
        let mut stripe = vec![vec![0; len]; count];
        let recover = || raid6::recover(&mut stripe, &[0, 1]).unwrap();
        assert_eq!(sections_asked_for(usize::MAX, recover), sections, "{count} of {len} bytes");
        assert_eq!(sections_asked_for(usize::MAX, || raid6::check(&stripe).unwrap()), sections);
    }
}

/// That section is too short to be aligned first, and a streaming store would trap.
pub fn a_short_last_section_does_not_stream_to_a_misaligned_p() {
    let len = (1 << 20) + 1024;
    let only_p_is_misaligned = |index| Place::Front(usize::from(index == 2));
    DECLINES_EVERY.set(usize::MAX);
    Stripe::new(len, 2).with(len, 2, only_p_is_misaligned, |bench| bench.generate());
}

/// Faulty memory may read right the second time. That must not pass, or blame a member.
pub fn a_mismatch_that_heals_is_still_reported() {
    let mut stripe = [[0_u8; 2000]; 4];
    let starts = stripe.each_mut().map(|member| member.as_mut_ptr());
    let list = starts.map(<*mut u8>::cast_const);
    DECLINES_EVERY.set(usize::MAX);
    // SAFETY: each member is 2000 bytes, and only `starts` is used to reach them.
    unsafe {
        let spoil_for = |sections: usize| {
            starts[0].add(1024).write(1);
            HEALS.set(Some((ASKED.get() + sections, starts[0].add(1024))));
        };
        spoil_for(1);
        // The offset is where the loop's step began, and RVV's steps can be very long.
        let found = raw::check(&list, 2000);
        assert!(matches!(found, Err(XorError::ParityMismatch { offset: ..=1024 })), "{found:?}");
        for sections in [1, 2] {
            spoil_for(sections);
            let found = raw::mismatches(&list, 2000, 2000).unwrap();
            assert!(found.eq([Mismatch { offset: 0, suspect: None }]), "{sections}");
        }
    }
}

pub fn a_refusing_guard_means_int_and_a_reason() {
    let name = raid6::active().name();
    let report = raid6::init::<KernelFpu>(Cpu::detect()).to_string();
    let line = report.lines().find(|line| line.starts_with(&format!("raid6: not using {name}: ")));
    assert!(line.is_some_and(|line| line.contains("cannot run in a user program")), "{report}");
    assert!(report.ends_with("\nraid6: using int"), "{report}");
    assert!(raid6::templates().map(raid6::Template::name).eq(["int"]));
}

pub fn xors_choice_is_untouched() {
    let before = xor_active().name();
    raid6::init::<HostFpu>(Cpu::detect());
    assert_eq!(xor_active().name(), before);

    let chosen = raid6::active().name();
    let report = arch_xor_init::<HostFpu>().to_string();
    assert!(!["SSSE3", "AVX2", "GFNI"].iter().any(|feature| report.contains(feature)), "{report}");
    assert_eq!(raid6::active().name(), chosen);
}
