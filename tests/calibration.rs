//! Calibration under honest and hostile clocks. Templates here advance a fake clock, so nothing
//! depends on real time.

mod common;

use std::cell::Cell;

use common::{bytewise, verify};
use raid_xor::shim::{self, HostFpu};
use raid_xor::templates::XOR_BLOCK_32REGS;
use raid_xor::{
    CALIBRATION_SCRATCH, Calibration, Cpu, Features, Registry, Speed, XorBlockTemplate, XorError,
};

thread_local! {
    static NOW: Cell<u64> = const { Cell::new(0) };
    static TIMED_CALLS: Cell<u32> = const { Cell::new(0) };
    static BROKEN: Cell<bool> = const { Cell::new(false) };
}

/// A template that takes `FIXED` nanoseconds a call, and `EACH` more for each source.
const fn costing<const FIXED: u64, const EACH: u64>(name: &'static str) -> XorBlockTemplate {
    XorBlockTemplate::new(name, |dest, srcs| {
        NOW.set(NOW.get().wrapping_add(FIXED + EACH * srcs.len() as u64));
        TIMED_CALLS.set(TIMED_CALLS.get() + u32::from(dest.len() == 4096));
        XOR_BLOCK_32REGS.xor_gen(dest, srcs).unwrap();
    })
}

static BEST_AT_ONE: XorBlockTemplate = costing::<0, 50>("best-at-one");
static BEST_AT_FOUR: XorBlockTemplate = costing::<60, 10>("best-at-four");

/// The built-in candidates take no fake time, so slow ones take their names.
static SLOW: [XorBlockTemplate; 4] = [
    costing::<1000, 0>("8regs"),
    costing::<1000, 0>("8regs_prefetch"),
    costing::<1000, 0>("32regs"),
    costing::<1000, 0>("32regs_prefetch"),
];

/// The best candidate is neither first nor last.
fn registry() -> Registry {
    let registry = Registry::new();
    for template in SLOW.iter().chain([&BEST_AT_FOUR, &BEST_AT_ONE]) {
        registry.register(template).unwrap();
    }
    registry
}

fn calibrate(registry: &Registry, clock: impl FnMut() -> u64) -> Calibration {
    registry.calibrate(clock, &mut [0; CALIBRATION_SCRATCH]).unwrap()
}

fn winner(clock: impl FnMut() -> u64) -> &'static str {
    let registry = registry();
    calibrate(&registry, clock);
    registry.active().name()
}

/// A clock that moves by `step` at each reading, whatever happened in between.
fn stepping(step: i64) -> impl FnMut() -> u64 {
    let mut now = 1_u64 << 40;
    move || {
        now = now.wrapping_add_signed(step);
        now
    }
}

#[test]
fn ranks_on_four_sources_and_prints_like_linux() {
    assert_eq!(
        calibrate(&registry(), || NOW.get()).to_string(),
        "xor: measuring software checksum speed
   8regs           : 16384 MB/sec
   8regs_prefetch  : 16384 MB/sec
   32regs          : 16384 MB/sec
   32regs_prefetch : 16384 MB/sec
   best-at-four    : 163840 MB/sec
   best-at-one     : 81920 MB/sec
xor: using function: best-at-four (163840 MB/sec)"
    );
}

#[test]
fn one_jump_of_the_clock_in_either_direction_changes_nothing() {
    for (jump_at, jump) in (1..=60)
        .step_by(3 * common::every(10))
        .flat_map(|at| [(at, 1 << 33), (at, -(1 << 33)), (at, -31_000)])
    {
        let mut readings = 0;
        let clock = || {
            readings += 1;
            NOW.get().wrapping_add_signed(if readings >= jump_at { jump } else { 0 })
        };
        assert_eq!(winner(clock), "best-at-four", "{jump} at reading {jump_at}");
    }
}

#[test]
fn a_candidate_is_judged_by_its_median_round() {
    // Each of four candidates is timed between two readings, in each of five rounds.
    let steps = [5000, 1000, 4000, 2000, 3000].into_iter().flat_map(|round| [round; 8]);
    let mut times = steps.scan(0, |now, step| {
        *now += step;
        Some(*now)
    });
    let report = calibrate(&Registry::new(), || times.next().unwrap());
    assert!(
        report.results().all(|(_, speed)| speed == Speed::MbPerSec(160 * 16384 / 3)),
        "{report}"
    );
}

#[test]
fn a_clock_that_wraps_still_ranks() {
    for before_wrap in (0..2_000_000).step_by(49_999 * common::every(20)) {
        NOW.set(u64::MAX - before_wrap);
        assert_eq!(winner(|| NOW.get()), "best-at-four");
        NOW.set(u64::MAX - before_wrap);
        assert_eq!(winner(|| NOW.get() & 0xFFFF_FFFF), "best-at-four");
    }
}

