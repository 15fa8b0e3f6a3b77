//! Builds the programs in tests/boot.

use std::path::PathBuf;

use anyhow::Result;

use crate::setup::shell;
use crate::setup::target::{Profile, Target};

/// This mangling puts type parameters, and so templates, in symbol names.
const RUSTFLAGS: &[&str] =
    &["-Dwarnings", "-Crelocation-model=static", "-Csymbol-mangling-version=v0"];

/// Builds `program` for `target`, and returns its path. Paths in `link` start from tests/boot.
pub fn build(program: &str, target: &str, profile: Profile, link: &[&str]) -> Result<PathBuf> {
    let feature = crate::arch::feature_flag(target);
    let (sh, target) = (shell()?, Target::require(target)?);
    let target_dir = crate::setup::root().join("target/bare");
    target
        .cargo(&sh, "rustc", &target_dir, RUSTFLAGS)
        .args(["--manifest-path", "tests/boot/Cargo.toml", "--bin", program])
        .args(profile.flag())
        .args(feature)
        .arg("--")
        .args(link.iter().map(|argument| format!("-Clink-arg={argument}")))
        .run()?;
    Ok(target.output(&target_dir, profile.folder()).join(program))
}
