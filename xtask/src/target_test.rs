//! `cargo xtask target-test`: unusual builds, each of which must be right or fail clearly.

use anyhow::{Context, Result, ensure};
use xshell::cmd;

use crate::arch::{self, Arch};
use crate::report;
use crate::setup::target::Target;
use crate::setup::toolchain::Toolchain;
use crate::setup::{capture, llvm, require_x86_64_linux, root, shell};
use crate::users::{self, Build};

pub fn run() -> Result<()> {
    let title = |target: &str, what: &str| format!("{target:34} {what}");
    report::case(&title(X32, "gives right parity"), x32_is_right());
    report::case(&title(SIXTEEN_BITS, "gives one error:"), sixteen_bits_give_one_error());
    report::case(&title(ARMV6_LINUX, "builds as Thumb-1"), builds_as_thumb_1());
    for name in arch::INTEGER_ONLY {
        report::case(&title(name, "builds and links"), links(name));
    }
    for name in Arch::all().map(|arch| arch.row().bare) {
        report::case(&title(name, "builds with LTO, beside a kernel's macros"), no_clash(name));
    }
    let oldest = Toolchain::oldest();
    for name in Arch::all().map(|arch| arch.row().oldest) {
        let title = title(name, "builds with Rust 1.85");
        match &oldest {
            Ok(oldest) => report::case(&title, builds_with(oldest, name)),
            Err(error) => report::stopped(&title, error),
        }
    }
    Ok(())
}

const X32: &str = "x86_64-unknown-linux-gnux32";
const ARMV6_LINUX: &str = "arm-unknown-linux-gnueabi";
const SIXTEEN_BITS: &str = "msp430-none-elf";

fn x32_is_right() -> Result<String> {
    require_x86_64_linux("running x32 code")?;
    let objcopy = llvm::require("llvm-objcopy")?;
    let (sh, toolchain) = (shell()?, Toolchain::pinned()?);
    let target_dir = root().join("target/users/x32");
    let rustflags = "-Cpanic=abort -Crelocation-model=static -Clinker=rust-lld -Clink-arg=-Tx32.ld";
    let cargo = (toolchain.cargo(&sh).arg("build").args(users::MANIFEST))
        .args(["--release", "--bin", "x32", "--target", X32, "--target-dir"])
        .arg(&target_dir)
        .env("RUSTFLAGS", rustflags);
    capture(toolchain.build_std(cargo, "core,compiler_builtins")?)?;

    let (elf32, elf64) = (target_dir.join(X32).join("release/x32"), target_dir.join("as-64-bit"));
    capture(cmd!(sh, "{objcopy} --output-target elf64-x86-64 {elf32} {elf64}"))?;
    capture(sh.cmd(elf64))
}

fn sixteen_bits_give_one_error() -> Result<String> {
    let sh = shell()?;
    let check = Target::require(SIXTEEN_BITS)?
        .cargo(&sh, "check", &root().join("target/lint"), &[])
        .args(["--locked", "--package", "raid-xor", "--message-format", "short"]);
    let log = String::from_utf8(check.ignore_status().output()?.stderr)?;
    // Cargo's own closing line starts with "error", where these start with a file's name.
    let mut errors = log.lines().filter_map(|line| line.split_once(": error")).map(|it| it.1);
    let first = errors.next().with_context(|| format!("there is none:\n{log}"))?;
    ensure!(first.contains("bit") && errors.next().is_none(), "there are others:\n{log}");
    Ok(first.trim_start_matches([':', ' ']).to_owned())
}

/// Thumb-1 has few instructions and registers, but such a target still gets Arm's templates.
fn builds_as_thumb_1() -> Result<String> {
    assemble(&Target::require(ARMV6_LINUX)?, "thumb", "-Ctarget-feature=+thumb-mode")
}

fn links(name: &str) -> Result<String> {
    let target = Target::require(name)?;
    for opt_level in ["0", "3"] {
        users::build_bare(&target, Build::OptLevel(opt_level))?;
    }
    Ok(String::new())
}

fn no_clash(name: &str) -> Result<String> {
    users::build_bare(&Target::require(name)?, Build::AssemblerNames)?;
    Ok(String::new())
}

fn builds_with(toolchain: &Toolchain, name: &str) -> Result<String> {
    assemble(&Target::require_for(toolchain.clone(), name)?, "oldest", "-Dwarnings")
}

/// Compiles and assembles every template, but does not link: not every target has a linker here.
fn assemble(target: &Target, folder: &str, rustflag: &str) -> Result<String> {
    let (sh, target_dir) = (shell()?, root().join("target/users").join(folder));
    let cargo =
        target.cargo(&sh, "build", &target_dir, &[rustflag, "-Cpanic=abort", "-Clinker=true"]);
    capture(cargo.args(users::MANIFEST).args(["--bin", "bare"]))
}
