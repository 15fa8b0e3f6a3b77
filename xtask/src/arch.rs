//! The table of architectures: all that the commands know about each one.

pub mod code;

use anyhow::{Context, Result};
use clap::ValueEnum;

use crate::setup::loongarch;
use crate::setup::tool::Tool;

/// 32-bit x86 has no built-in soft-float target. This one also keeps frame pointers, which leave
/// the loops the fewest registers.
pub const X86: &str = "i586-none";
pub const X86_64: &str = "x86_64-unknown-none";
pub const UEFI: &str = "x86_64-unknown-uefi";
pub const AARCH64: &str = "aarch64-unknown-none-softfloat";
pub const AARCH64_HARD_FLOAT: &str = "aarch64-unknown-none";
pub const AARCH64_BE: &str = "aarch64_be-unknown-none-softfloat";
pub const ARM: &str = "armv7a-none-eabi";
pub const THUMB_HARD_FLOAT: &str = "thumbv7a-none-eabihf";
pub const ARMV6: &str = "armv6-none-eabi";
pub const LOONGARCH64: &str = "loongarch64-unknown-none-softfloat";
pub const LOONGARCH64_HARD_FLOAT: &str = "loongarch64-unknown-none";
pub const RISCV64: &str = "riscv64imac-unknown-none-elf";
pub const RISCV64_HARD_FLOAT: &str = "riscv64gc-unknown-none-elf";
pub const S390X: &str = "s390x-unknown-none-softfloat";
/// rustc has no bare target for PowerPC. Both of these are soft-float, and use the ELFv2 ABI.
pub const POWERPC64: &str = "powerpc64le-none";
pub const POWERPC64_BE: &str = "powerpc64-none";

/// Bare targets that get integer code only. The first has no compare-and-swap.
pub const INTEGER_ONLY: [&str; 3] =
    ["thumbv6m-none-eabi", "thumbv7em-none-eabi", "riscv32imac-unknown-none-elf"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, ValueEnum)]
pub enum Arch {
    #[value(name = "x86_64")]
    X86_64,
    X86,
    Aarch64,
    Arm,
    Loongarch64,
    Riscv64,
    CortexM,
    S390x,
    Powerpc64,
}

pub struct Row {
    /// The target that kernels use. One that rustc lacks is a JSON file in xtask/targets.
    pub bare: &'static str,
    /// Its other bare targets: hard-float, big-endian and the like.
    pub variants: &'static [&'static str],
    /// The library's Cargo feature that turns its templates on, if they need one.
    pub feature: Option<&'static str>,
    pub qemu_system: Tool,
    /// What `inspect` needs, if the architecture has templates of its own.
    pub code: Option<&'static code::Code>,
    /// A target that Rust 1.85 has built in, and whose `core` it can build.
    pub oldest: &'static str,
    /// Where the host suite runs under qemu-user.
    pub hosted: &'static [Hosted],
}

/// A Linux target, and what runs its programs here.
pub struct Hosted {
    pub target: &'static str,
    /// It links, and brings the C library.
    pub gcc: Tool,
    pub qemu_user: Tool,
    /// Each CPU model, and the XOR templates that the suite must be seen to test on it.
    pub cpus: &'static [(&'static str, &'static [&'static str])],
    /// The same for RAID 6, on each of them. QEMU's GFNI is not to be counted on.
    pub raid6: &'static [&'static str],
}

const fn qemu_user(program: &'static str) -> Tool {
    Tool::program(program, "qemu-user")
}

/// A target with no SIMD templates, which is also 32-bit and big-endian.
pub const NO_SIMD: Hosted = Hosted {
    target: "powerpc-unknown-linux-gnu",
    gcc: Tool::with_libc("powerpc-linux-gnu-gcc", "gcc-powerpc-linux-gnu libc6-dev-powerpc-cross"),
    qemu_user: qemu_user("qemu-ppc"),
    cpus: &[("750", &["32regs"])],
    raid6: &["int"],
};

const QEMU_X86: &str = "qemu-system-x86";

const X86_64_ROW: Row = Row {
    bare: X86_64,
    variants: &[UEFI],
    feature: None,
    qemu_system: Tool::program("qemu-system-x86_64", QEMU_X86),
    code: Some(&code::X86_64),
    oldest: X86_64,
    hosted: &[],
};

