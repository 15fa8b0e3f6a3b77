//! Gets what a command needs and this machine lacks.

mod apt;
pub mod bochs;
pub mod llvm;
pub mod loongarch;
pub mod suite;
pub mod target;
pub mod tool;
pub mod toolchain;

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use xshell::{Cmd, Shell, cmd};

use crate::report::Skip;

/// The checkout.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is a folder of the checkout")
}

/// A shell in the checkout.
pub fn shell() -> Result<Shell> {
    let sh = Shell::new()?;
    sh.change_dir(root());
    Ok(sh)
}

/// Runs `command` in silence, and returns its standard output. An error holds all that it printed.
pub fn capture(command: Cmd<'_>) -> Result<String> {
    let line = command.to_string();
    let output = command.quiet().ignore_status().output()?;
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
    let status = output.status;
    ensure!(
        status.success(),
        "`{line}` failed ({status}):\n{}",
        format!("{stdout}{stderr}").trim()
    );
    Ok(stdout.into_owned())
}

/// Skips `what` on any other host. Call it before building anything.
pub fn require_x86_64_linux(what: &str) -> Result<()> {
    if !cfg!(all(target_arch = "x86_64", target_os = "linux")) {
        bail!(Skip::Impossible(format!("{what} needs an x86-64 Linux host")));
    }
    Ok(())
}

/// The first two numbers of the version that follows `label` in a program's banner.
fn version_after(label: &str, banner: &str) -> Option<[u32; 2]> {
    let mut numbers = banner.split_once(label)?.1.split(|it: char| !it.is_ascii_digit());
    Some([numbers.next()?.parse().ok()?, numbers.next()?.parse().ok()?])
}

/// Writes a shell script that can be run.
fn write_script(path: &Path, command: &str) -> Result<()> {
    let sh = shell()?;
    sh.write_file(path, format!("#!/bin/sh\n{command}\n"))?;
    Ok(cmd!(sh, "chmod +x {path}").quiet().run()?)
}

fn cache() -> Result<PathBuf> {
    Ok(dirs::cache_dir().context("no cache folder")?.join("raid-xor"))
}

/// Waits until no other thread or command holds the lock of this name. Dropping the result frees it.
pub fn lock(name: &str) -> Result<File> {
    let file = File::create(shell()?.create_dir(cache()?)?.join(format!("{name}.lock")))?;
    file.lock()?;
    Ok(file)
}

fn is_cached(name: &str) -> bool {
    cache()
        .is_ok_and(|cache| cache.join(format!("{name}.done")).exists() && cache.join(name).exists())
}

/// The folder `name` in the user's cache, which `make` fills the first time.
pub fn cached(name: &str, make: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
    let sh = shell()?;
    // Another command may be making the same thing.
    let (_alone, cache) = (lock(name)?, cache()?);

    let (folder, done) = (cache.join(name), cache.join(format!("{name}.done")));
    if !is_cached(name) {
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
        if which::which("micromamba").is_err() {
            bail!(Skip::Missing(format!("needs micromamba, to fetch {package}")));
        }
        // Only a compiler is of no use alone.
        let no_deps = (!package.starts_with("rust=")).then_some("--no-deps");
        let sh = shell()?;
        Ok(cmd!(sh, "micromamba create -qy -p {prefix} -c conda-forge {no_deps...} {package}")
            .run()?)
    })
}
