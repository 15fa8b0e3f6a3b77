//! Builds out-of-tree modules, each in a fresh folder: only a clean build shows every warning.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use xshell::cmd;

use super::kernel::Kernel;
use super::module::Module;
use crate::setup::{root, shell};
use crate::{arch, staticlib};

const EXAMPLE: &str = "examples/linux";
const BOTH_MODULES: &str = "REPLACE=xor raid6_pq";

/// What md imports from the two modules in any kernel, and count_calls.ko can stand before.
const COUNTED: [&str; 9] = [
    "xor_blocks",
    "xor_gen",
    "raid6_call",
    "raid6_2data_recov",
    "raid6_datap_recov",
    "raid6_gen_syndrome",
    "raid6_xor_syndrome",
    "raid6_recov_2data",
    "raid6_recov_datap",
];

/// What docs/c.md gives for a kernel with retpolines, return thunks and call padding.
const C_LIBRARY_FLAGS: [&str; 5] = [
    "-Crelocation-model=static",
    "-Ccode-model=kernel",
    "-Zretpoline-external-thunk",
    "-Zfunction-return=thunk-extern",
    "-Zpatchable-function-entry=16,16",
];

/// Builds examples/linux in `work`, and returns the folder that holds both modules.
pub fn example(kernel: &Kernel, work: &Path) -> Result<PathBuf> {
    let (sh, folder) = (shell()?, copy(EXAMPLE, work)?);
    cmd!(sh, "cargo vendor --quiet --locked --manifest-path {EXAMPLE}/Cargo.toml")
        .arg(folder.join("vendor"))
        .quiet()
        .ignore_stdout()
        .run()?;
    make(kernel, &folder, &[])?;
    let built = Module::BOTH.map(|module| folder.join(module.file_name()).exists());
    ensure!(built == [true, false], "unless asked for more, it must build xor.ko alone");
    make(kernel, &folder, &[BOTH_MODULES])?;

    // Copies, as `wrong` builds in the same folder.
    for file in both_in(&folder).into_iter().chain([folder.join("Module.symvers")]) {
        sh.copy_file(file, work)?;
    }
    Ok(work.into())
}

/// Builds the example again after [`example`], as modules that give wrong parity.
pub fn wrong(kernel: &Kernel, work: &Path) -> Result<[PathBuf; 2]> {
    let (sh, folder) = (shell()?, work.join(EXAMPLE));
    for stem in Module::BOTH.map(Module::stem) {
        sh.copy_file(
            format!("tests/linux/wrong_{stem}.rs"),
            folder.join(format!("{stem}_main.rs")),
        )?;
    }
    make(kernel, &folder, &[BOTH_MODULES])?;
    Ok(both_in(&folder))
}

/// The files of [`Module::BOTH`].
pub fn both_in(folder: &Path) -> [PathBuf; 2] {
    Module::BOTH.map(|module| folder.join(module.file_name()))
}

/// Builds tests/linux/c_module, which links the C library.
pub fn plain_c(kernel: &Kernel, work: &Path) -> Result<PathBuf> {
    let (sh, folder) = (shell()?, copy("tests/linux/c_module", work)?);
    let flags = C_LIBRARY_FLAGS.map(String::from);
    staticlib::build_with_flags(arch::X86_64, &flags, &folder.join("lib"))?;
    make(kernel, &folder, &[])?;
    // This kernel has Rust, but the module must not depend on that.
    let module = folder.join("xor.ko");
    let imports = cmd!(sh, "nm --undefined-only {module}").read()?;
    ensure!(!imports.contains(" _R") && !imports.contains("rust"), "it needs Rust:\n{imports}");
    Ok(module)
}

/// The kernel's own modules and count_calls.ko, through which md now calls xor.ko and raid6_pq.ko.
pub fn stock_and_counter(kernel: &Kernel, work: &Path) -> Result<Vec<PathBuf>> {
    let (sh, folder) = (shell()?, copy("tests/linux/count_calls", work)?);
    make(kernel, &folder, &[])?;
    let mut modules = kernel.modules()?;
    let renames = &COUNTED.map(|name| format!("--redefine-sym={name}=counted_{name}"));
    for name in ["async_xor", "async_pq", "async_raid6_recov"] {
        let (caller, counted) = (kernel.module(name)?, folder.join(format!("{name}.ko")));
        cmd!(sh, "objcopy {renames...} {caller} {counted}").quiet().run()?;
        modules.retain(|module| *module != caller);
        modules.push(counted);
    }
    modules.push(folder.join("count_calls.ko"));
    Ok(modules)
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

fn make(kernel: &Kernel, folder: &Path, variables: &[&str]) -> Result<()> {
    let sh = shell()?;
    let places = [format!("M={}", folder.display()), format!("RAID_XOR={}", root().display())];
    let make = kernel.make(&sh)?.args(places).args(variables).args(["CLIPPY=1", "modules"]);
    let output = make.ignore_status().output()?;
    let log = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    // clippy, objtool and modpost only warn, and make still succeeds.
    ensure!(
        output.status.success() && !log.to_lowercase().contains("warning"),
        "the module does not build cleanly:\n{log}"
    );
    Ok(())
}
