//! `cargo xtask bench`: gets the contenders ready, and runs the benchmark's own packages.

#[path = "../bench/src/args.rs"]
mod args;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

pub use self::args::Args;
use crate::arch::{self, Arch};
use crate::report::Skip;
use crate::setup::target::Target;
use crate::setup::tool::{self, Tool};
use crate::setup::{self, root};

pub fn run(Args { baseline, filter, .. }: Args) -> Result<()> {
    let sh = setup::shell()?;
    let work = sh.create_dir(root().join("target/bench"))?;
    if filter == ["instructions"] {
        return count_instructions(&sh, &work);
    }

    setup::require_x86_64_linux("the benchmark")?;
    let baseline_flags = baseline.as_deref().map(|it| build_baseline(&sh, it, &work));
    let baseline_flags = baseline_flags.transpose()?.unwrap_or_default();
    let (isal, soft_float) = (isal()?, build_soft_float(&sh, &work)?);
    cmd!(sh, "cargo rustc --quiet --release --target-dir target --package raid-xor-bench -- {baseline_flags...}")
        .quiet()
        .run()?;
    sh.cmd(root().join("target/release/raid-xor-bench"))
        .args(std::env::args_os().skip(2))
        .env("ISAL_LIBRARY", isal)
        .env("LINUX_RAID6_LIBRARY", linux_raid6(&sh)?)
        .env("SOFT_FLOAT_LIBRARY", soft_float)
        .env("HOSTED_C_LIBRARY", build_hosted_c(&sh, &work)?)
        .quiet()
        .run()?;

    if filter.is_empty() && baseline.is_none() {
        match count_instructions(&sh, &work) {
            Err(error) if error.is::<Skip>() => println!("skipped: instructions ({error:#})"),
            other => other?,
        }
    }
    Ok(())
}

/// The newer ISA-L is the stronger peer.
fn isal() -> Result<PathBuf> {
    const SYSTEM: &str = "libisal.so.2";
    setup::conda("isa-l=2.32.1").map(|prefix| prefix.join("lib/libisal.so")).or_else(|error| {
        eprintln!("using the system's ISA-L: {error:#}");
        let is_installed = || tool::finds_file("gcc", SYSTEM);
        tool::require(&[tool::GCC, Tool::probed("ISA-L", "libisal-dev", is_installed)])?;
        Ok(SYSTEM.into())
    })
}

/// Linux's own lib/raid6, built in the cache by the Makefile that Linux has for user space.
fn linux_raid6(sh: &Shell) -> Result<PathBuf> {
    const LIBRARY: &str = "libraid6.so";
    // As in the kernel, the only vector code is its own assembly, which declares no registers.
    const FLAGS: &str = "OPTFLAGS=-O2 -fPIC -fno-semantic-interposition -fno-strict-aliasing \
                         -mgeneral-regs-only -DCONFIG_AS_AVX512=1";
    // In the kernel, recovery's page of zeros is part of the library. Here its user supplies it.
    const ZERO_PAGE: &str = "_Alignas(4096) char raid6_empty_zero_page[4096];";
    let folder = setup::cached("linux-6.12-raid6", |folder| {
        tool::require(&[tool::GCC, Tool::program("make", "make"), Tool::program("awk", "mawk")])?;
        let (source, copy) = (crate::linux_test::long_term_source()?, sh.create_temp_dir()?);
        let (copy, library) = (copy.path(), sh.create_dir(folder)?.join(LIBRARY));
        let _in_source = sh.push_dir(source);
        setup::capture(cmd!(sh, "cp -r --parents lib/raid6 include/linux/raid/pq.h {copy}"))?;
        let _in_copy = sh.push_dir(copy.join("lib/raid6/test"));
        setup::capture(cmd!(sh, "make raid6.a {FLAGS}"))?;
        sh.write_file("zero_page.c", ZERO_PAGE)?;
        let link = cmd!(sh, "gcc -shared -fPIC -o {library} zero_page.c");
        setup::capture(link.arg("-Wl,-Bsymbolic,--whole-archive,raid6.a,--no-whole-archive"))
            .map(drop)
    })?;
    Ok(folder.join(LIBRARY))
}

