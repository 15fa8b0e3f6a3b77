//! Which instructions can run, and why the others cannot.
//! It uses `fpu`, and knows no template.

#[forbid(unsafe_code)]
mod facts;
#[forbid(unsafe_code)]
mod features;

pub(crate) use facts::Facts;
pub use features::Features;

use crate::fpu::{FpuGuard, RegisterSet};

/// Proof that this machine can run some [`Features`]. Safe code can only detect it, or weaken it.
///
/// ```
/// # #[cfg(feature = "std")] {
/// use raid_xor::{Cpu, Features, arch_xor_init_with, shim::HostFpu, xor_find};
///
/// arch_xor_init_with::<HostFpu>(Cpu::detect().without(Features::AVX512F));
/// assert!(xor_find("avx512").is_none());
/// # }
/// ```
// Invariant: this machine can run whatever the facts call usable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cpu(Facts);

impl Cpu {
    /// # Safety
    ///
    /// This machine must be able to run whatever `facts` call usable.
    pub(crate) const unsafe fn from_facts(facts: Facts) -> Self {
        Self(facts)
    }

    pub(crate) const fn facts(self) -> Facts {
        self.0
    }

    /// The same CPU without `features`, and so without any that build on them.
    #[must_use]
    pub fn without(self, features: Features) -> Self {
        Self(Facts { kept: self.0.kept - features, ..self.0 })
    }

    /// What the CPU has and the operating system has enabled, less what was removed.
    pub fn features(self) -> Features {
        self.0.usable()
    }

    /// Whether a loop that needs `features`, and changes `registers`, can run under `G`.
    pub(crate) fn can_run_under<G: FpuGuard>(
        self,
        features: Features,
        registers: Option<RegisterSet>,
    ) -> bool {
        self.0.under::<G>().can_run(features, registers)
    }
}
