//! Builds the guests' images.

use anyhow::{Context, Result};
use xshell::cmd;

use super::cases::{Case, Guest};
use crate::setup::target::{self, Profile, Target};
use crate::setup::{apt, shell};

pub fn build(guest: Guest) -> Result<Vec<u8>> {
    match guest {
        Guest::Rust(target, profile) => build_rust(target, profile),
        Guest::C(target) => build_c(target),
    }
}

fn build_rust(name: &str, profile: Profile) -> Result<Vec<u8>> {
    let (sh, target) = (shell()?, Target::require(name)?);
    // Cargo runs rustc in the guest's folder.
    let link: &[&str] = match name {
        target::X86_64 | target::X86 => &["-Trom.ld"],
        target::RISCV64 => &["--defsym=BASE=0x80200000", "-Tflat.ld"],
        _ => &["--defsym=BASE=0x40080000", "-Tflat.ld"],
    };
    let target_dir = crate::root().join("target/bare");
    target
        .cargo(&sh, "rustc", &target_dir, crate::inspect::RUSTFLAGS)
        .args(["--manifest-path", "tests/boot/Cargo.toml", "--bin", "guest"])
        .args(profile.flag())
        .args(["--", "-Clink-arg=--oformat=binary"])
        .args(link.iter().map(|argument| format!("-Clink-arg={argument}")))
        .run()?;
    Ok(sh.read_binary_file(target.output(&target_dir, profile.folder()).join("guest"))?)
}

/// As a user would: `cargo xtask staticlib`, then gcc with no library of its own.
fn build_c(target: &str) -> Result<Vec<u8>> {
    apt::require(&[apt::GCC])?;
    let sh = shell()?;
    let out = sh.create_temp_dir()?;
    let out = out.path();
    crate::staticlib::build(target, out)?;
    let mode = match target {
        target::X86 => ["-m32", "-march=pentium", "-Wa,--defsym,LONG_MODE=0"],
        _ => ["-m64", "-mno-red-zone", "-Wa,--defsym,LONG_MODE=1"],
    };
    let flags = "-std=c11 -O2 -Wall -Wextra -Werror -ffreestanding -mgeneral-regs-only -fno-pie \
        -fno-stack-protector -nostdlib -static -Wa,--defsym,VECTORS=0,--noexecstack \
        -Wl,--build-id=none,--no-warn-rwx-segments,-Ttests/boot/rom.ld"
        .split_whitespace();
    cmd!(sh, "gcc {flags...} {mode...} -I{out} tests/boot/src/x86/boot.s tests/c/kernel.c -L{out} -lraid_xor -o {out}/elf")
        .quiet()
        .run()?;
    cmd!(sh, "llvm-objcopy -O binary {out}/elf {out}/rom").quiet().run()?;
    Ok(sh.read_binary_file(out.join("rom"))?)
}

/// `image` with the case written over the marker in its command line.
pub fn with_command_line(
    image: &[u8],
    Case { setup, choose, usable, .. }: &Case,
) -> Result<Vec<u8>> {
    const MARKER: &[u8] = b"<command line>  ";
    let line = format!("setup={setup} choose={choose} usable={usable} ");
    let start = image.windows(MARKER.len()).position(|bytes| bytes == MARKER);
    let mut image = image.to_vec();
    image[start.context("the guest has no command line")?..][..line.len()]
        .copy_from_slice(line.as_bytes());
    Ok(image)
}