/// Kernel code, compiled as a kernel compiles it, in a form that a user program can load.
fn build_soft_float(sh: &Shell, work: &Path) -> Result<PathBuf> {
    tool::require(&[tool::GCC])?;
    crate::staticlib::build(arch::X86_64, work)?;

    let target = Target::require(arch::X86_64)?;
    let source = "xtask/bench/soft_float/std.rs";
    target
        .rustc(sh)
        .args(["--edition=2024", "--crate-type=lib", source, "--out-dir"])
        .arg(work)
        .run()?;
    target
        .cargo(sh, "rustc", work, &[&format!("-L{}", work.display())])
        .args(["--package", "raid-xor-bench-soft-float"])
        .args(["--crate-type", "staticlib", "--profile", "staticlib"])
        .run()?;

    let rust = target.output(work, "staticlib").join("libraid_xor_bench_soft_float.a");
    let library = work.join("soft_float.so");
    cmd!(sh, "gcc -shared -nostdlib -o {library} -Wl,--gc-sections,--whole-archive {rust} {work}/libraid_xor.a")
        .quiet()
        .run()?;
    Ok(library)
}

fn build_hosted_c(sh: &Shell, work: &Path) -> Result<PathBuf> {
    let (folder, library) = (work.join("hosted"), work.join("hosted.so"));
    crate::staticlib::build(crate::staticlib::HOST, &folder)?;
    cmd!(
        sh,
        "gcc -shared -o {library} -Wl,--whole-archive {folder}/libraid_xor.a -Wl,--no-whole-archive"
    )
    .quiet()
    .run()?;
    Ok(library)
}

/// Builds another checkout's library, and returns what rustc needs to link it as `baseline`. Cargo
/// cannot have two packages of one name and version.
fn build_baseline(sh: &Shell, baseline: &Path, work: &Path) -> Result<Vec<String>> {
    let checkout = if baseline.is_dir() { baseline } else { &export(sh, baseline, work)? };
    let manifest = std::path::absolute(checkout.join("Cargo.toml"))?;
    ensure!(manifest.exists(), "{} is not a checkout", checkout.display());
    // Cargo would take two checkouts for one, if they shared a folder.
    let identity = setup::target::fingerprint(&manifest.to_string_lossy());
    let target_dir = work.join(format!("baseline-{identity:016x}"));
    cmd!(sh, "cargo build --quiet --locked --release --manifest-path {manifest} --target-dir {target_dir}")
        .args(["--package", "raid-xor", "--features", "std"])
        .env("CARGO_ENCODED_RUSTFLAGS", "-Cmetadata=baseline")
        .quiet()
        .run()
        .context("the baseline does not build")?;

    let (built, rlib) = (target_dir.join("release"), "libraid_xor.rlib");
    let changed = built.join(rlib).metadata()?.modified()?;
    Ok(vec![
        "--cfg=baseline".to_owned(),
        format!("--extern=baseline={}", built.join(rlib).display()),
        format!("-Ldependency={}", built.join("deps").display()),
        // So that Cargo links again when the baseline changes.
        format!("-Cmetadata={:016x}", setup::target::fingerprint(&format!("{changed:?}"))),
    ])
}

/// Writes out the files of a git revision, and returns their folder.
fn export(sh: &Shell, revision: &Path, work: &Path) -> Result<PathBuf> {
    let commit = format!("{}^{{commit}}", revision.display());
    let commit = setup::capture(cmd!(sh, "git rev-parse --verify --end-of-options {commit}"))
        .with_context(|| format!("{} is neither a folder nor a revision", revision.display()))?;
    let commit = commit.trim_end();
    let folder = sh.create_dir(work.join(commit))?;
    // The files get the commit's time, so Cargo does not build them again.
    let archive = cmd!(sh, "git archive {commit}").quiet().output()?.stdout;
    cmd!(sh, "tar -x -C {folder}").stdin(archive).quiet().run()?;
    Ok(folder)
}

fn count_instructions(sh: &Shell, work: &Path) -> Result<()> {
    let qemu = Arch::Riscv64.row().qemu_system;
    tool::require(&[qemu])?;
    let target = Target::require(arch::RISCV64)?;
    target
        .cargo(sh, "build", work, &["-Clink-arg=--image-base=0x80000000"])
        .args(["--release", "--package", "raid-xor-bench-instructions", "--features=riscv64"])
        .run()?;
    let _in_output = sh.push_dir(target.output(work, "release"));
    Ok(sh
        .cmd(qemu.name)
        .args(["-machine", "virt", "-bios", "none", "-accel", "tcg", "-icount", "shift=0"])
        .args(["-nodefaults", "-display", "none", "-serial", "stdio"])
        .args(["-device", "loader,file=instructions,cpu-num=0"])
        .quiet()
        .run()?)
}
