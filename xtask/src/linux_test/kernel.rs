//! A small Linux with Rust, built in the user's cache.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use xshell::{Cmd, Shell, cmd};

use crate::setup::target::{fingerprint, rust_source, rust_version};
use crate::setup::tool::{self, Tool};
use crate::setup::{cached, shell};

const DEBIAN_ARCHIVE: &str = "/usr/src/linux-source-6.12.tar.xz";
const DEBIAN_SOURCE: Tool =
    Tool::probed("linux-source-6.12", "linux-source-6.12", || Path::new(DEBIAN_ARCHIVE).exists());

const TOOLS: &[Tool] = &[
    tool::GCC,
    Tool::probed("libc6-dev", "libc6-dev", || {
        std::path::Path::new("/usr/include/stdio.h").exists()
    }),
    Tool::program("make", "make"),
    Tool::program("bc", "bc"),
    Tool::program("bison", "bison"),
    Tool::program("flex", "flex"),
    Tool::program("xz", "xz-utils"),
    Tool::probed("libelf-dev", "libelf-dev", || {
        std::path::Path::new("/usr/include/libelf.h").exists()
    }),
    Tool::probed("libclang-dev", "libclang-dev", || {
        std::path::Path::new("/usr/share/doc/libclang-dev").exists()
    }),
];

/// Debian 12's is too old for Linux 6.12.
const BINDGEN: &str = "0.71.1";

pub struct Kernel {
    source: PathBuf,
    pub build: PathBuf,
    bindgen: PathBuf,
    rust_source: PathBuf,
}

impl Kernel {
    /// Builds `own_source`, or else Debian's source.
    pub fn require(own_source: Option<&Path>) -> Result<Self> {
        let sh = shell()?;
        let source = match own_source {
            Some(path) => {
                ensure!(
                    path.join("rust/Makefile").exists(),
                    "{} is not a Linux tree with Rust support",
                    path.display()
                );
                path.canonicalize()?
            }
            None => debian_source(&sh)?,
        };
        tool::require(TOOLS)?;
        let bindgen = cached(&format!("bindgen-{BINDGEN}"), |root| {
            let install = cmd!(
                sh,
                "cargo install --quiet --locked --debug --version {BINDGEN} --root {root} bindgen-cli"
            );
            Ok(install.run()?)
        })?;
        let (bindgen, rust_source) = (bindgen.join("bin/bindgen"), rust_source()?);
        let mut kernel = Self { source, build: PathBuf::new(), bindgen, rust_source };

        let config = sh.read_file("tests/linux/kernel.config")?;
        let inputs = format!("{} {} {config}", kernel.source.display(), rust_version(&sh)?);
        kernel.build = cached(&format!("linux-build-{:016x}", fingerprint(&inputs)), |build| {
            kernel.build = sh.create_dir(build)?;
            kernel.configure(&sh, &config)?;
            kernel.compile(&sh)
        })?;
        // Only the user's own source can have changed since.
        if own_source.is_some() {
            kernel.compile(&sh)?;
        }
        Ok(kernel)
    }

    /// Kbuild runs outside the checkout, so the pinned toolchain has to be named.
    pub fn make<'a>(&self, sh: &'a Shell) -> Result<Cmd<'a>> {
        let Self { source, build, bindgen, rust_source } = self;
        let jobs = std::thread::available_parallelism()?.to_string();
        let tools = PathBuf::from(cmd!(sh, "rustc --print sysroot").read()?).join("bin");
        Ok(cmd!(sh, "make -s -j{jobs} -C {source} O={build} BINDGEN={bindgen} RUSTC={tools}/rustc CLIPPY_DRIVER={tools}/clippy-driver")
            .env("RUST_LIB_SRC", rust_source)
            .quiet())
    }

    fn configure(&self, sh: &Shell, wanted: &str) -> Result<()> {
        let path = self.build.join(".config");
        self.make(sh)?.args(["rustavailable", "tinyconfig"]).ignore_stdout().run()?;
        // The last value given for a symbol counts.
        sh.write_file(&path, sh.read_file(&path)? + wanted)?;
        self.make(sh)?.arg("olddefconfig").ignore_stderr().run()?;
        let config = sh.read_file(&path)?;
        for line in wanted.lines().filter(|line| line.starts_with("CONFIG_")) {
            ensure!(config.lines().any(|kept| kept == line), "this kernel cannot have {line}");
        }
        Ok(())
    }

    fn compile(&self, sh: &Shell) -> Result<()> {
        self.make(sh)?.args(["bzImage", "modules"]).run().context("Linux does not build")
    }
}

fn debian_source(sh: &Shell) -> Result<PathBuf> {
    let (name, archive) = (DEBIAN_SOURCE.name, DEBIAN_ARCHIVE);
    cached(name, |folder| {
        tool::require(&[DEBIAN_SOURCE, Tool::program("xz", "xz-utils")])?;
        sh.create_dir(folder)?;
        Ok(cmd!(sh, "tar -xf {archive} -C {folder} --strip-components=1").quiet().run()?)
    })
}
