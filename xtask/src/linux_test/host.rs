//! What User-Mode Linux can run here, by `std`'s word and not the crate's.

/// Every x86-64 template, and whether this CPU can run it.
pub fn templates() -> Vec<(&'static str, bool)> {
    let everywhere = "8regs 8regs_prefetch 32regs 32regs_prefetch sse prefetch64-sse".split(' ');
    let (avx, avx512) = avx_and_avx512();
    everywhere.map(|name| (name, true)).chain([("avx", avx), ("avx512", avx512)]).collect()
}

pub fn avx_and_avx512() -> (bool, bool) {
    #[cfg(target_arch = "x86_64")]
    return (is_x86_feature_detected!("avx"), is_x86_feature_detected!("avx512f"));
    #[cfg(not(target_arch = "x86_64"))]
    (false, false)
}