#[test]
fn a_frozen_or_backward_clock_keeps_the_default_within_the_cap_on_work() {
    for step in [0, -1, -10_000_000] {
        let (registry, mut clock, mut started) = (registry(), stepping(step), false);
        let report = calibrate(&registry, || {
            // The self-tests come before the first reading.
            if !std::mem::replace(&mut started, true) {
                TIMED_CALLS.set(0);
            }
            clock()
        });
        assert_eq!(report.chosen().name(), "best-at-one");
        assert!(report.results().all(|(_, speed)| speed == Speed::Unmeasured));
        assert!(report.to_string().ends_with("did not advance\nxor: using function: best-at-one"));
        assert_eq!(TIMED_CALLS.get(), 6 * 800);
    }
}

#[test]
fn a_frozen_clock_keeps_an_earlier_result() {
    let registry = registry();
    calibrate(&registry, || NOW.get());
    assert_eq!(calibrate(&registry, || 0).chosen().name(), "best-at-four");
}

#[test]
fn extreme_steps_neither_overflow_nor_break_the_tie() {
    for (step, expected) in [(1, 2_621_440_000), (10_000_000, 262), (i64::MAX, 0)] {
        let report = calibrate(&registry(), stepping(step));
        assert!(report.results().all(|(_, speed)| speed == Speed::MbPerSec(expected)), "{report}");
        assert_eq!(report.chosen().name(), "best-at-one");
    }
}

#[test]
fn a_clock_that_sees_only_the_slow_candidates_does_not_pick_one() {
    let report = calibrate(&registry(), || NOW.get() / 10_000 * 10_000);
    assert!(report.results().any(|(_, speed)| matches!(speed, Speed::MbPerSec(_))));
    assert_eq!(report.chosen().name(), "best-at-one", "{report}");
}

#[test]
fn a_round_of_a_few_ticks_ranks_nothing_and_the_report_says_so() {
    // The fastest round takes 16 microseconds.
    for (tick, ranks) in [(1, true), (1000, true), (1999, true), (2500, false), (5333, false)] {
        let report = calibrate(&registry(), || NOW.get() / tick * tick);
        assert_eq!(report.chosen().name(), if ranks { "best-at-four" } else { "best-at-one" });
        assert_eq!(report.to_string().contains("so the choice stays"), !ranks, "{report}");
    }
}

#[test]
fn once_a_force_is_lifted_calibration_decides() {
    let registry = registry();
    registry.force(&SLOW[0]);
    registry.unforce();
    assert!(std::ptr::eq(registry.active(), &SLOW[0]));
    assert_eq!(calibrate(&registry, || NOW.get()).chosen().name(), "best-at-four");
}

#[test]
fn an_older_calibration_does_not_override_an_init_that_a_newer_one_followed() {
    let (registry, mut init) = (registry(), None);
    calibrate(&registry, || {
        if init.is_none() {
            init = Some(registry.arch_init::<HostFpu>(Cpu::detect().without(Features::all())));
            // On s390x init forces its choice even so.
            registry.unforce();
            // This one never ends, and so leaves its mark on the active template.
            let stuck = || calibrate(&registry, || std::panic::resume_unwind(Box::new(())));
            std::panic::catch_unwind(std::panic::AssertUnwindSafe(stuck)).unwrap_err();
        }
        NOW.get()
    });
    assert_eq!(registry.active().name(), init.unwrap().chosen().name());
}

#[test]
fn a_candidate_that_fails_its_self_test_is_never_picked() {
    static FLAKY: XorBlockTemplate = XorBlockTemplate::new("flaky", |dest, srcs| {
        NOW.set(NOW.get() + 1);
        if !BROKEN.get() {
            bytewise(dest, srcs);
        }
    });
    for (clock, expected) in [((|| NOW.get()) as fn() -> u64, "best-at-four"), (|| 0, "32regs")] {
        let registry = registry();
        BROKEN.set(false);
        registry.register(&FLAKY).unwrap();
        BROKEN.set(true);
        let report = calibrate(&registry, clock);
        assert_eq!(report.chosen().name(), expected);
        assert!(report.to_string().contains("   flaky           : failed its self-test\n"));
        assert!(registry.find("flaky").is_none());
        assert!(registry.templates().all(|template| template.name() != "flaky"));
    }
}

#[test]
fn a_candidate_that_is_wrong_only_beyond_what_registration_tests_is_never_picked() {
    static SHORT_SIGHTED: XorBlockTemplate =
        XorBlockTemplate::new("short-sighted", |dest, srcs| {
            NOW.set(NOW.get() + 1);
            let len = dest.len().min(9000);
            bytewise(&mut dest[..len], srcs);
        });
    let registry = registry();
    registry.register(&SHORT_SIGHTED).unwrap();
    assert_eq!(calibrate(&registry, || NOW.get()).chosen().name(), "best-at-four");
}

