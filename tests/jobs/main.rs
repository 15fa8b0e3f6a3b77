//! Every job of every template against the oracle, between guard pages. A template that this host
//! cannot run is reported as ignored.

#[path = "../common/mod.rs"]
mod common;
#[cfg(all(target_arch = "x86_64", target_pointer_width = "64"))]
mod high_registers;
#[cfg(target_arch = "x86_64")]
mod upper_halves;

use std::cell::RefCell;
use std::pin::Pin;

use common::oracle::Way;
use common::{Place, Stripe, built_in, every, noise, verify};
use libtest_mimic::{Arguments, Trial};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use raid_xor::shim::{HostFpu, SavingFpu};
use raid_xor::{FpuGuard, RegisterSet, XorBlockTemplate, XorError};

type Suite = fn(&XorBlockTemplate) -> Result<(), String>;

const HAS_ARM_TEMPLATES: bool = cfg!(all(target_arch = "arm", target_has_atomic = "64"));
const GENERIC: &[&str] = match HAS_ARM_TEMPLATES {
    true => &["arm4regs", "8regs", "8regs_prefetch", "32regs", "32regs_prefetch"],
    false => &["8regs", "8regs_prefetch", "32regs", "32regs_prefetch"],
};
const SIMD: &[&str] = match std::env::consts::ARCH.as_bytes() {
    b"x86_64" | b"aarch64" if cfg!(target_pointer_width = "32") => &[],
    b"x86_64" => &["sse", "prefetch64-sse", "avx", "avx512"],
    b"x86" => &["pII_mmx", "p5_mmx", "sse", "prefetch64-sse", "avx"],
    b"aarch64" => &["neon", "eor3"],
    b"arm" if HAS_ARM_TEMPLATES => &["neon"],
    b"loongarch64" => &["lsx", "lasx"],
    b"riscv64" => &["rvv"],
    b"powerpc64" if cfg!(feature = "altivec") => &["altivec"],
    b"s390x" => &["xc"],
    _ => &[],
};

const SUITES: [(&str, Suite); 9] = [
    ("every_short_length_at_every_offset", every_short_length_at_every_offset),
    ("every_source_count", every_source_count),
    ("around_every_cut", around_every_cut),
    ("several_megabytes", several_megabytes),
    ("random_shapes", random_shapes),
    ("random_shapes_through_iterators", random_shapes_through_iterators),
    ("check_finds_every_byte", check_finds_every_byte),
    ("equal_errors_do_not_cancel", equal_errors_do_not_cancel),
    ("rebuilds_md_members", rebuilds_md_members),
];

static DERIVED: XorBlockTemplate = XorBlockTemplate::new("derived", common::bytewise);

/// Lends only `NeonFew`, for which `neon` has a loop of its own.
#[derive(Default)]
struct FewRegisters;

// SAFETY: user space needs no guard.
unsafe impl FpuGuard for FewRegisters {
    fn supports(registers: RegisterSet) -> bool {
        registers == RegisterSet::NeonFew
    }

    unsafe fn begin(self: Pin<&mut Self>, _: RegisterSet) -> bool {
        true
    }

    unsafe fn end(self: Pin<&mut Self>, _: RegisterSet) {}
}

