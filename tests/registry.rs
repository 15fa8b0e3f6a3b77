//! Registering, finding and forcing templates.

mod common;

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;

use common::{Place, Stripe, built_in, bytewise, verify};
use raid_xor::shim::{HostFpu, SavingFpu};
use raid_xor::{Cpu, Features, Registry, XorBlockTemplate, XorError};

static FIRST: XorBlockTemplate = XorBlockTemplate::new("first", bytewise);
static SECOND: XorBlockTemplate = XorBlockTemplate::new("second", bytewise);

fn names(registry: &Registry) -> Vec<&'static str> {
    registry.templates().map(XorBlockTemplate::name).collect()
}

#[test]
fn a_new_registry_serves_with_scalar_code() {
    let registry = Registry::new();
    assert_eq!(registry.active().name(), "32regs");
    assert_eq!(names(&registry), ["8regs", "8regs_prefetch", "32regs", "32regs_prefetch"]);
    assert!(registry.find("avx").is_none());
}

#[test]
fn the_last_registered_serves_and_registering_twice_is_harmless() {
    let registry = Registry::new();
    for template in [&FIRST, &SECOND, &FIRST] {
        registry.register(template).unwrap();
    }
    assert_eq!(registry.active().name(), "second");
    assert_eq!(names(&registry)[4..], ["first", "second"]);
}

#[test]
fn a_template_takes_the_place_of_its_namesake() {
    static NAMESAKES: [XorBlockTemplate; 2] =
        [XorBlockTemplate::new("first", bytewise), XorBlockTemplate::new("8regs", bytewise)];
    let registry = Registry::new();
    registry.register(&FIRST).unwrap();
    for template in &NAMESAKES {
        registry.register(template).unwrap();
        assert!(std::ptr::eq(registry.find(template.name()).unwrap(), template));
        assert!(std::ptr::eq(registry.active(), template));
    }
    assert_eq!(names(&registry).len(), 5);
}

#[test]
fn a_full_registry_is_an_error_that_changes_nothing_and_init_still_fits() {
    let registry = Registry::new();
    for index in 0..Registry::CAPACITY {
        let template = XorBlockTemplate::new(index.to_string().leak(), bytewise);
        registry.register(Box::leak(Box::new(template))).unwrap();
    }
    assert_eq!(registry.register(&FIRST), Err(XorError::RegistryFull));
    assert_eq!(registry.active().name(), "15");
    assert_eq!(registry.register(registry.active()), Ok(()));

    registry.arch_init::<HostFpu>(Cpu::detect());
    assert_eq!(names(&registry).len(), built_in::<HostFpu>().len() + 16);
}

#[test]
fn a_force_overrides_candidates_and_earlier_forces() {
    let registry = Registry::new();
    registry.force(&SECOND);
    registry.force(&FIRST);
    registry.register(&SECOND).unwrap();
    assert_eq!(registry.active().name(), "first");
}

#[test]
fn after_unforce_a_registered_template_takes_over() {
    let registry = Registry::new();
    registry.force(&FIRST);
    registry.unforce();
    assert_eq!(registry.active().name(), "first");
    registry.register(&SECOND).unwrap();
    assert_eq!(registry.active().name(), "second");
}

#[test]
fn no_registration_or_calibration_undoes_a_racing_force() {
    static TWIN: XorBlockTemplate = XorBlockTemplate::new("second", bytewise);
    let registry = Registry::new();
    thread::scope(|scope| {
        let rival = scope.spawn(|| {
            for template in [&SECOND, &TWIN].repeat(10 / common::every(5)) {
                registry.register(template).unwrap();
                registry.calibrate(|| 0, &mut [0; raid_xor::CALIBRATION_SCRATCH]).unwrap();
            }
        });
        while !rival.is_finished() {
            registry.force(&FIRST);
            (0..20).for_each(|_| assert_eq!(registry.active().name(), "first"));
            registry.unforce();
        }
    });
}

