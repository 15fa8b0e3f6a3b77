//! `core` for bare targets.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use xshell::{Cmd, Shell, cmd};

use super::{cached, conda, root, shell};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Profile {
    Debug,
    Release,
}

impl Profile {
    pub fn folder(self) -> &'static str {
        if self == Self::Debug { "debug" } else { "release" }
    }
}

/// A target that is ready to build for.
pub struct Target {
    name: String,
    /// The JSON file of a target that is not built in.
    specification: Option<PathBuf>,
    /// Where `core` is, if the toolchain does not have it.
    sysroot: Option<PathBuf>,
}

impl Target {
    /// Finds `core` for `name`, or has rustup install it, or builds it into the user's cache.
    /// `name` may be the path of a JSON file.
    pub fn require(name: &str) -> Result<Self> {
        let sh = shell()?;
        let specification = if name.ends_with(".json") {
            Some(std::fs::canonicalize(name).with_context(|| format!("cannot read {name}"))?)
        } else {
            Some(root().join(format!("xtask/targets/{name}.json"))).filter(|path| path.exists())
        };
        let stem =
            specification.as_deref().and_then(Path::file_stem).and_then(|stem| stem.to_str());
        let mut target =
            Self { name: stem.unwrap_or(name).to_owned(), specification, sysroot: None };

        if target.specification.is_none() {
            let libraries = cmd!(sh, "rustc --print target-libdir --target {name}").read()?;
            if Path::new(&libraries).exists() || rustup(&sh, &["target", "add", name]) {
                return Ok(target);
            }
        }
        // rustc refuses a `core` that was built from another specification.
        let identity = match &target.specification {
            Some(path) => format!("-{:016x}", fingerprint(&sh.read_file(path)?)),
            None => String::new(),
        };
        let folder = format!("core-{}-{}{identity}", rust_version(&sh)?, target.name);
        target.sysroot = Some(cached(&folder, |sysroot| target.build_core(&sh, sysroot))?);
        Ok(target)
    }

    fn build_core(&self, sh: &Shell, sysroot: &Path) -> Result<()> {
        let project = sh.create_temp_dir()?;
        let project = project.path();
        sh.write_file(
            project.join("Cargo.toml"),
            "[package]\nname = \"empty\"\nedition = \"2024\"\n[workspace]\n",
        )?;
        sh.write_file(project.join("src/lib.rs"), "#![no_std]\n")?;
        // The static library is linked with LTO, which needs the bitcode.
        self.cargo(sh, "build", project, &["-Cembed-bitcode=yes"])
            .args(["--release", "--manifest-path"])
            .arg(project.join("Cargo.toml"))
            .args([
                "-Zbuild-std=core,compiler_builtins",
                "-Zbuild-std-features=compiler-builtins-mem",
            ])
            .env("RUSTC_BOOTSTRAP", "1")
            .env("__CARGO_TESTS_ONLY_SRC_ROOT", rust_source()?)
            .run()?;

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
        let cargo = cmd!(sh, "cargo {subcommand} --quiet --target-dir {target_dir} --target")
            .env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"))
            .quiet();
        match &self.specification {
            Some(path) => cargo.arg(path).arg("-Zjson-target-spec").env("RUSTC_BOOTSTRAP", "1"),
            None => cargo.arg(&self.name),
        }
    }

    /// `rustc` for a built-in target.
    pub fn rustc<'a>(&self, sh: &'a Shell) -> Cmd<'a> {
        cmd!(sh, "rustc --target").arg(&self.name).args(self.sysroot_flag()).quiet()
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

/// The standard library's source: the toolchain's, or else conda-forge's copy.
pub fn rust_source() -> Result<PathBuf> {
    const LIBRARY: &str = "lib/rustlib/src/rust/library";
    let sh = shell()?;
    let own = Path::new(&cmd!(sh, "rustc --print sysroot").read()?).join(LIBRARY);
    if own.exists() || rustup(&sh, &["component", "add", "rust-src"]) {
        return Ok(own);
    }
    Ok(conda(&format!("rust-src={}", rust_version(&sh)?))?.join(LIBRARY))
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

/// Whether rustup could do it. It cannot offline, nor for a tier 3 target.
pub fn rustup(sh: &Shell, arguments: &[&str]) -> bool {
    cmd!(sh, "rustup {arguments...}").quiet().ignore_stdout().ignore_stderr().run().is_ok()
}
