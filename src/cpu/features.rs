//! What is known about a CPU, as plain values.

use core::fmt;

use bitflags::bitflags;

use crate::fpu::{FpuGuard, RegisterSet};

bitflags! {
    /// The instruction sets that templates use. A value proves nothing: [`Cpu`](crate::Cpu) does.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Features: u32 {
        /// x86: MMX.
        const MMX = 1 << 0;
        /// x86: SSE, the first version.
        const SSE = 1 << 1;
        /// x86: AVX, the first version. Needs `SSE`.
        const AVX = 1 << 2;
        /// x86: AVX-512 Foundation. Needs `AVX`.
        const AVX512F = 1 << 3;
        /// AArch64: Advanced SIMD.
        const NEON = 1 << 4;
        /// AArch64: the SHA-3 extension, which has `eor3`. Needs `NEON`.
        const SHA3 = 1 << 5;
        /// RISC-V: the vector extension, version 1.0.
        const V = 1 << 6;
    }
}

/// Each feature, its everyday name, what it builds on, and the registers that it works in.
const TABLE: [(Features, &str, Features, RegisterSet); 7] = [
    (Features::MMX, "MMX", Features::empty(), RegisterSet::Mmx),
    (Features::SSE, "SSE", Features::empty(), RegisterSet::Xmm),
    (Features::AVX, "AVX", Features::SSE, RegisterSet::Ymm),
    (Features::AVX512F, "AVX-512", Features::SSE.union(Features::AVX), RegisterSet::Zmm),
    (Features::NEON, "NEON", Features::empty(), RegisterSet::Neon),
    (Features::SHA3, "SHA3", Features::NEON, RegisterSet::Neon),
    (Features::V, "V", Features::empty(), RegisterSet::Rvv),
];

impl Features {
    /// The feature that brings `registers`.
    pub(crate) fn for_registers(registers: RegisterSet) -> Self {
        TABLE.into_iter().find(|row| row.3 == registers).map_or(Self::all(), |row| row.0)
    }

    fn with_foundations(self) -> Self {
        TABLE.into_iter().filter(|row| self.contains(row.0)).fold(self, |all, row| all | row.2)
    }
}

/// Everyday names with spaces between, such as `SSE AVX AVX-512`, or `none`.
impl fmt::Display for Features {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut names = TABLE.into_iter().filter(|row| self.contains(row.0)).map(|row| row.1);
        f.write_str(names.next().unwrap_or("none"))?;
        names.try_for_each(|name| write!(f, " {name}"))
    }
}

/// Hardware, operating system state, the guard and policy, kept apart so that a report can say
/// which one stood in the way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Facts {
    /// What the CPU reports.
    pub(crate) present: Features,
    /// What XCR0 enables, or `None` on an x86 CPU where CR4.OSXSAVE is clear.
    pub(crate) enabled: Option<Features>,
    /// What the embedder has not removed.
    pub(crate) kept: Features,
    /// What the guard supports.
    pub(crate) guarded: Features,
    /// Linux's `PREFER_YMM`: ZMM code runs, but lowers the clock.
    pub(crate) prefers_ymm: bool,
}

/// Why a feature is not used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Obstacle {
    Absent,
    NoOsxsave,
    NotInXcr0,
    Removed,
    Unguarded,
    PrefersYmm,
}

impl Facts {
    /// A CPU on which nothing stands in the way of `present`.
    pub(crate) const fn of(present: Features) -> Self {
        let all = Features::all();
        Self { present, enabled: Some(all), kept: all, guarded: all, prefers_ymm: false }
    }

    /// Adds what `G` supports. It is asked only about registers that this CPU could use.
    pub(crate) fn under<G: FpuGuard>(mut self) -> Self {
        for (feature, _, _, registers) in TABLE {
            if self.can_run(feature) && !G::supports(registers) {
                self.guarded.remove(feature);
            }
        }
        self
    }

    /// What keeps `features` from running at all.
    fn why_unusable(self, features: Features) -> Option<Obstacle> {
        let needs = features.with_foundations();
        if !self.present.contains(needs) {
            Some(Obstacle::Absent)
        } else if self.enabled.is_none() && needs.contains(Features::AVX) {
            Some(Obstacle::NoOsxsave)
        } else if self.enabled.is_some_and(|enabled| !enabled.contains(needs)) {
            Some(Obstacle::NotInXcr0)
        } else if !self.kept.contains(needs) {
            Some(Obstacle::Removed)
        } else if !self.guarded.contains(needs) {
            Some(Obstacle::Unguarded)
        } else {
            None
        }
    }

    /// What keeps `features` from being chosen.
    pub(crate) fn obstacle(self, features: Features) -> Option<Obstacle> {
        let downclocks = self.prefers_ymm && features.contains(Features::AVX512F);
        self.why_unusable(features).or(downclocks.then_some(Obstacle::PrefersYmm))
    }

    pub(crate) fn can_run(self, features: Features) -> bool {
        self.why_unusable(features).is_none()
    }

    pub(crate) fn usable(self) -> Features {
        Features::all().iter().filter(|&feature| self.can_run(feature)).collect()
    }
}

impl Obstacle {
    pub(crate) fn explain(self, feature: Features, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let but = match self {
            Self::Absent => return write!(f, "CPU does not report {feature}"),
            Self::NoOsxsave => "CR4.OSXSAVE is clear",
            Self::NotInXcr0 => "XCR0 does not enable it",
            Self::Removed => "the caller removed it",
            Self::Unguarded => "the FPU guard cannot lend its registers",
            Self::PrefersYmm => "this model lowers its clock for ZMM code",
        };
        write!(f, "CPU has {feature} but {but}")
    }
}