fn main() {
    let mut trials = Vec::new();
    let mut add = |guard: &str, names: &[&str], usable: Vec<&'static XorBlockTemplate>| {
        for name in names {
            let template = usable.iter().copied().find(|template| template.name() == *name);
            let trial = |title, suite: Suite, possible: bool| {
                let template = template.filter(|_| possible);
                let run = move || Ok(suite(template.ok_or("this CPU cannot run it")?)?);
                Trial::test(format!("{name}::{guard}::{title}"), run)
                    .with_ignored_flag(template.is_none())
            };
            trials.extend(SUITES.map(|(title, suite)| trial(title, suite, true)));
            #[cfg(target_arch = "x86_64")]
            trials.push(trial(
                "upper_halves_stay_clean",
                upper_halves::stay_clean,
                upper_halves::can_be_checked(),
            ));
        }
    };
    add("no_guard", GENERIC, built_in::<HostFpu>());
    add("no_guard", &["derived"], vec![&DERIVED]);
    add("host_fpu", SIMD, built_in::<HostFpu>());
    if cfg!(all(target_arch = "aarch64", target_pointer_width = "64")) {
        add("few_registers", &["neon"], built_in::<FewRegisters>());
    }
    add("saving_fpu", SIMD, built_in::<SavingFpu>());
    #[cfg(all(target_arch = "x86_64", target_pointer_width = "64"))]
    trials.push(
        Trial::test("avx512::saving_fpu::high_registers_survive_every_width", || {
            high_registers::survive_every_width();
            Ok(())
        })
        .with_ignored_flag(!high_registers::can_be_checked()),
    );
    trials.push(Trial::test("no_template_is_left_out", || {
        let names = |templates: Vec<_>| templates.into_iter().map(XorBlockTemplate::name);
        assert!(names(built_in::<SavingFpu>()).eq(names(built_in::<HostFpu>())));
        for template in built_in::<HostFpu>() {
            assert!([GENERIC, SIMD].concat().contains(&template.name()), "{template:?}");
        }
        Ok(())
    }));
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}

fn every_short_length_at_every_offset(template: &XorBlockTemplate) -> Result<(), String> {
    let mut stripe = Stripe::new(600, 3);
    for len in 0..=600 {
        for gap in (0..64).skip(len % every(13)).step_by(every(13)) {
            // Both ends meet a guard page at every length, as `gap` passes zero.
            let place = |index| match (len + gap) % 2 {
                0 => Place::Front(gap * (2 * index + 1) % 64),
                _ => Place::Back(gap),
            };
            stripe.verify(template, len, 1 + gap % 3, place)?;
        }
        stripe.verify(template, len, 2, |_| Place::Front(0))?;
        stripe.verify(template, len, 2, |_| Place::Back(0))?;
    }
    Ok(())
}

fn every_source_count(template: &XorBlockTemplate) -> Result<(), String> {
    let mut stripe = Stripe::new(4160, 400);
    for sources in (0..=24).chain((25..=64).chain([255, 256, 257, 400]).step_by(every(8))) {
        for len in [0, 1, 63, 64, 65, 191, 511, 512, 520, 1023, 1345, 4096, 4160] {
            stripe.verify(template, len, sources, |_| Place::Back(0))?;
        }
        stripe.verify(template, 2500, sources, |index| Place::Front(index % 64))?;
        stripe.way = Way::Iterators;
        for len in [0, 65, 520, 1345] {
            stripe.verify(template, len, sources, |_| Place::Back(0))?;
        }
        stripe.way = Way::Slices;
    }
    Ok(())
}

/// Pieces, sections and the scratch buffer are all cut near powers of two.
fn around_every_cut(template: &XorBlockTemplate) -> Result<(), String> {
    let mut stripe = Stripe::new((1 << 17) + 200, 15);
    for shift in 10..=17 {
        for (turn, extra) in [-65, -1, 0, 1, 63, 64, 65, 129]
            .into_iter()
            .enumerate()
            .skip(shift % every(3))
            .step_by(every(3))
        {
            let len = (1_usize << shift).wrapping_add_signed(extra);
            stripe.verify(template, len, [1, 15, 3][turn % 3], |_| Place::Back(0))?;
            stripe.verify(template, len, [15, 3, 1][turn % 3], |_| Place::Front(0))?;
        }
    }
    Ok(())
}

fn several_megabytes(template: &XorBlockTemplate) -> Result<(), String> {
    verify(template, (9 << 20) / every(4) + 77, 2)?;
    verify(template, (4 << 20) / every(4), 1)?;
    // From here on, `xor_parity` streams its output, with a loop of its own for each count.
    let mut stripe = Stripe::new((1 << 20) + 100, 9);
    for sources in (1..=9).step_by(every(8)) {
        stripe.verify(template, (1 << 20) + 11 * (sources - 1), sources, |_| Place::Back(0))?;
    }
    verify(template, (1 << 20) / every(3) + 8, 17)
}

