//! `cargo xtask staticlib`: the library and header for a C kernel.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use xshell::cmd;

use crate::setup::target::Target;
use crate::setup::{shell, tool};

#[derive(clap::Args)]
pub struct Args {
    /// A bare Rust target, such as x86_64-unknown-none, i586-none, aarch64-unknown-none-softfloat
    /// or riscv64imac-unknown-none-elf; or the path of a target's JSON file.
    #[arg(long)]
    target: String,
    /// The folder to write libraid_xor.a and raid_xor.h to.
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
}

pub fn run(Args { target, out }: Args) -> Result<()> {
    build(&target, &std::path::absolute(&out)?)?;
    println!("wrote libraid_xor.a and raid_xor.h to {}", out.display());
    Ok(())
}

/// rustc's own archive would export `memcpy`, `__udivdi3` and hundreds more. So link what the
/// interface needs into one object, and make every other symbol local to it.
pub fn build(target: &str, out: &Path) -> Result<()> {
    tool::require(&[tool::LLVM])?;
    let feature = crate::arch::feature_flag(target);
    let (sh, target) = (shell()?, Target::require(target)?);
    let target_dir = crate::setup::root().join("target/staticlib");
    // Without RELRO, calls need no global offset table.
    target
        .cargo(&sh, "rustc", &target_dir, &["-Crelro-level=off"])
        .args(["--package", "raid-xor-c", "--features", "freestanding"])
        .args(["--crate-type", "staticlib", "--profile", "staticlib"])
        .args(feature)
        .run()?;
    let archive = target.output(&target_dir, "staticlib").join("libraid_xor_c.a");

    let header = sh.read_file("src/c/raid_xor.h")?;
    let declaration = regex::Regex::new(r"(?m)^\w.*?\b(raid_xor_\w+)\(")?;
    let functions: Vec<_> =
        declaration.captures_iter(&header).map(|found| found[1].to_owned()).collect();
    let each = |flag| functions.iter().map(move |function| format!("{flag}={function}"));
    let (roots, globals) = (each("--undefined"), each("--keep-global-symbol"));

    let work = sh.create_temp_dir()?;
    let (object, library) = (work.path().join("raid_xor.o"), work.path().join("libraid_xor.a"));
    let lld =
        Path::new(&cmd!(sh, "rustc --print target-libdir").read()?).with_file_name("bin/rust-lld");
    cmd!(sh, "{lld} -flavor gnu -r --gc-sections --strip-debug {roots...} {archive} -o {object}")
        .quiet()
        .run()?;
    cmd!(sh, "llvm-objcopy {globals...} --strip-unneeded -R .llvmbc -R .llvmcmd {object}")
        .quiet()
        .run()?;

    let external = cmd!(sh, "llvm-nm --extern-only --format=just-symbols {object}").read()?;
    let strays: Vec<_> =
        external.lines().filter(|symbol| !symbol.starts_with("raid_xor_")).collect();
    ensure!(strays.is_empty(), "the target is not freestanding: it needs {}", strays.join(", "));
    cmd!(sh, "llvm-ar rcs {library} {object}").quiet().run()?;

    sh.create_dir(out).with_context(|| format!("cannot write to {}", out.display()))?;
    sh.copy_file(library, out)?;
    Ok(sh.write_file(out.join("raid_xor.h"), header)?)
}
