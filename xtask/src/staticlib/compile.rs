//! Has Cargo build the C interface into rustc's own kind of archive.

use std::path::PathBuf;

use anyhow::{Context, Result};
use xshell::cmd;

use super::flags;
use super::platform::Platform;
use crate::setup::target::rust_source;
use crate::setup::{root, shell};

pub struct Compiled {
    pub archive: PathBuf,
    /// The linker flags that a hosted library needs after it.
    pub system_libraries: Option<String>,
}

pub fn compile(platform: &Platform, user_flags: &[String]) -> Result<Compiled> {
    let sh = shell()?;
    let Platform { name, argument, arch, is_hosted, .. } = platform;
    let target_dir = root().join("target/staticlib");
    let output = sh.create_dir(target_dir.join(name).join("staticlib"))?;

    // Given as a profile's, these flags come before those in RUSTFLAGS or Cargo's configuration.
    // Given in any other way, they would replace them.
    let mut rustflags = if *is_hosted { Vec::new() } else { flags::for_kernel(arch) };
    rustflags.extend(user_flags.iter().map(String::as_str));
    let rustflags = serde_json::to_string(&rustflags)?;

    let cargo = cmd!(sh, "cargo rustc --quiet --package raid-xor-c --crate-type staticlib")
        .args(["--profile", "staticlib", "-Zprofile-rustflags", "-Zjson-target-spec"])
        .arg(format!("--config=profile.staticlib.rustflags={rustflags}"))
        .arg("--config=profile.staticlib.build-override.rustflags=[]")
        .args(["--target".as_ref(), argument.as_os_str()])
        .args(["--target-dir".as_ref(), target_dir.as_os_str()])
        .args(crate::arch::feature_flag(name))
        .env("RUSTC_BOOTSTRAP", "1")
        .quiet();
    let list = output.join("system-libraries");
    let cargo = if *is_hosted {
        cargo
            .args(["--features", "hosted", "--"])
            .arg(format!("--print=native-static-libs={}", list.display()))
    } else {
        // The toolchain's `core` and `memcpy` were built without these flags.
        cargo
            .args(["--features", "freestanding", "-Zbuild-std=core,compiler_builtins"])
            .arg("-Zbuild-std-features=compiler-builtins-mem")
            .env("__CARGO_TESTS_ONLY_SRC_ROOT", rust_source()?)
    };
    cargo.run().ok().with_context(|| format!("the library does not build for {name}"))?;

    let file = if name.ends_with("msvc") { "raid_xor_c.lib" } else { "libraid_xor_c.a" };
    let system_libraries = is_hosted.then(|| sh.read_file(list)).transpose()?;
    Ok(Compiled { archive: output.join(file), system_libraries })
}
