//! Gets what a command needs and this machine lacks.

pub mod apt;
pub mod target;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

/// A shell in the checkout.
pub fn shell() -> Result<Shell> {
    let sh = Shell::new()?;
    sh.change_dir(crate::root());
    Ok(sh)
}

/// The folder `name` in the user's cache, which `make` fills the first time.
pub fn cached(name: &str, make: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
    let sh = shell()?;
    let cache = sh.create_dir(dirs::cache_dir().context("no cache folder")?.join("raid-xor"))?;
    // Another command may be making the same thing.
    let lock = std::fs::File::create(cache.join(format!("{name}.lock")))?;
    lock.lock()?;

    let (folder, done) = (cache.join(name), cache.join(format!("{name}.done")));
    if !(done.exists() && folder.exists()) {
        eprintln!("preparing {} (once)", folder.display());
        sh.remove_path(&done)?;
        sh.remove_path(&folder)?;
        make(&folder).with_context(|| format!("cannot prepare {name}"))?;
        sh.write_file(done, "")?;
    }
    Ok(folder)
}

/// The prefix of a conda-forge package, given as `name=version`.
pub fn conda(package: &str) -> Result<PathBuf> {
    cached(&package.replace('=', "-"), |prefix| {
        which::which("micromamba")
            .with_context(|| format!("install micromamba, which fetches {package}"))?;
        // Only a compiler is of no use alone.
        let no_deps = (!package.starts_with("rust=")).then_some("--no-deps");
        let sh = shell()?;
        Ok(cmd!(sh, "micromamba create -qy -p {prefix} -c conda-forge {no_deps...} {package}")
            .run()?)
    })
}
