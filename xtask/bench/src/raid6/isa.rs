//! The instruction sets that peers have versions for.

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Isa {
    Int,
    Ssse3,
    Avx2,
    Avx2Gfni,
    Avx512,
    Avx512Gfni,
}

impl Isa {
    /// Those that a template meets when it is forced: the ones of its width that its CPUs have.
    pub fn like(template: &str) -> Vec<Self> {
        match template {
            "int" => vec![Self::Int],
            "ssse3" => vec![Self::Ssse3],
            "avx2" => vec![Self::Avx2],
            "avx2-gfni" => vec![Self::Avx2, Self::Avx2Gfni],
            _ => unreachable!("no cell forces {template}"),
        }
    }

    /// Those that init's choice meets: all from AVX2 up that this CPU has, or else SSSE3.
    pub fn best_here() -> Vec<Self> {
        let (avx2, gfni) = (is_x86_feature_detected!("avx2"), is_x86_feature_detected!("gfni"));
        let avx512 = is_x86_feature_detected!("avx512bw")
            && is_x86_feature_detected!("avx512dq")
            && is_x86_feature_detected!("avx512vl");
        let all = [
            (Self::Ssse3, !avx2 && is_x86_feature_detected!("sse4.1")),
            (Self::Avx2, avx2),
            (Self::Avx2Gfni, avx2 && gfni),
            (Self::Avx512, avx512),
            (Self::Avx512Gfni, avx512 && gfni),
        ];
        all.into_iter().filter_map(|(isa, is_here)| is_here.then_some(isa)).collect()
    }
}
