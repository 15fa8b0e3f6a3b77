//! What init finds. A template that it missed would otherwise only have its tests ignored.

use raid_xor::shim::HostFpu;
use raid_xor::{Cpu, raid6};

use crate::SIMD;

/// Whether this CPU can run the SIMD template of this name, by the standard library's detection.
#[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
fn can_run(name: &str) -> bool {
    let avx2 = is_x86_feature_detected!("avx") && is_x86_feature_detected!("avx2");
    let gfni = avx2 && is_x86_feature_detected!("gfni");
    match name {
        "ssse3" => is_x86_feature_detected!("ssse3"),
        "avx2" => avx2,
        "avx2-gfni" => gfni,
        _ => gfni && is_x86_feature_detected!("avx512f"),
    }
}

/// Elsewhere the one SIMD template needs just what XOR's does.
#[cfg(not(any(target_arch = "x86", target_arch = "x86_64")))]
fn can_run(_: &str) -> bool {
    use raid_xor::Features;
    raid_xor::arch_xor_init::<HostFpu>().features().intersects(Features::NEON | Features::V)
}

pub fn init_lists_every_template_and_chooses_the_best() {
    let simd = SIMD.iter().copied().filter(|name| can_run(name));
    let expected: Vec<_> = ["int"].into_iter().chain(simd).collect();
    // SAFETY: this is a user program.
    let unguarded = |cpu| unsafe { raid6::init_unguarded(cpu) };
    for init in [raid6::init::<HostFpu>, unguarded] {
        raid6::force(raid6::templates().next().unwrap());
        let report = init(Cpu::detect()).to_string();
        assert_eq!(raid6::templates().map(raid6::Template::name).collect::<Vec<_>>(), expected);

        let passes_over_zmm = report.contains("lowers its clock");
        let best = expected[expected.len() - 1 - usize::from(passes_over_zmm)];
        assert_eq!(raid6::active().name(), best, "{report}");
        assert!(report.ends_with(&format!("\nraid6: using {best}")), "{report}");

        let features = report.lines().next().unwrap();
        assert!(features.contains("SSSE3") || !expected.contains(&"ssse3"), "{report}");
        assert!(!features.contains("MMX"), "{report}");
    }
}
