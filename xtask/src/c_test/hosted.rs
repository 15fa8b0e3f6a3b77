//! Builds a user program through pkg-config, and runs it.

use anyhow::{Result, ensure};
use raid_xor::shim::HostFpu;
use raid_xor::{Cpu, Registry};
use xshell::cmd;

use crate::setup::tool::{self, Tool};
use crate::setup::{capture, shell};
use crate::staticlib;

/// A compiler, and the flags for its language.
type Language = (Tool, [&'static str; 2]);

pub const C: Language = (Tool::with_libc("gcc", "gcc libc6-dev"), ["-xc", "-std=c99"]);
pub const CPP: Language = (Tool::program("g++", "g++"), ["-xc++", "-std=c++11"]);

const PKG_CONFIG: Tool = Tool::program("pkg-config", "pkgconf");

/// Returns the template that the program chose.
pub fn check((compiler, language): Language) -> Result<String> {
    tool::require(&[compiler, PKG_CONFIG])?;
    let (sh, compiler) = (shell()?, compiler.name);
    let out = sh.create_temp_dir()?;
    let out = out.path();
    staticlib::build(staticlib::HOST, out)?;
    ensure!(out.join("raid_xor-licenses/LICENSE-MIT").exists(), "the licences are missing");

    let flags =
        capture(cmd!(sh, "pkg-config --cflags --libs raid_xor").env("PKG_CONFIG_PATH", out))?;
    let flags = flags.split_whitespace();
    let strict = ["-Wall", "-Wextra", "-Wpedantic", "-Werror"];
    capture(cmd!(
        sh,
        "{compiler} {language...} {strict...} tests/c/hosted.c {flags...} -o {out}/run"
    ))?;

    let chosen = capture(cmd!(sh, "{out}/run"))?.trim().to_owned();
    let registry = Registry::new();
    registry.arch_init::<HostFpu>(Cpu::detect());
    let expected = registry.active().name();
    ensure!(chosen == expected, "it chose {chosen}, and Rust chooses {expected}");
    Ok(chosen)
}
