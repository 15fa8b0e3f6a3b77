//! Linux's `arch_xor_init` decisions, as tables and one pure function.

use crate::cpu::features::{Facts, Features};

/// One branch of a decision tree.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Branch {
    pub(super) needs: Features,
    /// In order of registration: the last serves until calibration.
    pub(super) candidates: &'static [&'static str],
    /// Linux trusts this choice, and skips calibration.
    pub(super) forced: bool,
}

/// The first branch that nothing stands in the way of is taken.
#[derive(Debug)]
pub(super) struct Tree {
    pub(super) simd: &'static [Branch],
    otherwise: Branch,
}

const fn force(needs: Features, only: &'static [&'static str; 1]) -> Branch {
    Branch { needs, candidates: only, forced: true }
}

const fn register(needs: Features, candidates: &'static [&'static str]) -> Branch {
    Branch { needs, candidates, forced: false }
}

const AVX512: Branch = force(Features::AVX512F, &["avx512"]);
const AVX: Branch = force(Features::AVX, &["avx"]);
const SSE: Branch = register(Features::SSE, &["sse", "prefetch64-sse"]);
const MMX: Branch = register(Features::MMX, &["pII_mmx", "p5_mmx"]);
const EOR3: Branch = register(Features::SHA3, &["8regs", "32regs", "eor3"]);
const NEON: Branch = register(Features::NEON, &["8regs", "32regs", "neon"]);
const RVV: Branch = register(Features::V, &["8regs", "32regs", "rvv"]);
const NO_PREFETCH: Branch = register(Features::empty(), &["8regs", "32regs"]);
const GENERIC: Branch =
    register(Features::empty(), &["8regs", "8regs_prefetch", "32regs", "32regs_prefetch"]);

// Unlike Linux, x86-64 does not assume SSE: a kernel may have left CR4.OSFXSR clear.
const X86_64: Tree = Tree { simd: &[AVX512, AVX, SSE], otherwise: GENERIC };
const X86: Tree = Tree { simd: &[AVX, SSE, MMX], otherwise: GENERIC };
const AARCH64: Tree = Tree { simd: &[EOR3, NEON], otherwise: NO_PREFETCH };
const RISCV64: Tree = Tree { simd: &[RVV], otherwise: NO_PREFETCH };
const PORTABLE: Tree = Tree { simd: &[], otherwise: GENERIC };

pub(super) const NATIVE: &Tree = if cfg!(target_arch = "x86_64") {
    &X86_64
} else if cfg!(target_arch = "x86") {
    &X86
} else if cfg!(target_arch = "aarch64") {
    &AARCH64
} else if cfg!(target_arch = "riscv64") {
    &RISCV64
} else {
    &PORTABLE
};

impl Tree {
    pub(super) fn choose(&self, facts: Facts) -> &Branch {
        let open = |branch: &&Branch| facts.obstacle(branch.needs).is_none();
        self.simd.iter().find(open).unwrap_or(&self.otherwise)
    }
}

#[cfg(test)]
mod tests;
