//! The table, over every mix of facts. No template runs here.

use std::string::String;
use std::vec::Vec;

use super::Native;
use crate::arch::Offers;
use crate::arch::offer::Choice;
use crate::cpu::{Facts, Features};
use crate::fpu::{NoGuard, RegisterSet};
use crate::registry::Role;

const IS_64_BIT: bool = cfg!(target_arch = "x86_64");
const SSE_CPU: Features = Features::MMX.union(Features::SSE);
const AVX_CPU: Features = SSE_CPU.union(Features::AVX);
const AVX512_CPU: Features = AVX_CPU.union(Features::AVX512F);

fn choice(facts: Facts) -> Choice {
    Choice { table: <Native as Offers<NoGuard>>::XOR, facts }
}

/// `facts`, under a guard that lends the registers of `features`.
fn lending(facts: Facts, features: Features) -> Facts {
    let supports = |registers| match registers {
        RegisterSet::Mmx => features.contains(Features::MMX),
        RegisterSet::Xmm => features.contains(Features::SSE),
        RegisterSet::Ymm => features.contains(Features::AVX),
        _ => features.contains(Features::AVX512F),
    };
    facts.under_guard(supports, |_| "the guard says no")
}

fn names(facts: Facts, wanted: impl Fn(Role) -> bool) -> String {
    let rows = (0..16).filter_map(|index| choice(facts).row(index));
    rows.filter(|it| wanted(it.role)).map(|it| it.template.name()).collect::<Vec<_>>().join(" ")
}

#[test]
#[cfg_attr(miri, ignore = "too slow there")]
fn over_every_mix_the_choice_is_linuxs_best_that_all_the_facts_allow() {
    let sets: Vec<_> = (0..16).map(Features::from_bits_truncate).collect();
    for mix in 0..16 * 16 * 16 * 17 * 2 {
        let (present, kept, lent) = (sets[mix % 16], sets[mix / 16 % 16], sets[mix / 256 % 16]);
        let (enabled, prefers_ymm) = (sets.get(mix / 4096 % 17).copied(), mix / 4096 / 17 == 1);
        let facts = lending(Facts { enabled, kept, prefers_ymm, ..Facts::of(present) }, lent);
        let allowed = present & enabled.unwrap_or(SSE_CPU) & kept;
        // The guard need lend only the registers of the newest feature.
        let has = |features: Features| {
            let newest = Features::from_bits_retain(1 << features.bits().ilog2());
            allowed.contains(features - Features::MMX) && lent.contains(newest)
        };

        let (candidates, role) = if IS_64_BIT && has(AVX512_CPU) && !prefers_ymm {
            ("avx512", Role::Forced)
        } else if has(AVX_CPU) {
            ("avx", Role::Forced)
        } else if has(SSE_CPU) {
            ("sse prefetch64-sse", Role::Plain)
        } else if !IS_64_BIT && (allowed & lent).contains(Features::MMX) {
            ("pII_mmx p5_mmx", Role::Plain)
        } else {
            ("8regs 8regs_prefetch 32regs 32regs_prefetch", Role::Plain)
        };
        let chosen = choice(facts).chosen();
        assert_eq!(names(facts, |role| role == Role::Candidate), candidates, "{facts:?}");
        assert_eq!(Some(chosen.template.name()), candidates.split(' ').next_back(), "{facts:?}");
        assert_eq!(chosen.role, role, "{facts:?}");
        assert!((allowed & lent).contains(facts.usable()), "{facts:?}");
        // A CPU that prefers YMM can still run `avx512`.
        assert_eq!(names(facts, |_| true).contains("avx512"), IS_64_BIT && has(AVX512_CPU));
    }
}

#[test]
fn a_guard_gets_just_the_sets_that_it_names() {
    let listed = names(lending(Facts::of(AVX512_CPU), Features::AVX), |_| true);
    assert_eq!(listed, "8regs 8regs_prefetch 32regs 32regs_prefetch avx");
}

