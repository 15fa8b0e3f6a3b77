//! Fills a registry for this CPU, and says why.

use core::fmt;

use super::offer::Choice;
use super::{Architecture, Native, Offers};
use crate::cpu::{Cpu, Facts, Features};
use crate::fpu::{FpuGuard, NoGuard};
use crate::registry::{MAX_BUILT_IN, Registry, Role};
use crate::template::XorBlockTemplate;

impl Cpu {
    /// Asks the CPU that this runs on, with only the instructions that it is known to allow.
    ///
    /// | Architecture | In a kernel | In user space |
    /// |---|---|---|
    /// | x86 | CPUID and XCR0 | the same |
    /// | AArch64 | the ID registers | `std`'s detection, or else the target's features |
    /// | RISC-V | nothing: use [`assume`](Self::assume) | Linux's `AT_HWCAP` with `std` |
    /// | 32-bit Arm | MVFR0 and MVFR1, once the FPU is on or given to the guard | Linux's `AT_HWCAP` with `std` |
    /// | LoongArch | CPUCFG | Linux's `AT_HWCAP` with `std`, or else the target's features |
    /// | PowerPC | the model in PVR; for POWER6 or an unknown one, use [`assume`](Self::assume) | Linux's `AT_HWCAP` with `std` |
    /// | s390x | nothing: `xc` runs on all | the same |
    ///
    /// Off x86, "a kernel" is a target whose `os` is `none` or `uefi`. So a user task that is built
    /// for one must use [`assume`](Self::assume) instead. Under Miri there are no features.
    pub fn detect() -> Self {
        let facts = if cfg!(miri) { Facts::of(Features::empty()) } else { Native::DETECT() };
        // SAFETY: these facts were read from this machine.
        unsafe { Self::from_facts(facts) }
    }

    /// Takes your word for the features, and asks the hardware nothing: for RISC-V, a user task, or
    /// a kernel that keeps its own table. Leave out AVX-512 where it lowers the clock.
    ///
    /// # Safety
    ///
    /// Every CPU that will run a job must have `features`, and must be able to run them inside
    /// any guard section that opens.
    pub unsafe fn assume(features: Features) -> Self {
        // Miri cannot run assembly.
        let features = if cfg!(miri) { Features::empty() } else { features };
        // SAFETY: these facts call nothing usable beyond `features`, which the caller vouches for.
        unsafe {
            Native::assume(features);
            Self::from_facts(Facts::of(features))
        }
    }
}

impl Registry {
    /// Chooses a template for `cpu`: see [`arch_xor_init`](crate::arch_xor_init).
    pub fn arch_init<G: FpuGuard>(&self, cpu: Cpu) -> InitReport {
        const { assert!(<Native as Offers<G>>::XOR.len() <= MAX_BUILT_IN) };
        let choice = Choice { table: <Native as Offers<G>>::XOR, facts: cpu.facts().under::<G>() };
        self.install(&|index| choice.row(index), choice.chosen());
        InitReport(choice)
    }

    /// Chooses a template that opens no guard: see
    /// [`arch_xor_init_unguarded`](crate::arch_xor_init_unguarded).
    ///
    /// # Safety
    ///
    /// Wherever a job runs, `cpu`'s features must be switched on, and vector registers must be the
    /// running code's own to change.
    // Otherwise the loops are compiled into this crate, and a user's jobs reach them through the GOT.
    #[inline]
    pub unsafe fn arch_init_unguarded(&self, cpu: Cpu) -> InitReport {
        self.arch_init::<NoGuard>(cpu)
    }
}

/// What [`arch_xor_init`](crate::arch_xor_init) chose, and why it chose nothing better. Print it:
///
/// ```text
/// xor: usable CPU features: SSE AVX
/// xor: not using avx512: CPU does not report AVX-512
/// xor: using avx
/// ```
#[derive(Clone, Copy, Debug)]
pub struct InitReport(pub(super) Choice);

impl InitReport {
    /// What the CPU has, the operating system has enabled and the guard supports, of the features
    /// that XOR uses.
    pub fn features(&self) -> Features {
        self.0.facts.usable() & Features::FOR_XOR
    }

    /// The template that init made active.
    pub fn chosen(&self) -> &'static XorBlockTemplate {
        self.0.best()
    }
}

impl fmt::Display for InitReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.explain("xor", Features::FOR_XOR, f)?;
        if cfg!(all(target_arch = "powerpc64", not(feature = "altivec"))) {
            f.write_str(
                "xor: not using altivec: build with the `altivec` feature, on Rust 1.95\n",
            )?;
        }
        let until = if self.0.chosen().role == Role::Forced { "" } else { " until calibration" };
        write!(f, "xor: using {}{until}", self.chosen().name())
    }
}
