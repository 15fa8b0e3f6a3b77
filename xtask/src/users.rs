//! Builds the programs in tests/users.

use std::path::PathBuf;

use anyhow::Result;

use crate::arch;
use crate::setup::target::Target;
use crate::setup::{capture, root, shell};

pub const MANIFEST: [&str; 3] = ["--locked", "--manifest-path", "tests/users/Cargo.toml"];

/// This mangling puts type parameters, and so templates, in symbol names.
const RUSTFLAGS: &[&str] =
    &["-Dwarnings", "-Crelocation-model=static", "-Csymbol-mangling-version=v0"];

/// How to build `bare`.
#[derive(Clone, Copy)]
pub enum Build {
    /// Plain `cargo build` if the level is 0, and otherwise `--release` at this level.
    OptLevel(&'static str),
    /// With LTO, beside assembler macros and symbols of the user's own.
    AssemblerNames,
}

/// Builds `bare`, and returns its path.
pub fn build_bare(target: &Target, build: Build) -> Result<PathBuf> {
    let sh = shell()?;
    let (opt_level, lto) = match build {
        Build::OptLevel(level) => (level, false),
        Build::AssemblerNames => ("3", true),
    };
    // With a folder each, they can be built at once, and stay built.
    let target_dir = root().join("target/users").join(if lto { "lto" } else { opt_level });
    let (profile, folder) =
        if opt_level == "0" { ("dev", "debug") } else { ("release", "release") };
    let uefi = target.name.ends_with("uefi");
    let cargo = (target.cargo(&sh, "rustc", &target_dir, RUSTFLAGS).args(MANIFEST))
        .args(["--bin", "bare", "--profile", profile])
        .args(arch::feature_flag(&target.name))
        .args(lto.then_some("--features=assembler-names"))
        // Relocations name the callee where a disassembler cannot.
        .args(["--", if uefi { "-Clink-arg=/debug:symtab" } else { "-Clink-arg=--emit-relocs" }])
        .env("CARGO_PROFILE_RELEASE_LTO", lto.to_string())
        .env("CARGO_PROFILE_RELEASE_OPT_LEVEL", opt_level);
    capture(cargo)?;
    Ok(target.output(&target_dir, folder).join(if uefi { "bare.efi" } else { "bare" }))
}
