//! Builds the guests' images.

use anyhow::{Context, Result};
use xshell::cmd;

use super::cases::{Case, Guest};
use crate::arch;
use crate::boot_package;
use crate::setup::target::Profile;
use crate::setup::{shell, tool};

pub fn build(guest: Guest) -> Result<Vec<u8>> {
    match guest {
        Guest::Rust(target, profile) => build_rust(target, profile),
        Guest::C(target) => build_c(target),
    }
}

fn build_rust(name: &str, profile: Profile) -> Result<Vec<u8>> {
    let layout: &[&str] = match name {
        arch::X86_64 | arch::X86 => &["-Trom.ld"],
        arch::RISCV64 => &["--defsym=BASE=0x80200000", "-Tflat.ld"],
        _ => &["--defsym=BASE=0x40080000", "-Tflat.ld"],
    };
    let link = [&["--oformat=binary"], layout].concat();
    Ok(std::fs::read(boot_package::build("guest", name, profile, &link)?)?)
}

/// As a user would: `cargo xtask staticlib`, then gcc with no library of its own.
fn build_c(target: &str) -> Result<Vec<u8>> {
    tool::require(&[tool::GCC])?;
    let sh = shell()?;
    let out = sh.create_temp_dir()?;
    let out = out.path();
    crate::staticlib::build(target, out)?;
    let mode = match target {
        arch::X86 => ["-m32", "-march=pentium", "-Wa,--defsym,LONG_MODE=0"],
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