#[test]
fn racing_inits_leave_one_of_their_choices_whole() {
    let cpus = [Cpu::detect(), Cpu::detect().without(Features::all())];
    let outcome = |registry: &Registry| (registry.active().name(), names(registry));
    let alone = cpus.map(|cpu| {
        let registry = Registry::new();
        registry.arch_init::<HostFpu>(cpu);
        outcome(&registry)
    });
    for _ in 0..300 / common::every(10) {
        let (registry, start) = (&Registry::new(), &std::sync::Barrier::new(2));
        thread::scope(|scope| {
            for cpu in cpus {
                scope.spawn(move || {
                    start.wait();
                    (0..50).for_each(|_| _ = registry.arch_init::<HostFpu>(cpu));
                });
            }
        });
        assert!(alone.contains(&outcome(registry)), "{:?}", outcome(registry));
    }
}

#[test]
fn init_starts_over_with_the_features_that_it_is_given() {
    let registry = Registry::new();
    registry.arch_init::<HostFpu>(Cpu::detect());
    registry.force(&FIRST);
    registry.arch_init::<HostFpu>(Cpu::detect().without(Features::all()));
    // `xc` and `arm4regs` need no feature, and init forces the first.
    let is_generic = |name: &&str| name.starts_with("8regs") || name.starts_with("32regs");
    let (generic, own): (Vec<_>, Vec<_>) = names(&registry).into_iter().partition(is_generic);
    assert_eq!(generic.len(), 4);
    assert!(matches!(own[..], [] | ["xc" | "arm4regs"]), "{own:?}");
    if cfg!(target_arch = "s390x") {
        assert_eq!(registry.active().name(), "xc");
        registry.unforce();
    } else {
        assert!(registry.active().name().starts_with("32regs"));
    }
    registry.register(&SECOND).unwrap();
    assert_eq!(registry.active().name(), "second");
}

#[test]
fn the_report_names_the_template_that_init_installed() {
    for removed in Features::all().iter().chain([Features::empty()]) {
        let registry = Registry::new();
        let report = registry.arch_init::<HostFpu>(Cpu::detect().without(removed));
        assert!(std::ptr::eq(report.chosen(), registry.active()));
        let report = report.to_string();
        let using = report.lines().last().unwrap().split(' ').nth(2);
        assert_eq!(using, Some(registry.active().name()), "{report}");
    }
}

#[test]
#[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
fn detection_agrees_with_the_standard_library() {
    let features = Cpu::detect().features();
    assert_eq!(features.contains(Features::SSE), is_x86_feature_detected!("sse"));
    assert_eq!(features.contains(Features::AVX), is_x86_feature_detected!("avx"));
    assert_eq!(features.contains(Features::AVX512F), is_x86_feature_detected!("avx512f"));
}

#[test]
fn an_assumed_cpu_has_the_features_given_and_their_templates() {
    let features = Cpu::detect().features();
    // SAFETY: they were just detected.
    let (all, none) = unsafe { (Cpu::assume(features), Cpu::assume(Features::empty())) };
    assert_eq!((all.features(), none.features()), (features, Features::empty()));
    let registry = Registry::new();
    registry.arch_init::<HostFpu>(all);
    assert_eq!(names(&registry).len(), built_in::<HostFpu>().len());
}

#[test]
fn jobs_stay_right_while_another_thread_forces_and_registers() {
    let (registry, done) = (Registry::new(), AtomicBool::new(false));
    let templates = built_in::<SavingFpu>();
    thread::scope(|scope| {
        scope.spawn(|| {
            for template in templates.iter().cycle().take_while(|_| !done.load(Relaxed)) {
                registry.force(template);
                registry.register(&FIRST).unwrap();
            }
        });
        let jobs = scope.spawn(|| {
            let mut stripe = Stripe::new(100_000, 5);
            let mut seen = std::collections::BTreeSet::new();
            while seen.len() < templates.len() {
                let template = registry.active();
                seen.insert(template.name());
                stripe.verify(template, 100_000, 5, |_| Place::Back(0)).unwrap();
            }
        });
        let outcome = jobs.join();
        done.store(true, Relaxed);
        outcome.unwrap();
    });
    verify(registry.active(), 4096, 3).unwrap();
}
