//! The Rust toolchains: the pinned one, the oldest that the crate supports, and one with Miri.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use xshell::{Cmd, Shell};

use super::{capture, conda, lock, shell};
use crate::report::Skip;

#[derive(Clone)]
pub struct Toolchain {
    sysroot: PathBuf,
    /// Such as `1.95.0`.
    pub version: String,
    /// What rustup calls it, if it is rustup's.
    name: Option<String>,
}

impl Toolchain {
    /// The one that runs xtask, which rust-toolchain.toml names.
    pub fn pinned() -> Result<Self> {
        let sysroot = capture(shell()?.cmd("rustc").args(["--print", "sysroot"]))?;
        Self::at(sysroot.trim_end().into(), std::env::var("RUSTUP_TOOLCHAIN").ok().as_deref())
    }

    /// Cargo.toml's `rust-version`: from rustup, or else conda-forge.
    pub fn oldest() -> Result<Self> {
        const VERSION: &str = "1.85.0";
        Self::from_rustup(VERSION).or_else(|error| {
            eprintln!("note: trying conda-forge, as {error:#}");
            Self::at(conda(&format!("rust={VERSION}"))?, None)
        })
    }

    /// Only rustup has Miri. A nightly that is there already is not updated.
    pub fn with_miri() -> Result<Self> {
        let nightly = Self::from_rustup("nightly").and_then(|nightly| {
            nightly.add(&nightly.program("cargo-miri"), ["component", "add", "miri"])?;
            nightly.source()?;
            Ok(nightly)
        });
        nightly.map_err(|error| Skip::Missing(format!("cannot get Miri: {error:#}")).into())
    }

    fn from_rustup(name: &str) -> Result<Self> {
        let _alone = lock("rustup")?;
        let find = || rustup(&["run", name, "rustc", "--print", "sysroot"]);
        let sysroot = find().or_else(|_| {
            rustup(&["toolchain", "install", "--no-self-update", "--profile", "minimal", name])?;
            find()
        })?;
        Self::at(sysroot.trim_end().into(), Some(name))
    }

    fn at(sysroot: PathBuf, name: Option<&str>) -> Result<Self> {
        let banner = shell()?.cmd(sysroot.join("bin/rustc")).arg("--version").read()?;
        let version = banner.split(' ').nth(1).unwrap_or_default().to_owned();
        Ok(Self { sysroot, version, name: name.map(str::to_owned) })
    }

    /// Has rustup add something to this toolchain, unless its `path` exists. It cannot offline, nor
    /// add a tier 3 target.
    pub fn add(&self, path: &Path, arguments: [&str; 3]) -> Result<()> {
        // rustup cannot do two things at once, and `path` appears before it has finished.
        let _alone = lock("rustup")?;
        if path.exists() {
            return Ok(());
        }
        let Some(name) = &self.name else { bail!("Rust {} is not rustup's", self.version) };
        rustup(&[&arguments[..], &["--toolchain", name]].concat()).map(drop)
    }

    /// The standard library's source: the toolchain's, or else conda-forge's copy.
    pub fn source(&self) -> Result<PathBuf> {
        const LIBRARY: &str = "lib/rustlib/src/rust/library";
        let own = self.sysroot.join(LIBRARY);
        if let Err(error) = self.add(&own, ["component", "add", "rust-src"]) {
            eprintln!("note: trying conda-forge, as {error:#}");
            return Ok(conda(&format!("rust-src={}", self.version))?.join(LIBRARY));
        }
        Ok(own)
    }

    /// The path of one of its programs, such as `rustc`.
    pub fn program(&self, name: &str) -> PathBuf {
        self.sysroot.join("bin").join(name).with_extension(std::env::consts::EXE_EXTENSION)
    }

    /// The folder of its linker, and of LLVM's tools if it has them.
    pub fn host_tools(&self) -> Result<PathBuf> {
        let libraries = capture(shell()?.cmd(self.program("rustc")).arg("--print=target-libdir"))?;
        Ok(PathBuf::from(libraries.trim_end()).with_file_name("bin"))
    }

    /// Its own linker, which knows every architecture.
    pub fn linker(&self) -> Result<PathBuf> {
        Ok(self.host_tools()?.join("rust-lld"))
    }

    /// Its `cargo`, which uses it outside the checkout too.
    pub fn cargo<'a>(&self, sh: &'a Shell) -> Cmd<'a> {
        sh.cmd(self.program("cargo"))
            .env("RUSTC", self.program("rustc"))
            .env("RUSTDOC", self.program("rustdoc"))
            .envs(self.name.iter().map(|name| ("RUSTUP_TOOLCHAIN", name)))
            .quiet()
    }

    /// Makes `cargo` build these crates of the standard library from source.
    pub fn build_std<'a>(&self, cargo: Cmd<'a>, crates: &str) -> Result<Cmd<'a>> {
        // With no `std` there is no C library either, to supply `memcpy`.
        let memcpy =
            (!crates.contains("std")).then_some("-Zbuild-std-features=compiler-builtins-mem");
        Ok(cargo
            .arg(format!("-Zbuild-std={crates}"))
            .args(memcpy)
            .env("RUSTC_BOOTSTRAP", "1")
            .env("__CARGO_TESTS_ONLY_SRC_ROOT", self.source()?))
    }
}

fn rustup(arguments: &[&str]) -> Result<String> {
    capture(shell()?.cmd("rustup").args(arguments).env("RUST_BACKTRACE", "0"))
}
