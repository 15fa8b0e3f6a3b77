//! Programs and libraries that come from the system.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use anyhow::Result;
use xshell::{Shell, cmd};

use super::apt;
use crate::report::Skip;

#[derive(Clone, Copy)]
pub struct Tool {
    /// A program's name on the PATH, or what people call anything else.
    pub name: &'static str,
    /// Debian's packages for it, with spaces between.
    packages: &'static str,
    probe: Probe,
    fetch: Option<Fetch>,
}

/// How to tell that a tool is there.
#[derive(Clone, Copy)]
enum Probe {
    OnPath,
    /// A C compiler on the PATH, and its C library, which is a package of its own.
    OnPathWithLibc,
    Call(fn() -> bool),
}

/// Gives the path of the program of this name, or of one that will do for it.
type Fetch = fn(&'static str) -> Result<PathBuf>;

pub const GCC: Tool = Tool::program("gcc", "gcc");

impl Tool {
    /// A program, which is looked for on the PATH.
    pub const fn program(name: &'static str, packages: &'static str) -> Self {
        Self { name, packages, probe: Probe::OnPath, fetch: None }
    }

    /// A C compiler that must be able to link user programs.
    pub const fn with_libc(name: &'static str, packages: &'static str) -> Self {
        Self { name, packages, probe: Probe::OnPathWithLibc, fetch: None }
    }

    /// Anything else, such as a header. `probe` says whether it is there, on any distribution.
    pub const fn probed(name: &'static str, packages: &'static str, probe: fn() -> bool) -> Self {
        Self { name, packages, probe: Probe::Call(probe), fetch: None }
    }

    /// A program that the system may not have a package for, or not a new enough one.
    pub const fn fetched(name: &'static str, fetch: Fetch) -> Self {
        Self { name, packages: "", probe: Probe::Call(|| true), fetch: Some(fetch) }
    }

    /// What to run.
    pub fn path(&self) -> Result<PathBuf> {
        self.fetch.map_or_else(|| Ok(self.name.into()), |fetch| fetch(self.name))
    }

    fn is_missing(&self) -> bool {
        !match self.probe {
            Probe::OnPath => which::which(self.name).is_ok(),
            Probe::OnPathWithLibc => finds_file(self.name, "crt1.o"),
            Probe::Call(probe) => probe(),
        }
    }
}

/// Whether `compiler` runs, and has `file` on its library path.
pub fn finds_file(compiler: &str, file: &str) -> bool {
    let Ok(sh) = Shell::new() else { return false };
    cmd!(sh, "{compiler} -print-file-name={file}").read().is_ok_and(|path| path != file)
}

/// Installs those of `tools` that are missing, if it may. If any is still missing, the error skips
/// the case, and gives the command that installs it.
pub fn require(tools: &[Tool]) -> Result<()> {
    offer(tools);
    let missing: Vec<_> = tools.iter().filter(|tool| tool.is_missing()).collect();
    if missing.is_empty() {
        return tools.iter().try_for_each(|tool| tool.path().map(drop));
    }
    let names: Vec<_> = missing.iter().map(|tool| tool.name).collect();
    let packages: Vec<_> = missing.iter().map(|tool| tool.packages).collect();
    let (names, packages) = (names.join(", "), packages.join(" "));
    Err(Skip::Missing(format!("needs {names}; on Debian: apt-get install {packages}")).into())
}

/// Installs what many cases will [`require`], with one question. No package is offered twice.
pub fn offer(tools: &[Tool]) {
    static OFFERED: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());
    let mut offered = OFFERED.lock().unwrap_or_else(PoisonError::into_inner);
    let packages: Vec<_> = tools
        .iter()
        .filter(|tool| tool.is_missing())
        .flat_map(|tool| tool.packages.split(' '))
        .filter(|package| offered.insert(package))
        .collect();
    if !packages.is_empty() {
        apt::install(&packages).unwrap_or_else(|error| eprintln!("warning: {error:#}"));
    }
}
