//! What User-Mode Linux can run here, by `std`'s word and not the crate's.

use super::module::Module;

/// Whether this CPU has all of the features.
macro_rules! has {
    ($($feature:tt),+) => {{
        #[cfg(target_arch = "x86_64")]
        let has_all = $(is_x86_feature_detected!($feature))&&+;
        #[cfg(not(target_arch = "x86_64"))]
        let has_all = false;
        has_all
    }};
}

/// Every x86-64 template of a module, worst first, and whether this CPU can run it.
pub fn templates(module: Module) -> Vec<(&'static str, bool)> {
    match module {
        Module::Xor => "8regs 8regs_prefetch 32regs 32regs_prefetch sse prefetch64-sse"
            .split(' ')
            .map(|name| (name, true))
            .chain([("avx", has!("avx")), ("avx512", has!("avx512f"))])
            .collect(),
        Module::Raid6 => vec![
            ("int", true),
            ("ssse3", has!("ssse3")),
            ("avx2", has!("avx2")),
            ("avx2-gfni", has!("avx2", "gfni")),
            ("avx512-gfni", has!("avx2", "avx512f", "gfni")),
        ],
    }
}

/// Those that it can run.
pub fn usable_templates(module: Module) -> Vec<&'static str> {
    templates(module)
        .into_iter()
        .filter_map(|(name, runs_here)| runs_here.then_some(name))
        .collect()
}

/// Those of which a module may choose one by itself.
pub fn best_templates(module: Module) -> Vec<&'static str> {
    let usable = usable_templates(module);
    // Some CPUs that have AVX-512 are better off without it, and the two SSE templates race.
    let has_rival =
        usable.last().is_some_and(|best| best.starts_with("avx512") || best.ends_with("-sse"));
    usable[usable.len() - 1 - usize::from(has_rival)..].to_vec()
}
