use std::string::ToString;
use std::vec::Vec;

use super::*;
use crate::arch::InitReport;

const SSE_CPU: Features = Features::MMX.union(Features::SSE);
const AVX_CPU: Features = SSE_CPU.union(Features::AVX);
const AVX512_CPU: Features = AVX_CPU.union(Features::AVX512F);
const ALL_GENERIC: &[&str] = &["8regs", "8regs_prefetch", "32regs", "32regs_prefetch"];

#[test]
fn each_tree_matches_linux() {
    let table: [(&Tree, Features, &[&str], bool); 15] = [
        (&X86_64, AVX512_CPU, &["avx512"], true),
        (&X86_64, AVX_CPU, &["avx"], true),
        (&X86_64, SSE_CPU, &["sse", "prefetch64-sse"], false),
        (&X86_64, Features::MMX, ALL_GENERIC, false),
        (&X86, AVX512_CPU, &["avx"], true),
        (&X86, SSE_CPU, &["sse", "prefetch64-sse"], false),
        (&X86, Features::MMX, &["pII_mmx", "p5_mmx"], false),
        (&X86, Features::empty(), ALL_GENERIC, false),
        (&AARCH64, Features::NEON | Features::SHA3, &["8regs", "32regs", "eor3"], false),
        (&AARCH64, Features::NEON, &["8regs", "32regs", "neon"], false),
        (&AARCH64, Features::SHA3, &["8regs", "32regs"], false),
        (&RISCV64, Features::V, &["8regs", "32regs", "rvv"], false),
        (&RISCV64, Features::empty(), &["8regs", "32regs"], false),
        (&PORTABLE, Features::empty(), ALL_GENERIC, false),
        (&PORTABLE, Features::all(), ALL_GENERIC, false),
    ];
    for (tree, present, candidates, forced) in table {
        let branch = tree.choose(Facts::of(present));
        assert_eq!((branch.candidates, branch.forced), (candidates, forced), "{present}");
    }
}

#[test]
fn prefer_ymm_passes_over_avx512_but_leaves_it_usable() {
    let facts = Facts { prefers_ymm: true, ..Facts::of(AVX512_CPU) };
    assert_eq!(X86_64.choose(facts).candidates, ["avx"]);
    assert!(facts.can_run(Features::AVX512F));
}

#[test]
fn over_every_mix_the_choice_is_the_best_that_all_four_facts_allow() {
    let sets: Vec<_> = (0..16).map(Features::from_bits_truncate).collect();
    for mix in 0..16 * 17 * 16 * 16 {
        let (present, kept, guarded) = (sets[mix % 16], sets[mix / 16 % 16], sets[mix / 256 % 16]);
        let enabled = sets.get(mix / 4096).copied();
        let facts = Facts { present, enabled, kept, guarded, prefers_ymm: false };
        let allowed = present & enabled.unwrap_or(SSE_CPU) & kept & guarded;

        let best = if allowed.contains(AVX512_CPU - Features::MMX) {
            Features::AVX512F
        } else if allowed.contains(AVX_CPU - Features::MMX) {
            Features::AVX
        } else {
            allowed & Features::SSE
        };
        assert_eq!(X86_64.choose(facts).needs, best, "{facts:?}");
        assert!(allowed.contains(X86.choose(facts).needs), "{facts:?}");
        assert!(allowed.contains(facts.usable()), "{facts:?}");
    }
}

#[test]
fn the_report_says_why_a_better_template_was_passed_over() {
    let cpu = Facts::of(AVX512_CPU);
    let report = |facts| InitReport { tree: &X86_64, facts }.to_string();

    assert_eq!(report(cpu), "xor: usable CPU features: MMX SSE AVX AVX-512\nxor: using avx512");
    assert_eq!(
        report(Facts { enabled: None, ..cpu }),
        "xor: usable CPU features: MMX SSE\n\
         xor: not using avx512: CPU has AVX-512 but CR4.OSXSAVE is clear\n\
         xor: not using avx: CPU has AVX but CR4.OSXSAVE is clear\n\
         xor: using prefetch64-sse until calibration"
    );
    assert!(report(Facts::of(Features::empty())).starts_with("xor: usable CPU features: none\n"));
    for (facts, reason) in [
        (Facts::of(AVX_CPU), "CPU does not report AVX-512"),
        (Facts { enabled: Some(AVX_CPU), ..cpu }, "CPU has AVX-512 but XCR0 does not enable it"),
        (Facts { kept: AVX_CPU, ..cpu }, "CPU has AVX-512 but the caller removed it"),
        (
            Facts { guarded: AVX_CPU, ..cpu },
            "CPU has AVX-512 but the FPU guard cannot lend its registers",
        ),
        (
            Facts { prefers_ymm: true, ..cpu },
            "CPU has AVX-512 but this model lowers its clock for ZMM code",
        ),
    ] {
        let ending = std::format!("xor: not using avx512: {reason}\nxor: using avx");
        assert!(report(facts).ends_with(&ending), "{}", report(facts));
    }
}
