//! Fills a registry for this CPU, and says why.

use core::fmt;

use super::native;
use super::select::{Branch, NATIVE, Tree};
use crate::cpu::Cpu;
use crate::cpu::features::{Facts, Features};
use crate::fpu::FpuGuard;
use crate::registry::{Entry, MAX_BUILT_IN, Registry, Role};
use crate::template::generic::GENERIC;

impl Cpu {
    /// Asks the CPU that this runs on, with only the instructions that it is known to allow.
    ///
    /// | Architecture | In a kernel | In user space |
    /// |---|---|---|
    /// | x86 | CPUID and XCR0 | the same |
    /// | AArch64 | the ID registers | `std`'s detection, or else the target's features |
    /// | RISC-V | nothing: use [`assume`](Self::assume) | Linux's `AT_HWCAP` with `std` |
    ///
    /// Off x86, "a kernel" is a target whose `os` is `none` or `uefi`. Every CPU of the machine is
    /// taken to have the same instructions. Whether each has them switched on is the guard's
    /// business.
    pub fn detect() -> Self {
        // SAFETY: these facts were read from this machine.
        unsafe { Self::from_facts(native::detect()) }
    }

    /// Takes your word for the features: for RISC-V, or a kernel that keeps its own table.
    ///
    /// # Safety
    ///
    /// Every CPU that will run a job must have `features`, and must be able to run them inside
    /// any guard section that opens. On RISC-V, [`KernelFpu`](crate::KernelFpu) also needs S-mode.
    pub unsafe fn assume(features: Features) -> Self {
        let facts = Facts { prefers_ymm: native::detect().prefers_ymm, ..Facts::of(features) };
        // SAFETY: these facts call nothing usable beyond `features`, which the caller vouches for.
        unsafe { Self::from_facts(facts) }
    }
}

impl Registry {
    /// Chooses a template for `cpu`: see [`arch_xor_init`](crate::arch_xor_init).
    pub fn arch_init<G: FpuGuard>(&self, cpu: Cpu) -> InitReport {
        let simd = native::simd_templates::<G>(cpu);
        const { assert!(GENERIC.len() + native::SIMD_TEMPLATES <= MAX_BUILT_IN) };
        let report = InitReport { tree: NATIVE, facts: cpu.facts().under::<G>() };
        let Branch { candidates, forced, .. } = report.branch();
        let entries = GENERIC.into_iter().chain(simd.into_iter().flatten()).map(|template| {
            let candidate = candidates.contains(&template.name());
            Entry { template, role: if candidate { Role::Candidate } else { Role::Listed } }
        });
        self.install(entries, *forced);
        report
    }
}

/// What [`arch_xor_init`](crate::arch_xor_init) chose, and why it chose nothing better. Print it:
///
/// ```text
/// xor: usable CPU features: SSE AVX
/// xor: not using avx512: CPU has AVX-512 but XCR0 does not enable it
/// xor: using avx
/// ```
#[derive(Clone, Copy, Debug)]
pub struct InitReport {
    pub(super) tree: &'static Tree,
    pub(super) facts: Facts,
}

impl InitReport {
    /// What the CPU has, the operating system has enabled and the guard supports.
    pub fn features(&self) -> Features {
        self.facts.usable()
    }

    fn branch(&self) -> &'static Branch {
        self.tree.choose(self.facts)
    }
}

impl fmt::Display for InitReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = |branch: &Branch| branch.candidates.last().copied().unwrap_or_default();
        writeln!(f, "xor: usable CPU features: {}", self.features())?;
        for branch in self.tree.simd {
            let Some(obstacle) = self.facts.obstacle(branch.needs) else { break };
            write!(f, "xor: not using {}: ", name(branch))?;
            obstacle.explain(branch.needs, f)?;
            writeln!(f)?;
        }
        let chosen = self.branch();
        write!(
            f,
            "xor: using {}{}",
            name(chosen),
            if chosen.forced { "" } else { " until calibration" }
        )
    }
}
