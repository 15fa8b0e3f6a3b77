//! `cargo xtask staticlib`: the library and header for a C kernel, or for a user program.

mod archive;
mod compile;
mod flags;
mod platform;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

pub use self::platform::HOST;
use self::platform::Platform;
use crate::setup::{self, shell};

pub const ARCHIVE: &str = "libraid_xor.a";

#[derive(clap::Args)]
pub struct Args {
    /// For a kernel: x86_64-unknown-none, i586-none, aarch64-unknown-none-softfloat,
    /// riscv64gc-unknown-none-elf, another bare target, or the path of a target's JSON file. The
    /// default is for user programs on this machine.
    #[arg(long, default_value = HOST, hide_default_value = true)]
    target: String,
    /// The folder to write libraid_xor.a and raid_xor.h to.
    #[arg(long, value_name = "DIR", default_value = "target/c")]
    out: PathBuf,
    /// More flags for rustc, which override the defaults. Unlike RUSTFLAGS, they do not apply to
    /// this command's own build.
    #[arg(last = true)]
    rustflags: Vec<String>,
}

pub fn run(Args { target, out, rustflags }: Args) -> Result<()> {
    build_with_flags(&target, &rustflags, &std::path::absolute(&out)?)?;
    println!("wrote {ARCHIVE} and raid_xor.h to {}", out.display());
    Ok(())
}

/// Writes the library for `target`, which may be [`HOST`], to the folder `out`.
pub fn build(target: &str, out: &Path) -> Result<()> {
    build_with_flags(target, &[], out)
}

/// As [`build`], with more flags for rustc.
pub fn build_with_flags(target: &str, rustflags: &[String], out: &Path) -> Result<()> {
    let sh = shell()?;
    let platform = Platform::named(target)?;
    // Builds for one target write the same file, whatever their flags.
    let _alone = setup::lock("staticlib")?;
    let compiled = compile::archive(&platform, rustflags)?;
    let library = if platform.is_elf {
        archive::repack(&compiled, platform.is_hosted)?
    } else {
        sh.read_binary_file(&compiled)?
    };

    sh.create_dir(out).with_context(|| format!("cannot write to {}", out.display()))?;
    sh.write_file(out.join(ARCHIVE), library)?;
    sh.copy_file("src/c/raid_xor.h", out)?;
    // `out` may hold the user's own licence files.
    let licences = sh.create_dir(out.join("raid_xor-licenses"))?;
    for licence in ["LICENSE-APACHE", "LICENSE-MIT"] {
        sh.copy_file(licence, &licences)?;
    }
    if platform.is_hosted {
        let libraries = compile::system_libraries(&platform)?;
        let package = sh.read_file("src/c/raid_xor.pc.in")?.replace("@LIBRARIES@", &libraries);
        sh.write_file(out.join("raid_xor.pc"), package)?;
        sh.copy_file("src/c/isa-l/raid.h", sh.create_dir(out.join("isa-l"))?)?;
    }
    Ok(())
}
