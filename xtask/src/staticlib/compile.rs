//! Has Cargo build the C interface into rustc's own kind of archive.

use std::path::PathBuf;

use anyhow::{Context, Result};
use xshell::cmd;

use super::flags;
use super::platform::Platform;
use crate::setup::toolchain::Toolchain;
use crate::setup::{capture, root, shell};

/// Returns the archive's path.
pub fn archive(platform: &Platform, user_flags: &[String]) -> Result<PathBuf> {
    let (sh, toolchain) = (shell()?, Toolchain::pinned()?);
    let Platform { name, argument, is_hosted, .. } = platform;
    let target_dir = root().join("target/staticlib");

    // Given as a profile's, these flags come before those in RUSTFLAGS or Cargo's configuration.
    // Given in any other way, they would replace them.
    let mut rustflags = flags::for_platform(platform);
    rustflags.extend(user_flags.iter().map(String::as_str));
    let rustflags = serde_json::to_string(&rustflags)?;

    let cargo = (toolchain.cargo(&sh))
        .args(["rustc", "--quiet", "--package", "raid-xor-c", "--crate-type", "staticlib"])
        .args(["--profile", "staticlib", "-Zprofile-rustflags", "-Zjson-target-spec"])
        .arg(format!("--config=profile.staticlib.rustflags={rustflags}"))
        .arg("--config=profile.staticlib.build-override.rustflags=[]")
        .args(["--target".as_ref(), argument.as_os_str()])
        .args(["--target-dir".as_ref(), target_dir.as_os_str()])
        .args(crate::arch::feature_flag(name))
        .env("RUSTC_BOOTSTRAP", "1");
    let cargo = if *is_hosted {
        cargo.arg("--features=hosted")
    } else {
        // The toolchain's `core` and `memcpy` were built without these flags.
        toolchain.build_std(cargo.arg("--features=freestanding"), "core,compiler_builtins")?
    };
    // Cargo has said why, and the whole command would only bury that.
    cargo.run().ok().with_context(|| format!("the library does not build for {name}"))?;

    let file = if name.ends_with("msvc") { "raid_xor_c.lib" } else { "libraid_xor_c.a" };
    Ok(target_dir.join(name).join("staticlib").join(file))
}

/// The linker flags that must follow a hosted library.
pub fn system_libraries(Platform { name, is_elf, .. }: &Platform) -> Result<String> {
    // Repacking leaves only calls that a C compiler's default libraries answer. Other archives hold
    // all of Rust's `std`.
    if *is_elf {
        return Ok(String::new());
    }
    let sh = shell()?;
    let work = sh.create_temp_dir()?;
    let (list, empty) = (work.path().join("list"), work.path().join("empty"));
    let rustc = cmd!(sh, "rustc - --crate-type staticlib --target {name} -o {empty}");
    capture(rustc.arg(format!("--print=native-static-libs={}", list.display())).stdin(""))?;
    Ok(sh.read_file(list)?.trim().to_owned())
}
