//! LoongArch's tools, which Debian 12 lacks or has too old. Newer ones are unpacked into the cache.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::suite::Suite;
use super::tool::{self, Tool};
use super::toolchain::Toolchain;
use super::{cached, capture, shell, version_after, write_script};
use crate::report::Skip;

pub const QEMU_SYSTEM: Tool =
    Tool::fetched("qemu-system-loongarch64", |name| qemu(name, "qemu-system-misc"));
pub const QEMU_USER: Tool = Tool::fetched("qemu-loongarch64", |name| qemu(name, "qemu-user"));
pub const LINKER: Tool = Tool::fetched("loongarch64-linux-gnu-gcc", linker);

/// The first with LASX.
const QEMU_VERSION: [u32; 2] = [8, 2];

/// The system's program if it is new enough, and otherwise Debian's backport.
fn qemu(name: &'static str, package: &'static str) -> Result<PathBuf> {
    // The backport needs the libraries that the system's own package brings.
    tool::require(&[Tool::program(name, package)])?;
    if has_lasx(name.as_ref()) {
        return Ok(name.into());
    }
    let too_old = || Skip::Missing(format!("needs {name} 8.2 or later"));
    let root = cached(&format!("{package}-backport"), |root| {
        Suite::open(&format!("{}-backports", Suite::system_name()?))?.unpack(&[package], root)
    });
    let program = root.with_context(too_old)?.join("usr/bin").join(name);
    ensure!(has_lasx(&program), too_old());
    Ok(program)
}

fn has_lasx(qemu: &Path) -> bool {
    let banner = shell().and_then(|sh| capture(sh.cmd(qemu).arg("--version")));
    version_after("version ", &banner.unwrap_or_default()) >= Some(QEMU_VERSION)
}

/// The system's cross compiler. Without one, Rust's own linker with Debian 13's C library.
fn linker(gcc: &'static str) -> Result<PathBuf> {
    if let Ok(gcc) = which::which(gcc) {
        return Ok(gcc);
    }
    let packages = ["libc6-dev-loong64-cross", "libgcc-14-dev-loong64-cross"];
    let root = cached("loongarch64-libc", |root| Suite::open("trixie")?.unpack(&packages, root))?;
    let libc = root.join("usr/loongarch64-linux-gnu/lib");
    let libgcc = root.join("usr/lib/gcc-cross/loongarch64-linux-gnu/14");
    let lld = Toolchain::pinned()?.host_tools()?.join("rust-lld");
    let script = format!(
        "exec {lld:?} -flavor gnu --sysroot={root:?} -L{libc:?} -L{libgcc:?} \
         -l:crt1.o -l:crtbeginT.o \"$@\" -l:crtend.o"
    );
    // rustc goes by this name in choosing the form of its arguments.
    let path = root.join("loongarch64-ld");
    write_script(&path, &script)?;
    Ok(path)
}
