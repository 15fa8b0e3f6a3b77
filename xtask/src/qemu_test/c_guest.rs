//! The C kernel of tests/c: its cases, and how it is built.

use anyhow::Result;
use xshell::cmd;

use super::case::{Case, Guest, Program};
use super::cases::x86::{BOCHS_64, QEMU_32, QEMU_64};
use crate::arch;
use crate::setup::{shell, tool};

pub fn cases() -> [Case; 3] {
    [
        BOCHS_64.on("corei3_cnl", "avx512", ""),
        QEMU_64.on("max", "avx", ""),
        QEMU_32.on("max", "avx", ""),
    ]
    .map(|case| case.running("c-kernel", Program::C))
}

/// As a user would: `cargo xtask staticlib`, then gcc with no library of its own.
pub fn build(Guest { target, .. }: Guest) -> Result<Vec<u8>> {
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
