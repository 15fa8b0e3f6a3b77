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
        /// x86: SSSE3, for RAID 6. Needs `SSE`.
        const SSSE3 = 1 << 10;
        /// x86: AVX2, for RAID 6. Needs `AVX`.
        const AVX2 = 1 << 11;
        /// x86: the Galois field instructions, for RAID 6. Needs `AVX`, as only those forms are used.
        const GFNI = 1 << 12;
    }
}

/// Each feature, its everyday name, and all that it builds on.
static FEATURES: &[(Features, &str, Features)] = &[
    (Features::MMX, "MMX", Features::empty()),
    (Features::SSE, "SSE", Features::empty()),
    (Features::SSSE3, "SSSE3", Features::SSE),
    (Features::AVX, "AVX", Features::SSE),
    (Features::GFNI, "GFNI", Features::SSE.union(Features::AVX)),
    (Features::AVX2, "AVX2", Features::SSE.union(Features::AVX)),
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
    /// Those that XOR's report speaks of.
    pub(crate) const FOR_XOR: Self =
        Self::all().difference(Self::SSSE3.union(Self::AVX2).union(Self::GFNI));

    /// Those that RAID 6's does.
    pub(crate) const FOR_RAID6: Self = Self::all().difference(Self::MMX.union(Self::SHA3));

    /// The feature that brings `registers`.
    pub(super) fn for_registers(registers: RegisterSet) -> Self {
        REGISTER_SETS.iter().find(|row| row.0 == registers).map_or(Self::all(), |row| row.1)
    }

    /// The feature that brings the registers in which this one works.
    pub(super) fn owner_of_registers(self) -> Self {
        match self {
            Self::SHA3 => Self::NEON,
            Self::SSSE3 => Self::SSE,
            Self::AVX2 | Self::GFNI => Self::AVX,
            _ => self,
        }
    }

    /// These features, and all that they build on.
    pub(super) fn with_foundations(self) -> Self {
        FEATURES.iter().filter(|row| self.contains(row.0)).fold(self, |all, row| all | row.2)
    }

    /// Every feature, one at a time, with the widest of an architecture last.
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