const X86_ROW: Row = Row {
    bare: X86,
    variants: &[],
    feature: None,
    qemu_system: Tool::program("qemu-system-i386", QEMU_X86),
    code: Some(&code::X86),
    oldest: "i686-unknown-uefi",
    hosted: &[Hosted {
        target: "i686-unknown-linux-gnu",
        gcc: Tool::with_libc("i686-linux-gnu-gcc", "gcc-i686-linux-gnu libc6-dev-i386-cross"),
        qemu_user: qemu_user("qemu-i386"),
        cpus: &[("max", &["pII_mmx", "p5_mmx", "sse", "prefetch64-sse", "avx"])],
        raid6: &["int", "ssse3", "avx2"],
    }],
};

const AARCH64_ROW: Row = Row {
    bare: AARCH64,
    variants: &[AARCH64_HARD_FLOAT, AARCH64_BE],
    feature: None,
    qemu_system: Tool::program("qemu-system-aarch64", "qemu-system-arm"),
    code: Some(&code::AARCH64),
    oldest: AARCH64,
    hosted: &[Hosted {
        target: "aarch64-unknown-linux-gnu",
        gcc: Tool::with_libc(
            "aarch64-linux-gnu-gcc",
            "gcc-aarch64-linux-gnu libc6-dev-arm64-cross",
        ),
        qemu_user: qemu_user("qemu-aarch64"),
        cpus: &[
            ("cortex-a53", &["neon"]),
            ("max,sve-default-vector-length=32", &["neon", "eor3"]),
            ("max,sve-default-vector-length=256", &["neon", "eor3"]),
        ],
        raid6: &["int", "neon"],
    }],
};

const ARM_ROW: Row = Row {
    bare: ARM,
    variants: &[THUMB_HARD_FLOAT, ARMV6],
    feature: None,
    qemu_system: Tool::program("qemu-system-arm", "qemu-system-arm"),
    code: Some(&code::ARM),
    // ARMv6, for which the assembler accepts least. Rust for Linux builds for it.
    oldest: "arm-unknown-linux-gnueabi",
    hosted: &[Hosted {
        target: "armv7-unknown-linux-gnueabihf",
        gcc: Tool::with_libc(
            "arm-linux-gnueabihf-gcc",
            "gcc-arm-linux-gnueabihf libc6-dev-armhf-cross",
        ),
        qemu_user: qemu_user("qemu-arm"),
        cpus: &[("cortex-a9", &["arm4regs", "neon"])],
        raid6: &["int"],
    }],
};

const LOONGARCH64_ROW: Row = Row {
    bare: LOONGARCH64,
    variants: &[LOONGARCH64_HARD_FLOAT],
    feature: None,
    qemu_system: loongarch::QEMU_SYSTEM,
    code: Some(&code::LOONGARCH64),
    oldest: LOONGARCH64,
    hosted: &[Hosted {
        target: "loongarch64-unknown-linux-gnu",
        gcc: loongarch::LINKER,
        qemu_user: loongarch::QEMU_USER,
        cpus: &[("la464", &["lsx", "lasx"])],
        raid6: &["int"],
    }],
};

const RISCV64_ROW: Row = Row {
    bare: RISCV64,
    variants: &[RISCV64_HARD_FLOAT],
    feature: None,
    qemu_system: Tool::program("qemu-system-riscv64", "qemu-system-misc"),
    code: Some(&code::RISCV64),
    oldest: RISCV64,
    hosted: &[Hosted {
        target: "riscv64gc-unknown-linux-gnu",
        gcc: Tool::with_libc(
            "riscv64-linux-gnu-gcc",
            "gcc-riscv64-linux-gnu libc6-dev-riscv64-cross",
        ),
        qemu_user: qemu_user("qemu-riscv64"),
        cpus: &[
            ("rv64,v=true,vlen=128,vext_spec=v1.0", &["rvv"]),
            ("rv64,v=true,vlen=1024,vext_spec=v1.0", &["rvv"]),
        ],
        raid6: &["int", "rvv"],
    }],
};