#[test]
#[cfg(target_arch = "x86_64")]
fn the_report_says_why_a_better_template_was_passed_over() {
    let cpu = Facts::of(AVX512_CPU);
    let report = |facts| std::format!("{}", crate::arch::InitReport(choice(facts)));

    assert_eq!(report(cpu), "xor: usable CPU features: MMX SSE AVX AVX-512\nxor: using avx512");
    assert_eq!(
        report(lending(Facts { enabled: None, ..cpu }, Features::empty())),
        "xor: usable CPU features: none\n\
         xor: not using avx512: CPU has AVX-512 but the guard says no\n\
         xor: not using avx: CPU has AVX but the guard says no\n\
         xor: not using prefetch64-sse: CPU has SSE but the guard says no\n\
         xor: using 32regs_prefetch until calibration"
    );
    assert!(report(Facts::of(Features::empty())).starts_with("xor: usable CPU features: none\n"));
    for (facts, reason) in [
        (Facts::of(AVX_CPU), "CPU does not report AVX-512"),
        (
            Facts { unknown: Features::AVX512F, ..Facts::of(AVX_CPU) },
            "cannot detect AVX-512 from here; if every CPU has it, say so with Cpu::assume",
        ),
        (
            Facts { enabled: Some(AVX_CPU), ..cpu },
            "CPU has AVX-512 but XCR0 does not enable it; if the kernel switches those registers, \
             call KernelFpu::enable_for_all_code",
        ),
        (
            Facts { unknown: Features::AVX512F, unit_is_off: true, ..Facts::of(AVX_CPU) },
            "cannot detect AVX-512 while the FPU is off; call KernelFpu::enable_this_cpu first",
        ),
        (Facts { kept: AVX_CPU, ..cpu }, "CPU has AVX-512 but the caller removed it"),
        (lending(cpu, AVX_CPU), "CPU has AVX-512 but the guard says no"),
        (
            Facts { prefers_ymm: true, ..cpu },
            "CPU has AVX-512 but this model lowers its clock for ZMM code",
        ),
    ] {
        let ending = std::format!("xor: not using avx512: {reason}\nxor: using avx");
        assert!(report(facts).ends_with(&ending), "{}", report(facts));
    }
}

#[test]
fn raid6_takes_the_best_template_that_all_the_facts_allow() {
    let report = |facts| {
        let choice = Choice { table: <Native as Offers<NoGuard>>::RAID6, facts };
        std::format!("{}", crate::raid6::Report(choice))
    };
    let all = AVX512_CPU | Features::SSSE3 | Features::AVX2 | Features::GFNI;
    let (cpu, without) = (Facts::of(all), |missing| Facts::of(all - missing));
    for (facts, ending) in [
        (cpu, if IS_64_BIT { "using avx512-gfni" } else { "using avx2-gfni" }),
        (Facts { prefers_ymm: true, ..cpu }, "using avx2-gfni"),
        (Facts { enabled: Some(all - Features::AVX512F), ..cpu }, "using avx2-gfni"),
        (without(Features::GFNI), "CPU does not report GFNI\nraid6: using avx2"),
        (without(Features::AVX2), "CPU does not report AVX2\nraid6: using ssse3"),
        (Facts { enabled: None, ..cpu }, "using ssse3"),
        (Facts { kept: all - Features::AVX, ..cpu }, "the caller removed it\nraid6: using ssse3"),
        (lending(cpu, Features::SSE), "CPU has AVX2 but the guard says no\nraid6: using ssse3"),
        (Facts { kept: all - Features::SSE, ..cpu }, "using int"),
        // What a kernel could assume for XOR implies nothing newer.
        (Facts::of(AVX512_CPU), "CPU does not report SSSE3\nraid6: using int"),
    ] {
        assert!(report(facts).ends_with(ending), "{}", report(facts));
    }
}
