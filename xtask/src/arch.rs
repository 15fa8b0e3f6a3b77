//! The table of architectures: all that the commands know about each one.

use anyhow::{Context, Result};
use clap::ValueEnum;

use crate::setup::tool::Tool;

/// 32-bit x86 has no built-in soft-float target. This one also keeps frame pointers, which leave
/// the loops the fewest registers.
pub const X86: &str = "i586-none";
pub const X86_64: &str = "x86_64-unknown-none";
pub const UEFI: &str = "x86_64-unknown-uefi";
pub const AARCH64: &str = "aarch64-unknown-none-softfloat";
pub const AARCH64_HARD_FLOAT: &str = "aarch64-unknown-none";
pub const AARCH64_BE: &str = "aarch64_be-unknown-none-softfloat";
pub const RISCV64: &str = "riscv64imac-unknown-none-elf";
pub const RISCV64_HARD_FLOAT: &str = "riscv64gc-unknown-none-elf";
pub const THUMB: &str = "thumbv7em-none-eabi";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, ValueEnum)]
pub enum Arch {
    #[value(name = "x86_64")]
    X86_64,
    X86,
    Aarch64,
    Riscv64,
}

pub struct Row {
    /// The target that kernels use. One that rustc lacks is a JSON file in xtask/targets.
    pub bare: &'static str,
    /// Its other bare targets: hard-float, big-endian and the like.
    pub variants: &'static [&'static str],
    /// The library's Cargo feature that turns its templates on, if they need one.
    pub feature: Option<&'static str>,
    pub qemu_system: Tool,
    /// What llvm-objdump needs to decode all of its instructions.
    pub disassembler: &'static str,
}

const QEMU_X86: &str = "qemu-system-x86";

impl Arch {
    pub const fn row(self) -> Row {
        match self {
            Self::X86_64 => Row {
                bare: X86_64,
                variants: &[UEFI],
                feature: None,
                qemu_system: Tool::program("qemu-system-x86_64", QEMU_X86),
                disassembler: "--x86-asm-syntax=intel",
            },
            Self::X86 => Row {
                bare: X86,
                variants: &[],
                feature: None,
                qemu_system: Tool::program("qemu-system-i386", QEMU_X86),
                disassembler: "--x86-asm-syntax=intel",
            },
            Self::Aarch64 => Row {
                bare: AARCH64,
                variants: &[AARCH64_HARD_FLOAT, AARCH64_BE],
                feature: None,
                qemu_system: Tool::program("qemu-system-aarch64", "qemu-system-arm"),
                disassembler: "--mattr=+neon,+sha3,+sve",
            },
            Self::Riscv64 => Row {
                bare: RISCV64,
                variants: &[RISCV64_HARD_FLOAT],
                feature: None,
                qemu_system: Tool::program("qemu-system-riscv64", "qemu-system-misc"),
                disassembler: "--mattr=+m,+a,+c,+d,+v",
            },
        }
    }

    pub fn all() -> impl Iterator<Item = Self> {
        Self::value_variants().iter().copied()
    }

    /// The architecture whose row names `target`.
    pub fn of(target: &str) -> Result<Self> {
        Self::all()
            .find(|arch| arch.row().bare == target || arch.row().variants.contains(&target))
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
    fn an_unknown_target_is_not_taken_for_another() {
        assert_eq!(Arch::of(AARCH64_BE).unwrap(), Arch::Aarch64);
        assert!(Arch::of("riscv32imac-unknown-none-elf").is_err());
    }
}