#[test]
fn a_candidate_that_is_withdrawn_while_it_is_timed_is_not_picked() {
    static FAILING: XorBlockTemplate = XorBlockTemplate::new("failing", |dest, srcs| {
        NOW.set(NOW.get() + 1);
        if !BROKEN.get() {
            XOR_BLOCK_32REGS.xor_gen(dest, srcs).unwrap();
        }
    });
    let registry = registry();
    BROKEN.set(false);
    registry.register(&FAILING).unwrap();
    let report = calibrate(&registry, || {
        if !BROKEN.replace(true) {
            registry.register(&FAILING).unwrap_err();
        }
        NOW.get()
    });
    BROKEN.set(false);
    assert_eq!(report.chosen().name(), "32regs", "{report}");
}

#[test]
fn withdrawing_a_template_leaves_another_one_active() {
    static WRONG: XorBlockTemplate = XorBlockTemplate::new("wrong", |_, _| {});
    static RIGHT: XorBlockTemplate = XorBlockTemplate::new("right", bytewise);
    let registry = Registry::new();
    registry.register(&RIGHT).unwrap();
    registry.register(&WRONG).unwrap_err();
    assert_eq!(registry.active().name(), "right");
}

#[test]
fn a_change_to_the_registry_during_calibration_stands() {
    static LATE: XorBlockTemplate = XorBlockTemplate::new("best-at-four", bytewise);
    let no_simd = Cpu::detect().without(Features::all());
    let changes: [&dyn Fn(&Registry); 2] =
        [&|registry| registry.register(&LATE).unwrap(), &|registry| {
            _ = registry.arch_init::<HostFpu>(no_simd)
        }];
    for change in changes {
        let (registry, mut newer) = (registry(), None);
        calibrate(&registry, || {
            newer.get_or_insert_with(|| {
                change(&registry);
                registry.active()
            });
            NOW.get()
        });
        assert!(std::ptr::eq(registry.active(), newer.unwrap()));
    }
}

#[test]
fn a_forced_template_skips_calibration() {
    let registry = registry();
    registry.force(&BEST_AT_ONE);
    let report = calibrate(&registry, || panic!("the clock was read"));
    assert_eq!(
        report.to_string(),
        "xor: automatically using best checksumming function   best-at-one"
    );
}

#[test]
fn a_force_during_calibration_wins() {
    let registry = registry();
    let clock = || {
        registry.force(&SLOW[0]);
        NOW.get()
    };
    assert_eq!(calibrate(&registry, clock).chosen().name(), "8regs");
}

#[test]
fn the_clock_may_run_jobs_and_use_the_registry() {
    let registry = Registry::new();
    let mut clock = shim::clock();
    let report = calibrate(&registry, || {
        verify(registry.active(), 100, 2).unwrap();
        assert!(registry.find("8regs").is_some());
        clock()
    });
    assert_eq!(report.results().count(), 4);
}

#[test]
fn only_the_decision_trees_candidates_are_measured() {
    let registry = Registry::new();
    let features = registry.arch_init::<HostFpu>(Cpu::detect().without(Features::AVX)).features();
    let report = calibrate(&registry, shim::clock());
    let names: Vec<_> = report.results().map(|(template, _)| template.name()).collect();
    let expected: &[_] = match std::env::consts::ARCH {
        _ if features.contains(Features::SSE) => &["sse", "prefetch64-sse"],
        "arm" if features.contains(Features::NEON) => &["arm4regs", "8regs", "32regs", "neon"],
        "arm" if cfg!(target_has_atomic = "64") => &["arm4regs", "8regs", "32regs"],
        _ if features.contains(Features::LASX) => {
            &["8regs", "8regs_prefetch", "32regs", "32regs_prefetch", "lsx", "lasx"]
        }
        _ if features.contains(Features::LSX) => {
            &["8regs", "8regs_prefetch", "32regs", "32regs_prefetch", "lsx"]
        }
        _ if features.contains(Features::SHA3) => &["8regs", "32regs", "eor3"],
        _ if features.contains(Features::NEON) => &["8regs", "32regs", "neon"],
        _ if features.contains(Features::V) => &["8regs", "32regs", "rvv"],
        "riscv64" => &["8regs", "32regs"],
        _ if features.contains(Features::ALTIVEC) => {
            &["8regs", "8regs_prefetch", "32regs", "32regs_prefetch", "altivec"]
        }
        "s390x" => &[],
        _ => &["8regs", "8regs_prefetch", "32regs", "32regs_prefetch"],
    };
    assert_eq!(names, expected);
}

#[test]
fn too_little_scratch_is_an_error() {
    let error = registry().calibrate(|| 0, &mut [0; 20_479]).unwrap_err();
    assert_eq!(error, XorError::ScratchTooSmall { len: 20_479, needed: 20_480 });
    assert_eq!(error.to_string(), "calibration needs 20480 bytes of scratch, but got 20479");
}
