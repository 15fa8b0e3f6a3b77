//! The standard library for other targets than the host.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use xshell::{Cmd, Shell, cmd};

use super::toolchain::Toolchain;
use super::{cached, capture, is_cached, root, shell};

/// A target that is ready to build for.
pub struct Target {
    pub name: String,
    toolchain: Toolchain,
    /// The JSON file of a target that is not built in.
    specification: Option<PathBuf>,
    /// Where its libraries are, if the toolchain does not have it.
    sysroot: Option<PathBuf>,
}

impl Target {
    /// Finds `core` for `name`, or has rustup install it, or builds it into the user's cache.
    /// `name` may be the path of a JSON file.
    pub fn require(name: &str) -> Result<Self> {
        Self::require_for(Toolchain::pinned()?, name)
    }

    /// As [`Self::require`], for another toolchain.
    pub fn require_for(toolchain: Toolchain, name: &str) -> Result<Self> {
        Self::with_crates(toolchain, name, &["core", "compiler_builtins"])
    }

    /// As [`Self::require`], with `std` and the test harness.
    pub fn require_hosted(name: &str) -> Result<Self> {
        Self::with_crates(Toolchain::pinned()?, name, &["std", "panic_unwind", "test"])
    }

    fn with_crates(toolchain: Toolchain, name: &str, crates: &[&str]) -> Result<Self> {
        let sh = shell()?;
        let specification = specification(name)?;
        let stem =
            specification.as_deref().and_then(Path::file_stem).and_then(|stem| stem.to_str());
        let stem = stem.unwrap_or(name).to_owned();
        let mut target = Self { name: stem, toolchain, specification, sysroot: None };

        // rustc refuses a `core` that was built from another specification.
        let identity = match &target.specification {
            Some(path) => format!("-{:016x}", fingerprint(&sh.read_file(path)?)),
            None => String::new(),
        };
        let folder =
            format!("{}-{}-{}{identity}", crates[0], target.toolchain.version, target.name);

        if target.specification.is_none() {
            let libraries = capture(target.rustc(&sh).args(["--print", "target-libdir"]))?;
            let libraries = Path::new(libraries.trim_end());
            if libraries.exists() || !is_cached(&folder) {
                match target.toolchain.add(libraries, ["target", "add", name]) {
                    Ok(()) => return Ok(target),
                    Err(error) => {
                        eprintln!("note: building {} from source, as {error:#}", crates[0])
                    }
                }
            }
        }
        target.sysroot = Some(cached(&folder, |sysroot| target.build(&sh, crates, sysroot))?);
        Ok(target)
    }

    fn build(&self, sh: &Shell, crates: &[&str], sysroot: &Path) -> Result<()> {
        let project = sh.create_temp_dir()?;
        let project = project.path();
        sh.write_file(
            project.join("Cargo.toml"),
            "[package]\nname = \"empty\"\nedition = \"2024\"\n[workspace]\n",
        )?;
        sh.write_file(project.join("src/lib.rs"), "#![no_std]\n")?;
        // A program that is linked with LTO needs the bitcode.
        let cargo = self
            .cargo(sh, "build", project, &["-Cembed-bitcode=yes"])
            .args(["--release", "--manifest-path"])
            .arg(project.join("Cargo.toml"));
        self.toolchain.build_std(cargo, &crates.join(","))?.run()?;

        let libraries = sh.create_dir(sysroot.join("lib/rustlib").join(&self.name).join("lib"))?;
        for file in sh.read_dir(self.output(project, "release").join("deps"))? {
            if file.extension().is_some_and(|extension| extension == "rlib" || extension == "rmeta")
            {
                sh.copy_file(file, &libraries)?;
            }
        }
        Ok(())
    }

    /// `cargo SUBCOMMAND` for this target, building in `target_dir`.
    pub fn cargo<'a>(
        &self,
        sh: &'a Shell,
        subcommand: &str,
        target_dir: &Path,
        rustflags: &[&str],
    ) -> Cmd<'a> {
        let mut flags: Vec<_> = rustflags.iter().map(|&flag| flag.to_owned()).collect();
        flags.extend(self.sysroot_flag());
        let cargo = (self.toolchain.cargo(sh))
            .args([subcommand, "--quiet", "--target-dir"])
            .arg(target_dir)
            .arg("--target")
            .env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"));
        match &self.specification {
            Some(path) => cargo.arg(path).arg("-Zjson-target-spec").env("RUSTC_BOOTSTRAP", "1"),
            None => cargo.arg(&self.name),
        }
    }

    /// `rustc` for a built-in target.
    pub fn rustc<'a>(&self, sh: &'a Shell) -> Cmd<'a> {
        let rustc = sh.cmd(self.toolchain.program("rustc"));
        rustc.args(["--target", &self.name]).args(self.sysroot_flag()).quiet()
    }

    /// What rustc needs to find `core`, if the toolchain does not have it.
    pub fn sysroot_flag(&self) -> Option<String> {
        self.sysroot.as_ref().map(|sysroot| format!("--sysroot={}", sysroot.display()))
    }

    /// Where [`Self::cargo`] leaves what it builds.
    pub fn output(&self, target_dir: &Path, profile: &str) -> PathBuf {
        target_dir.join(&self.name).join(profile)
    }
}

/// The JSON file of a target that is not built in. `name` may be its path.
pub fn specification(name: &str) -> Result<Option<PathBuf>> {
    Ok(if name.ends_with(".json") {
        Some(std::fs::canonicalize(name).with_context(|| format!("cannot read {name}"))?)
    } else {
        Some(root().join(format!("xtask/targets/{name}.json"))).filter(|path| path.exists())
    })
}

/// The standard library's source: the toolchain's, or else conda-forge's copy.
pub fn rust_source() -> Result<PathBuf> {
    Toolchain::pinned()?.source()
}

/// Such as `1.95.0`.
pub fn rust_version(sh: &Shell) -> Result<String> {
    Ok(cmd!(sh, "rustc --version").read()?.split(' ').nth(1).unwrap_or_default().to_owned())
}

/// Names a cached thing after what it was made from.
pub fn fingerprint(text: &str) -> u64 {
    use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
    BuildHasherDefault::<DefaultHasher>::new().hash_one(text)
}
