//! Builds out-of-tree modules, each in a fresh folder: only a clean build shows every warning.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use xshell::cmd;

use super::kernel::Kernel;
use crate::setup::{root, shell};
use crate::{arch, staticlib};

/// The most text that the example may have, as `size` counts it.
const MAX_TEXT: u64 = 64 * 1024;

/// What docs/c.md gives for a kernel with retpolines, return thunks and call padding.
const C_LIBRARY_FLAGS: [&str; 5] = [
    "-Crelocation-model=static",
    "-Ccode-model=kernel",
    "-Zretpoline-external-thunk",
    "-Zfunction-return=thunk-extern",
    "-Zpatchable-function-entry=16,16",
];

/// Builds examples/linux in `work`.
pub fn example(kernel: &Kernel, work: &Path) -> Result<PathBuf> {
    let (sh, folder) = (shell()?, copy("examples/linux", work)?);
    cmd!(sh, "cargo vendor --quiet --locked --manifest-path examples/linux/Cargo.toml")
        .arg(folder.join("vendor"))
        .quiet()
        .ignore_stdout()
        .run()?;
    make(kernel, &folder)?;
    // A copy, as `wrong_template` builds in the same folder.
    sh.copy_file(folder.join("xor.ko"), work)?;
    Ok(work.join("xor.ko"))
}

/// Builds the example again after [`example`], with a template that gives wrong parity.
pub fn wrong_template(kernel: &Kernel, work: &Path) -> Result<PathBuf> {
    let (sh, folder) = (shell()?, work.join("examples/linux"));
    sh.copy_file("tests/linux/wrong_template.rs", folder.join("xor_main.rs"))?;
    make(kernel, &folder)?;
    Ok(folder.join("xor.ko"))
}

/// Builds tests/linux/c_module, which links the C library.
pub fn plain_c(kernel: &Kernel, work: &Path) -> Result<PathBuf> {
    let (sh, folder) = (shell()?, copy("tests/linux/c_module", work)?);
    let flags = C_LIBRARY_FLAGS.map(String::from);
    staticlib::build_with_flags(arch::X86_64, &flags, &folder.join("lib"))?;
    make(kernel, &folder)?;
    // This kernel has Rust, but the module must not depend on that.
    let module = folder.join("xor.ko");
    let imports = cmd!(sh, "nm --undefined-only {module}").read()?;
    ensure!(!imports.contains(" _R") && !imports.contains("rust"), "it needs Rust:\n{imports}");
    Ok(module)
}

/// The kernel's own modules and count_calls.ko, through which async_xor.ko now calls xor.ko.
pub fn stock_and_counter(kernel: &Kernel, work: &Path) -> Result<Vec<PathBuf>> {
    let (sh, folder) = (shell()?, copy("tests/linux/count_calls", work)?);
    make(kernel, &folder)?;
    let mut modules = kernel.modules()?;
    let caller = modules.iter_mut().find(|path| path.ends_with("async_xor.ko"));
    let (caller, counted) = (caller.context("no async_xor.ko")?, folder.join("async_xor.ko"));
    let import = if kernel.source.has_lib_raid() { "xor_gen" } else { "xor_blocks" };
    sh.cmd("objcopy")
        .arg(format!("--redefine-sym={import}=counted_xor"))
        .args([&*caller, &counted])
        .quiet()
        .run()?;
    *caller = counted;
    modules.push(folder.join("count_calls.ko"));
    Ok(modules)
}

pub fn check_size(module: &Path) -> Result<String> {
    let sh = shell()?;
    let table = cmd!(sh, "size {module}").read()?;
    let text = table.lines().nth(1).and_then(|row| row.split_whitespace().next());
    let text: u64 = text.context("`size` printed no row")?.parse()?;
    ensure!(text <= MAX_TEXT, "{text} bytes of text, and the limit is {MAX_TEXT}");
    Ok(format!("no warning, {text} bytes of text"))
}

/// Copies the files of a folder of the checkout to the same place under `work`.
fn copy(folder: &str, work: &Path) -> Result<PathBuf> {
    let sh = shell()?;
    let copy = sh.create_dir(work.join(folder))?;
    for file in sh.read_dir(folder)?.into_iter().filter(|path| path.is_file()) {
        sh.copy_file(file, &copy)?;
    }
    Ok(copy)
}

fn make(kernel: &Kernel, folder: &Path) -> Result<()> {
    let sh = shell()?;
    let places = [format!("M={}", folder.display()), format!("RAID_XOR={}", root().display())];
    let make = kernel.make(&sh)?.args(places).args(["CLIPPY=1", "modules"]);
    let output = make.ignore_status().output()?;
    let log = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    // clippy, objtool and modpost only warn, and make still succeeds.
    ensure!(
        output.status.success() && !log.to_lowercase().contains("warning"),
        "the module does not build cleanly:\n{log}"
    );
    Ok(())
}
