//! LLVM's binary tools, which know every architecture.

use std::path::PathBuf;

use anyhow::Result;

use super::tool::{self, Tool};
use super::toolchain::Toolchain;
use super::{capture, shell, version_after};

/// The oldest that is known to decode all that the library uses.
const VERSION: u32 = 19;
const DEBIAN: Tool = Tool::program("llvm-objdump-19", "llvm-19");

/// The path of a program such as `llvm-objdump`: the toolchain's, or else the system's.
pub fn require(name: &str) -> Result<PathBuf> {
    let toolchain = Toolchain::pinned()?;
    let own = toolchain.host_tools()?.join(name).with_extension(std::env::consts::EXE_EXTENSION);
    if !own.exists()
        && let Ok(program) = on_path(name)
    {
        return Ok(program);
    }
    toolchain.add(&own, ["component", "add", "llvm-tools"]).map(|()| own).or_else(|error| {
        eprintln!("note: trying the system's LLVM, as {error:#}");
        tool::require(&[DEBIAN])?;
        on_path(name)
    })
}

fn on_path(name: &str) -> Result<PathBuf> {
    let is_new_enough = |program: &PathBuf| {
        let banner = shell().and_then(|sh| capture(sh.cmd(program).arg("--version")));
        version_after("LLVM version ", &banner.unwrap_or_default()) >= Some([VERSION, 0])
    };
    match which::which(name) {
        Ok(program) if is_new_enough(&program) => Ok(program),
        _ => Ok(which::which(format!("{name}-{VERSION}"))?),
    }
}