fn random_shapes(template: &XorBlockTemplate) -> Result<(), String> {
    random_shapes_through(Way::Slices, 200, template)
}

fn random_shapes_through_iterators(template: &XorBlockTemplate) -> Result<(), String> {
    random_shapes_through(Way::Iterators, 100, template)
}

fn random_shapes_through(way: Way, cases: u32, template: &XorBlockTemplate) -> Result<(), String> {
    let stripe = RefCell::new(Stripe::new(20_000, 64));
    stripe.borrow_mut().way = way;
    let place =
        prop_oneof![(0..128_usize).prop_map(Place::Front), (0..128_usize).prop_map(Place::Back)];
    let len = prop_oneof![
        0..1200_usize,
        0..20_000_usize,
        (1..=32_usize).prop_map(|sectors| sectors * 512)
    ];
    let shapes = (len, prop::collection::vec(place, 2..=66));
    let config = Config {
        cases: cases / every(5) as u32,
        rng_seed: RngSeed::Fixed(5),
        failure_persistence: None,
        ..Config::default()
    };
    TestRunner::new(config)
        .run(&shapes, |(len, places)| {
            let outcome =
                stripe.borrow_mut().verify(template, len, places.len() - 2, |index| places[index]);
            outcome.map_err(TestCaseError::fail)
        })
        .map_err(|failure| failure.to_string())
}

fn check_finds_every_byte(template: &XorBlockTemplate) -> Result<(), String> {
    for (len, count) in [(777, 1), (1100, 2), (2300, 5), (2300, 14)] {
        let mut members: Vec<_> = (1..count).map(|seed| noise(len, seed as u32)).collect();
        members.push(
            (0..len).map(|at| members.iter().fold(0, |sum, member| sum ^ member[at])).collect(),
        );
        for offset in (0..len).step_by(every(7)) {
            members[offset % count][offset] ^= 1 << (offset % 8);
            let bufs: Vec<&[u8]> = members.iter().map(Vec::as_slice).collect();
            assert_eq!(template.xor_check(&bufs), Err(XorError::ParityMismatch { offset }));
            members[offset % count][offset] ^= 1 << (offset % 8);
        }
    }
    Ok(())
}

/// A loop that XORed its sums together, where it should OR them, would call these stripes clean.
fn equal_errors_do_not_cancel(template: &XorBlockTemplate) -> Result<(), String> {
    let zeros = vec![0; 2200];
    for (count, shift) in [1, 3, 8, 12, 14].into_iter().flat_map(|n| (0..=10).map(move |s| (n, s)))
    {
        for offset in [0, 40, 64, 130, 260, 400] {
            let mut spoiled = zeros.clone();
            (spoiled[offset], spoiled[offset + (1 << shift)]) = (1, 1);
            let mut bufs = vec![&zeros[..]; count];
            bufs[count / 2] = &spoiled;
            assert_eq!(template.xor_check(&bufs), Err(XorError::ParityMismatch { offset }));
        }
    }
    Ok(())
}

fn rebuilds_md_members(template: &XorBlockTemplate) -> Result<(), String> {
    for (set, count) in [("raid5-4x64k", 4), ("raid4-3x32k", 3)] {
        let path =
            |index| format!("{}/tests/data/{set}/member{index}.bin", env!("CARGO_MANIFEST_DIR"));
        let members: Vec<_> = (0..count).map(|index| std::fs::read(path(index)).unwrap()).collect();
        let all: Vec<&[u8]> = members.iter().map(Vec::as_slice).collect();
        assert_eq!(template.xor_check(&all), Ok(()));
        for lost in 0..count {
            let mut others = all.clone();
            let original = others.remove(lost);
            let mut rebuilt = vec![0xAA; original.len()];
            template.xor_parity(&mut rebuilt, &others).unwrap();
            assert!(rebuilt == original, "member {lost} of {set}");
        }
    }
    Ok(())
}
