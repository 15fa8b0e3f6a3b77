//! What RAID 6 promises to a guard, and does when one declines.

use std::cell::Cell;
use std::pin::Pin;

use raid_xor::shim::HostFpu;
use raid_xor::{Cpu, FpuGuard, KernelFpu, RegisterSet, arch_xor_init, raid6, xor_active};

use crate::common::{Place, every};
use crate::shapes::Stripe;

const SECTION: usize = 16 * 1024;

thread_local! {
    static ASKED: Cell<usize> = const { Cell::new(0) };
    static IS_OPEN: Cell<bool> = const { Cell::new(false) };
    /// The guard declines each section whose number is a multiple of this.
    static DECLINES_EVERY: Cell<usize> = const { Cell::new(usize::MAX) };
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
    for (len, count, sections) in
        [(0, 4, 0), (63, 64, 0), (200, 4, 0), (4096, 4, 1), (4160, 4, 2), (40_960, 8, 20)]
    {
        let mut stripe = vec![vec![0; len]; count];
        let recover = || raid6::recover(&mut stripe, &[0, 1]).unwrap();
        assert_eq!(sections_asked_for(usize::MAX, recover), sections, "{count} of {len} bytes");
        assert_eq!(sections_asked_for(usize::MAX, || raid6::check(&stripe).unwrap()), sections);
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
