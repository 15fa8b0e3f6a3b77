//! Builds the programs in tests/boot.

use std::path::PathBuf;

use anyhow::Result;

use crate::setup::shell;
use crate::setup::target::Target;

/// This mangling puts type parameters, and so templates, in symbol names.
const RUSTFLAGS: &[&str] =
    &["-Dwarnings", "-Crelocation-model=static", "-Csymbol-mangling-version=v0"];

pub struct Build<'a> {
    pub program: &'a str,
    pub target: &'a str,
    /// A Cargo profile of tests/boot.
    pub profile: &'a str,
    pub features: &'a str,
    /// The linker's arguments. Paths start from tests/boot.
    pub link: &'a [&'a str],
}

impl Build<'_> {
    /// Returns the program's path.
    pub fn run(self) -> Result<PathBuf> {
        let Self { program, profile, features, link, .. } = self;
        let (sh, target) = (shell()?, Target::require(self.target)?);
        let target_dir = crate::setup::root().join("target/bare");
        target
            .cargo(&sh, "rustc", &target_dir, RUSTFLAGS)
            .args(["--manifest-path", "tests/boot/Cargo.toml", "--bin", program])
            .args(["--profile", profile, "--features", features])
            .args(crate::arch::feature_flag(self.target))
            .arg("--")
            .args(link.iter().map(|argument| format!("-Clink-arg={argument}")))
            .run()?;
        let folder = if profile == "dev" { "debug" } else { profile };
        Ok(target.output(&target_dir, folder).join(program))
    }
}