const CORTEX_M_ROW: Row = Row {
    bare: INTEGER_ONLY[0],
    variants: &[],
    feature: None,
    qemu_system: Tool::program("qemu-system-arm", "qemu-system-arm"),
    code: None,
    oldest: INTEGER_ONLY[0],
    hosted: &[],
};

const S390X_ROW: Row = Row {
    bare: S390X,
    variants: &[],
    feature: None,
    qemu_system: Tool::program("qemu-system-s390x", "qemu-system-misc"),
    code: Some(&code::S390X),
    oldest: "s390x-unknown-linux-gnu",
    hosted: &[Hosted {
        target: "s390x-unknown-linux-gnu",
        gcc: Tool::with_libc("s390x-linux-gnu-gcc", "gcc-s390x-linux-gnu libc6-dev-s390x-cross"),
        qemu_user: qemu_user("qemu-s390x"),
        cpus: &[("max", &["xc"])],
        raid6: &["int"],
    }],
};

const POWERPC64_ROW: Row = Row {
    bare: POWERPC64,
    variants: &[POWERPC64_BE],
    feature: Some("altivec"),
    qemu_system: Tool::program("qemu-system-ppc64", "qemu-system-ppc"),
    code: Some(&code::POWERPC64),
    oldest: "powerpc64le-unknown-linux-gnu",
    hosted: &[
        Hosted {
            target: "powerpc64le-unknown-linux-gnu",
            gcc: Tool::with_libc(
                "powerpc64le-linux-gnu-gcc",
                "gcc-powerpc64le-linux-gnu libc6-dev-ppc64el-cross",
            ),
            qemu_user: qemu_user("qemu-ppc64le"),
            cpus: &[("power8", &["altivec"])],
            raid6: &["int"],
        },
        Hosted {
            target: "powerpc64-unknown-linux-gnu",
            gcc: Tool::with_libc(
                "powerpc64-linux-gnu-gcc",
                "gcc-powerpc64-linux-gnu libc6-dev-ppc64-cross",
            ),
            qemu_user: qemu_user("qemu-ppc64"),
            // Not the 970, which has no VSX: qemu-user's `dcbz` for it breaks glibc's `memset`.
            cpus: &[("power7", &["altivec"])],
            raid6: &["int"],
        },
    ],
};

impl Arch {
    pub const fn row(self) -> &'static Row {
        match self {
            Self::X86_64 => &X86_64_ROW,
            Self::X86 => &X86_ROW,
            Self::Aarch64 => &AARCH64_ROW,
            Self::Arm => &ARM_ROW,
            Self::Loongarch64 => &LOONGARCH64_ROW,
            Self::Riscv64 => &RISCV64_ROW,
            Self::CortexM => &CORTEX_M_ROW,
            Self::S390x => &S390X_ROW,
            Self::Powerpc64 => &POWERPC64_ROW,
        }
    }

    pub fn all() -> impl Iterator<Item = Self> {
        Self::value_variants().iter().copied()
    }

    /// The architecture whose row names `target`.
    pub fn of(target: &str) -> Result<Self> {
        let names_it = |row: &Row| {
            [row.bare, row.oldest].contains(&target)
                || row.variants.contains(&target)
                || row.hosted.iter().any(|hosted| hosted.target == target)
        };
        Self::all()
            .find(|arch| names_it(arch.row()))
            .with_context(|| format!("{target} is not in the table in xtask/src/arch.rs"))
    }

    /// As `--arch` takes it.
    pub fn name(self) -> String {
        self.to_possible_value().unwrap_or_default().get_name().to_owned()
    }
}

/// Cargo's flag that turns on the templates for `target`, in a package that uses the library.
pub fn feature_flag(target: &str) -> Option<String> {
    Some(format!("--features=raid-xor/{}", Arch::of(target).ok()?.row().feature?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn docs_rs_shows_every_architecture() {
        let manifest = include_str!("../../Cargo.toml");
        for hosted in Arch::all().filter_map(|arch| arch.row().hosted.first()) {
            assert!(manifest.contains(hosted.target), "add {} to docs.rs's", hosted.target);
        }
    }

    #[test]
    fn an_unknown_target_is_not_taken_for_another() {
        assert_eq!(Arch::of(AARCH64_BE).unwrap(), Arch::Aarch64);
        assert!(Arch::of("riscv32imac-unknown-none-elf").is_err());
    }
}
