//! Linux source trees: Debian's, unpacked in the user's cache, or the user's own.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use xshell::cmd;

use crate::report::Skip;
use crate::setup::suite::Suite;
use crate::setup::tool::{self, Tool};
use crate::setup::{cached, shell};

const LONG_TERM: &str = "linux-source-6.12";
const LONG_TERM_ARCHIVE: &str = "/usr/src/linux-source-6.12.tar.xz";

/// Where Debian has 7.x. Old versions leave it, so none can be pinned.
const BACKPORTS: &str = "trixie-backports";

pub struct Source {
    pub path: PathBuf,
    /// Such as `6.12.122`.
    pub version: String,
    /// The user's own tree may change between runs.
    pub is_own: bool,
}

impl Source {
    pub fn own(path: &Path) -> Result<Self> {
        ensure!(
            path.join("rust/Makefile").exists(),
            "{} is not a Linux tree with Rust support",
            path.display()
        );
        Self::at(path.canonicalize()?, true)
    }

    pub fn debian_6_12() -> Result<Self> {
        let path = cached(LONG_TERM, |folder| {
            let is_installed = || Path::new(LONG_TERM_ARCHIVE).exists();
            tool::require(&[Tool::probed(LONG_TERM, LONG_TERM, is_installed)])?;
            extract(Path::new(LONG_TERM_ARCHIVE), folder)
        });
        Self::at(path?, false)
    }

    /// The newest 7.x that Debian offered when this was first called.
    pub fn debian_7() -> Result<Self> {
        let path = cached("linux-source-7", |folder| {
            let suite = Suite::open(BACKPORTS)?;
            let names = suite.apt("apt-cache").args(["pkgnames", "linux-source-7."]).read()?;
            let name = newest(&names)?;
            let root = tempfile::tempdir()?;
            suite.unpack(&[name], root.path())?;
            extract(&root.path().join(format!("usr/src/{name}.tar.xz")), folder)
        });
        Self::at(path?, false)
    }

    fn at(path: PathBuf, is_own: bool) -> Result<Self> {
        let makefile = shell()?.read_file(path.join("Makefile"))?;
        let numbers = ["VERSION = ", "PATCHLEVEL = ", "SUBLEVEL = "]
            .map(|name| makefile.lines().find_map(|line| line.strip_prefix(name)).unwrap_or("0"));
        Ok(Self { path, version: numbers.join("."), is_own })
    }

    /// Whether it has `xor_gen` and its KUnit test, in place of `xor_blocks`.
    pub fn has_lib_raid(&self) -> bool {
        self.path.join("lib/raid/xor").exists()
    }

    /// Whether lib/raid has `option`. Its tests and benchmarks came one by one, from 7.1 to 7.3.
    pub fn lib_raid_has(&self, option: &str) -> bool {
        let menu = std::fs::read_to_string(self.path.join("lib/raid/Kconfig")).unwrap_or_default();
        menu.lines().any(|line| line.strip_prefix("config ") == Some(option))
    }
}

/// Of lines such as `linux-source-7.3`, the one with the highest last number.
fn newest(names: &str) -> Result<&str> {
    let numbered = |name| Some((str::rsplit_once(name, '.')?.1.parse::<u32>().ok()?, name));
    let newest = names.lines().filter_map(numbered).max();
    Ok(newest.with_context(|| Skip::Missing(format!("{BACKPORTS} has no Linux 7.x")))?.1)
}

fn extract(archive: &Path, folder: &Path) -> Result<()> {
    tool::require(&[Tool::program("xz", "xz-utils")])?;
    let sh = shell()?;
    sh.create_dir(folder)?;
    Ok(cmd!(sh, "tar -xf {archive} -C {folder} --strip-components=1").quiet().run()?)
}

#[test]
fn versions_are_compared_as_numbers() {
    let names = "linux-source-7.9\nlinux-source-7.10\nlinux-source-7.11-rc\nlinux-source-7.2";
    assert_eq!(newest(names).unwrap(), "linux-source-7.10");
}

/// CI accepts only `Skip::Impossible`.
#[test]
fn a_mirror_without_linux_7_fails_in_ci() {
    assert!(matches!(newest("").unwrap_err().downcast_ref(), Some(Skip::Missing(_))));
}
