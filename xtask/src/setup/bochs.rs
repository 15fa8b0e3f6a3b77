//! Bochs 3.0 or later. Debian 12 has 2.7, which gets GFNI's affine instruction wrong.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use super::suite::Suite;
use super::tool::{self, Tool};
use super::{cached, require_x86_64_linux, version_after, write_script};

pub const BOCHS: Tool = Tool::fetched("bochs", bochs);

const VERSION: [u32; 2] = [3, 0];

/// Bochs, and the libraries that it needs in newer versions than Debian 12's.
const FROM_DEBIAN_13: [&str; 9] = [
    "bochs",
    "bochs-term",
    "libc6",
    "libgcc-s1",
    "libltdl7",
    "libncurses6",
    "libreadline8t64",
    "libstdc++6",
    "libtinfo6",
];

/// The system's program if it is new enough, and otherwise Debian 13's, unpacked into the cache.
fn bochs(name: &'static str) -> Result<PathBuf> {
    // Debian 13's also needs the other libraries that the system's own package brings.
    tool::require(&[Tool::program(name, "bochs")])?;
    if version_after("Bochs x86 Emulator ", &printed_by(&["--help"])) >= Some(VERSION) {
        tool::require(&[Tool::probed("Bochs's term display", "bochs-term", has_term_display)])?;
        return Ok(name.into());
    }
    require_x86_64_linux("fetching Bochs 3.0")?;
    let root = cached("bochs-3", |root| {
        Suite::open("trixie")?.unpack(&FROM_DEBIAN_13, root)?;
        write_script(&root.join(name), &launcher(root))
    })?;
    Ok(root.join(name))
}

/// A script that runs the unpacked program with the unpacked C library.
fn launcher(root: &Path) -> String {
    let libraries = root.join("usr/lib/x86_64-linux-gnu");
    let (loader, plugins) =
        (libraries.join("ld-linux-x86-64.so.2"), libraries.join("bochs/plugins"));
    let program = root.join("usr/bin/bochs-bin");
    format!(
        "LTDL_LIBRARY_PATH={plugins:?} exec {loader:?} --library-path {libraries:?} {program:?} \"$@\""
    )
}

/// Bochs refuses a display that it lacks. The last argument is no setting, and so stops it anyway.
fn has_term_display() -> bool {
    !printed_by(&["-n", "-q", "display_library: term", "stop"]).contains("not available")
}

/// All that the system's Bochs prints, whether or not it succeeds.
fn printed_by(arguments: &[&str]) -> String {
    let output = Command::new("bochs").args(arguments).output();
    let bytes = output.map(|output| [output.stdout, output.stderr].concat()).unwrap_or_default();
    String::from_utf8_lossy(&bytes).into_owned()
}
