//! What rustc says about the target that a library is for.

use std::ffi::OsString;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use xshell::cmd;

use crate::setup::shell;
use crate::setup::target::specification;

/// Stands for this machine's own target.
pub const HOST: &str = "host-tuple";

pub struct Platform {
    /// The target's name, which is also its folder among Cargo's output.
    pub name: String,
    /// What `--target` takes: the name, or the path of a JSON file.
    pub argument: OsString,
    /// Rust's `target_arch`.
    pub arch: String,
    /// Whether it is for user programs.
    pub is_hosted: bool,
    pub is_elf: bool,
}

impl Platform {
    /// `target` is [`HOST`], a target's name, or the path of a JSON file.
    pub fn named(target: &str) -> Result<Self> {
        let sh = shell()?;
        let file = specification(target)?;
        let name = match file.as_deref().and_then(Path::file_stem) {
            Some(stem) => stem.to_string_lossy().into_owned(),
            None if target == HOST => cmd!(sh, "rustc --print host-tuple").read()?,
            None => target.to_owned(),
        };
        let is_built_in = file.is_none();
        let argument = file.map_or_else(|| name.clone().into(), OsString::from);

        let printed =
            cmd!(sh, "rustc -Zunstable-options --print target-spec-json --target {argument}")
                .env("RUSTC_BOOTSTRAP", "1")
                .ignore_status()
                .output()?;
        let complaint = String::from_utf8_lossy(&printed.stderr);
        let complaint = complaint.lines().next().unwrap_or_default();
        ensure!(printed.status.success(), "{}", complaint.trim_start_matches("error: "));
        let spec: serde_json::Value = serde_json::from_slice(&printed.stdout)?;

        // A kernel's own JSON file may name any operating system, but rustup has no `std` for it.
        let is_hosted = is_built_in && !spec["target-family"].is_null();
        let is_elf = spec["binary-format"].as_str().is_none_or(|format| format == "elf");
        ensure!(
            is_elf || is_hosted,
            "a kernel's library must be ELF, and {name} is not: use a `-none` target, as gnu-efi does"
        );
        let arch = spec["arch"].as_str().context("the target names no architecture")?.to_owned();
        Ok(Self { name, argument, arch, is_hosted, is_elf })
    }
}
