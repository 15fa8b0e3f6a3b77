//! The instruction sets, and how they relate.

use core::fmt;

use bitflags::bitflags;

use crate::fpu::RegisterSet;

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
        /// AArch64 and 32-bit Arm: Advanced SIMD.
        const NEON = 1 << 4;
        /// AArch64: the SHA-3 extension, which has `eor3`. Needs `NEON`.
        const SHA3 = 1 << 5;
        /// RISC-V: the vector extension, version 1.0.
        const V = 1 << 6;
        /// LoongArch: 128-bit vectors, on a CPU that allows misaligned access.
        const LSX = 1 << 7;
        /// LoongArch: 256-bit vectors. Needs `LSX`.
        const LASX = 1 << 8;
        /// 64-bit PowerPC: AltiVec, also called VMX. Its template needs the `altivec` feature.
        const ALTIVEC = 1 << 9;
    }
}

/// Each feature, its everyday name, and all that it builds on.
static FEATURES: &[(Features, &str, Features)] = &[
    (Features::MMX, "MMX", Features::empty()),
    (Features::SSE, "SSE", Features::empty()),
    (Features::AVX, "AVX", Features::SSE),
    (Features::AVX512F, "AVX-512", Features::SSE.union(Features::AVX)),
    (Features::NEON, "NEON", Features::empty()),
    (Features::SHA3, "SHA3", Features::NEON),
    (Features::V, "V", Features::empty()),
    (Features::LSX, "LSX", Features::empty()),
    (Features::LASX, "LASX", Features::LSX),
    (Features::ALTIVEC, "AltiVec", Features::empty()),
];

/// Each register set, and the feature that brings it. A feature comes after those it builds on.
pub(super) static REGISTER_SETS: &[(RegisterSet, Features)] = &[
    (RegisterSet::Mmx, Features::MMX),
    (RegisterSet::Xmm, Features::SSE),
    (RegisterSet::Ymm, Features::AVX),
    (RegisterSet::Zmm, Features::AVX512F),
    (RegisterSet::NeonFew, Features::NEON),
    (RegisterSet::Neon, Features::NEON),
    (RegisterSet::RvvFew, Features::V),
    (RegisterSet::Rvv, Features::V),
    (RegisterSet::Lsx, Features::LSX),
    (RegisterSet::Lasx, Features::LASX),
    (RegisterSet::Altivec, Features::ALTIVEC),
];

impl Features {
    /// The feature that brings `registers`.
    pub(super) fn for_registers(registers: RegisterSet) -> Self {
        REGISTER_SETS.iter().find(|row| row.0 == registers).map_or(Self::all(), |row| row.1)
    }

    /// The features that bring the registers in which these work.
    pub(super) fn owners_of_registers(self) -> Self {
        // SHA3 alone has no registers of its own.
        if self.contains(Self::SHA3) { (self - Self::SHA3) | Self::NEON } else { self }
    }

    /// These features, and all that they build on.
    pub(super) fn with_foundations(self) -> Self {
        FEATURES.iter().filter(|row| self.contains(row.0)).fold(self, |all, row| all | row.2)
    }

    /// Every feature, one at a time.
    pub(super) fn each() -> impl Iterator<Item = Self> {
        FEATURES.iter().map(|row| row.0)
    }
}

/// Everyday names with spaces between, such as `SSE AVX AVX-512`, or `none`.
impl fmt::Display for Features {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut names = FEATURES.iter().filter(|row| self.contains(row.0)).map(|row| row.1);
        f.write_str(names.next().unwrap_or("none"))?;
        names.try_for_each(|name| write!(f, " {name}"))
    }
}
