//! The proof that instructions can run.

pub(crate) mod features;

use crate::cpu::features::{Facts, Features};
use crate::fpu::FpuGuard;
use crate::job::run::{Guarded, SimdKernel};
use crate::template::XorBlockTemplate;
use crate::template::built_in::BuiltIn;

/// Proof that this machine can run some [`Features`]. Safe code can only detect it, or weaken it.
///
/// ```
/// use raid_xor::{Cpu, Features, arch_xor_init_with, shim::HostFpu, xor_find};
///
/// arch_xor_init_with::<HostFpu>(Cpu::detect().without(Features::AVX512F));
/// assert!(xor_find("avx512").is_none());
/// ```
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

    pub(crate) fn can_run_under<G: FpuGuard>(self, features: Features) -> bool {
        self.0.under::<G>().can_run(features)
    }

    /// The template for a built-in kernel, if this CPU and `G` can run it.
    #[allow(dead_code, clippy::allow_attributes, reason = "some architectures have no SIMD kernel")]
    pub(crate) fn template<K: SimdKernel<Shared: SimdKernel>, G: FpuGuard>(
        self,
    ) -> Option<&'static XorBlockTemplate> {
        let template = const {
            // SAFETY: the template is handed out only if the test below passes.
            &unsafe {
                XorBlockTemplate::fused(
                    K::NAME,
                    BuiltIn::of::<Guarded<K, G>, Guarded<K::Shared, G>>(),
                )
            }
        };
        self.can_run_under::<G>(K::NEEDS | Features::for_registers(K::REGISTERS))
            .then_some(template)
    }
}
