//! A small Linux with Rust, built in the user's cache.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use xshell::{Cmd, Shell, cmd};

use super::module::Module;
use super::source::Source;
use crate::setup::target::{fingerprint, rust_source, rust_version};
use crate::setup::tool::{self, Tool};
use crate::setup::{cached, shell};

pub const TOOLS: &[Tool] = &[
    tool::GCC,
    Tool::probed("the C library's headers", "libc6-dev", || has_header("stdio.h")),
    Tool::probed("libelf", "libelf-dev", || has_header("libelf.h")),
    Tool::probed("libclang 17 or later", "libclang1-19", || libclang().is_some()),
    Tool::program("make", "make"),
    Tool::program("bc", "bc"),
    Tool::program("bison", "bison"),
    Tool::program("flex", "flex"),
];

/// Debian 12's is too old for Linux.
const BINDGEN: &str = "0.71.1";

/// What a kernel is built to run on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Platform {
    Qemu,
    /// User-Mode Linux is a process, and so has the host's real CPU.
    Uml,
}

impl Platform {
    pub fn name(self) -> &'static str {
        if self == Self::Qemu { "qemu" } else { "uml" }
    }
}

pub struct Kernel {
    pub source: Source,
    pub platform: Platform,
    pub build: PathBuf,
    bindgen: PathBuf,
    rust_source: PathBuf,
}

impl Kernel {
    pub fn require(source: Source, platform: Platform) -> Result<Self> {
        let sh = shell()?;
        tool::require(TOOLS)?;
        let bindgen = cached(&format!("bindgen-{BINDGEN}"), |root| {
            let install = cmd!(
                sh,
                "cargo install --quiet --locked --debug --version {BINDGEN} --root {root} bindgen-cli"
            );
            Ok(install.run()?)
        })?;
        let (bindgen, rust_source) = (bindgen.join("bin/bindgen"), rust_source()?);
        let mut kernel = Self { source, platform, build: PathBuf::new(), bindgen, rust_source };

        let config = kernel.wanted_config(&sh)?;
        let Source { path, version, is_own } = &kernel.source;
        // The user's own tree is brought up to date below, whatever its version.
        let version = if *is_own { "own" } else { version };
        let inputs = format!("{} {} {config}", path.display(), rust_version(&sh)?);
        let name = format!("linux-{version}-{}-{:016x}", platform.name(), fingerprint(&inputs));
        kernel.build = cached(&name, |build| {
            kernel.build = sh.create_dir(build)?;
            kernel.configure(&sh, &config)?;
            kernel.compile(&sh)
        })?;
        if kernel.source.is_own {
            kernel.compile(&sh)?;
        }
        Ok(kernel)
    }

    /// The file that boots.
    pub fn image(&self) -> PathBuf {
        self.build.join(match self.platform {
            Platform::Qemu => "arch/x86/boot/bzImage",
            Platform::Uml => "linux",
        })
    }

    /// The modules that were built with it.
    pub fn modules(&self) -> Result<Vec<PathBuf>> {
        let objects = shell()?.read_file(self.build.join("modules.order"))?;
        Ok(objects.lines().map(|object| self.build.join(object).with_extension("ko")).collect())
    }

    /// The one of those that has this name.
    pub fn module(&self, name: &str) -> Result<PathBuf> {
        let found = self.modules()?.into_iter().find(|path| path.ends_with(format!("{name}.ko")));
        found.with_context(|| format!("the kernel has no {name}.ko"))
    }

    /// Kbuild runs outside the checkout, so the pinned toolchain has to be named.
    pub fn make<'a>(&self, sh: &'a Shell) -> Result<Cmd<'a>> {
        let Self { source: Source { path: source, .. }, build, bindgen, rust_source, .. } = self;
        let jobs = std::thread::available_parallelism()?.to_string();
        let tools = PathBuf::from(cmd!(sh, "rustc --print sysroot").read()?).join("bin");
        let arch: &[&str] = match self.platform {
            Platform::Qemu => &[],
            Platform::Uml => &["ARCH=um", "BINDGEN_TARGET=x86_64-linux-gnu"],
        };
        Ok(cmd!(sh, "make -s -j{jobs} -C {source} O={build} {arch...} BINDGEN={bindgen} RUSTC={tools}/rustc CLIPPY_DRIVER={tools}/clippy-driver")
            .env("RUST_LIB_SRC", rust_source)
            .env("LIBCLANG_PATH", libclang().context("no libclang")?)
            .quiet())
    }

    /// The settings in tests/linux/config, and those for whichever KUnit tests of RAID the tree has.
    /// Comments are left out, so that editing one rebuilds nothing.
    fn wanted_config(&self, sh: &Shell) -> Result<String> {
        let lib_raid = self.source.has_lib_raid().then_some("lib-raid");
        let mut config = String::new();
        for part in ["common", self.platform.name()].into_iter().chain(lib_raid) {
            let text = sh.read_file(format!("tests/linux/config/{part}.config"))?;
            config.extend(text.split_inclusive('\n').filter(|line| line.starts_with("CONFIG_")));
        }
        for module in Module::BOTH {
            for (option, value) in [(module.kunit_option(), 'm'), (module.benchmark_option(), 'y')]
            {
                if self.source.lib_raid_has(option) {
                    config += &format!("CONFIG_{option}={value}\n");
                }
            }
        }
        Ok(config)
    }

    fn configure(&self, sh: &Shell, wanted: &str) -> Result<()> {
        let path = self.build.join("wanted.config");
        sh.write_file(&path, wanted)?;
        let make = self.make(sh)?.env("KCONFIG_ALLCONFIG", path);
        make.args(["rustavailable", "allnoconfig"]).ignore_stdout().run()?;
        let config = sh.read_file(self.build.join(".config"))?;
        for line in wanted.lines().filter(|line| !line.ends_with("=n")) {
            ensure!(config.lines().any(|kept| kept == line), "this kernel cannot have {line}");
        }
        Ok(())
    }

    fn compile(&self, sh: &Shell) -> Result<()> {
        let image = self.image();
        let make = self.make(sh)?.args(image.file_name()).arg("modules");
        make.run().context("Linux does not build")
    }
}

fn has_header(name: &str) -> bool {
    shell()
        .is_ok_and(|sh| cmd!(sh, "gcc -E -include {name} -x c /dev/null").quiet().output().is_ok())
}

/// `LIBCLANG_PATH`, or else the newest libclang that the loader knows, if Linux 7 can use it.
fn libclang() -> Option<PathBuf> {
    if let Some(path) = std::env::var_os("LIBCLANG_PATH") {
        return Some(path.into());
    }
    let sh = shell().ok()?;
    let libraries = cmd!(sh, "/sbin/ldconfig --print-cache").read().ok()?;
    let pattern = regex::Regex::new(r"(?m)=> (\S*/libclang(?:-|\.so\.)(\d+)\S*)$").ok()?;
    let found = pattern.captures_iter(&libraries).map(|found| found.extract().1);
    let versions = found.filter_map(|[path, major]| Some((major.parse::<u32>().ok()?, path)));
    versions.max().filter(|&(major, _)| major >= 17).map(|(_, path)| Path::new(path).into())
}
