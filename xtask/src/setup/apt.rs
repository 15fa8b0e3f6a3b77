//! Debian packages.

use std::io::IsTerminal;
use std::path::Path;

use anyhow::{Result, ensure};
use xshell::cmd;

/// A Debian package, and what shows that it is there: a program, or a file by its full path.
#[derive(Clone, Copy, PartialEq)]
pub struct Package {
    pub name: &'static str,
    pub proof: &'static str,
}

impl Package {
    pub const fn new(name: &'static str, proof: &'static str) -> Self {
        Self { name, proof }
    }

    fn is_present(self) -> bool {
        if self.proof.starts_with('/') {
            Path::new(self.proof).exists()
        } else {
            which::which(self.proof).is_ok()
        }
    }
}

pub const LLVM: Package = Package::new("llvm", "llvm-objdump");
pub const GCC: Package = Package::new("gcc", "gcc");
pub const QEMU_X86: Package = Package::new("qemu-system-x86", "qemu-system-x86_64");

/// Installs those of `packages` that are missing. On a terminal it asks first.
pub fn require(packages: &[Package]) -> Result<()> {
    let mut missing: Vec<_> = packages
        .iter()
        .filter(|package| !package.is_present())
        .map(|package| package.name)
        .collect();
    missing.sort_unstable();
    missing.dedup();
    if missing.is_empty() {
        return Ok(());
    }
    let names = missing.join(" ");
    ensure!(which::which("apt-get").is_ok(), "please install what Debian calls: {names}");
    if std::io::stdin().is_terminal() && std::io::stderr().is_terminal() {
        let question = dialoguer::Confirm::new().with_prompt(format!("Install {names} with apt?"));
        ensure!(question.default(true).interact()?, "these packages are needed: {names}");
    }

    let sh = super::shell()?;
    let launcher = if cmd!(sh, "id -u").read()? == "0" { "env" } else { "sudo" };
    let apt = || cmd!(sh, "{launcher} DEBIAN_FRONTEND=noninteractive apt-get -qq");
    apt().arg("update").run()?;
    Ok(apt().args(["install", "-y", "--no-install-recommends"]).args(missing).run()?)
}
