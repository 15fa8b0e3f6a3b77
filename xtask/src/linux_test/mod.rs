//! `cargo xtask linux-test`: builds tests/linux as a module, and loads it in a real kernel.

mod kernel;

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use rayon::prelude::*;
use xshell::cmd;

use self::kernel::Kernel;
use crate::arch::Arch;
use crate::qemu_test::emulator;
use crate::report;
use crate::setup::{shell, tool};

#[derive(clap::Args)]
pub struct Args {
    /// A clean Linux source tree. It is built elsewhere. [default: Debian's linux-source-6.12]
    #[arg(long, value_name = "DIR")]
    kernel_src: Option<PathBuf>,
}

const GENERIC: &str = "8regs 8regs_prefetch 32regs 32regs_prefetch";

/// Each CPU, and the SIMD templates that must be compared on it.
const MACHINES: [(&str, &str); 3] = [
    ("max", "sse prefetch64-sse avx"),
    ("Nehalem", "sse prefetch64-sse"),
    ("max,xsave=off", "sse prefetch64-sse"),
];

/// What the kernel prints when something is wrong.
const ALARMS: [&str; 6] = ["WARNING:", "BUG:", "Oops", "Call Trace:", "Kernel panic", "FAIL"];

pub fn run(args: Args) -> Result<()> {
    let kernel = Kernel::require(args.kernel_src.as_deref())?;
    tool::require(&[Arch::X86_64.row().qemu_system])?;
    // Only a clean build shows every warning.
    let work = tempfile::tempdir()?;
    let module = build_module(&kernel, work.path())?;
    let initramfs = build_initramfs(&kernel, &module, work.path())?;
    MACHINES.par_iter().for_each(|&(cpu, simd)| {
        report::case(&format!("linux qemu {cpu:14}"), boot(&kernel, &initramfs, cpu, simd));
    });
    Ok(())
}

fn build_module(kernel: &Kernel, work: &Path) -> Result<PathBuf> {
    let (sh, root) = (shell()?, crate::setup::root());
    for file in sh.read_dir("tests/linux")?.into_iter().filter(|path| path.is_file()) {
        sh.copy_file(file, work)?;
    }
    cmd!(sh, "cargo vendor --quiet --locked --manifest-path tests/linux/Cargo.toml {work}/vendor")
        .quiet()
        .ignore_stdout()
        .run()?;

    let make = kernel
        .make(&sh)?
        .args([format!("M={}", work.display()), format!("RAID_XOR={}", root.display())]);
    let output = make.args(["CLIPPY=1", "modules"]).ignore_status().output()?;
    let log = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    // objtool and modpost only warn, and make still succeeds.
    ensure!(
        output.status.success() && !log.to_lowercase().contains("warning"),
        "the module does not build cleanly:\n{log}"
    );
    println!("the module builds with no warning from clippy, objtool or modpost");
    Ok(work.join("raid_xor_test.ko"))
}

fn build_initramfs(kernel: &Kernel, module: &Path, work: &Path) -> Result<PathBuf> {
    let sh = shell()?;
    sh.change_dir(work);
    cmd!(sh, "gcc -static -O2 -Wall -Wextra -Werror init.c -o init").quiet().run()?;
    let module = module.strip_prefix(work)?.display();
    let list = format!("file /init init 755 0 0\nfile /module.ko {module} 644 0 0\n");
    let archive = sh.cmd(kernel.build.join("usr/gen_init_cpio")).arg("-").stdin(list).output()?;
    sh.write_file("initramfs", archive.stdout)?;
    Ok(work.join("initramfs"))
}

fn boot(kernel: &Kernel, initramfs: &Path, cpu: &str, simd: &str) -> Result<String> {
    let mut qemu = emulator::qemu(Arch::X86_64, cpu);
    qemu.arg("-kernel")
        .arg(kernel.build.join("arch/x86/boot/bzImage"))
        .arg("-initrd")
        .arg(initramfs);
    qemu.args(["-append", "console=ttyS0 reboot=t panic=-1"]);
    let transcript = emulator::run(qemu, tempfile::tempdir()?.path())?;

    let lines = || transcript.serial.lines();
    let compared: Vec<_> =
        lines().filter_map(|line| Some(line.split_once("agrees: ")?.1)).collect();
    let passed = lines().any(|line| line == "PASS")
        && compared.join(" ") == format!("{GENERIC} {simd}")
        && !ALARMS.iter().any(|alarm| transcript.serial.contains(alarm));

    let _together = std::io::stdout().lock();
    if !passed {
        transcript.print();
    }
    ensure!(passed, "see the log above");
    Ok(compared.join(" "))
}
