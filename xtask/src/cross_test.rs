//! `cargo xtask cross-test`: the library's host tests, with their guard pages and long jobs, for
//! other architectures under qemu-user.

use anyhow::{Result, ensure};
use xshell::{Cmd, Shell};

use crate::arch::{self, Arch, Hosted};
use crate::report::{self, Skip};
use crate::setup::target::Target;
use crate::setup::{root, shell, tool};
use crate::test_log::TestLog;

#[derive(clap::Args)]
pub struct Args {
    /// Run only this architecture's cases.
    #[arg(long)]
    arch: Option<Arch>,
    /// Run only cases whose target and CPU contain these words, such as "riscv64" or "cortex-a53".
    filter: Option<String>,
}

pub fn run(Args { arch, filter }: Args) -> Result<()> {
    ensure!(cfg!(target_os = "linux"), Skip::Impossible("qemu-user needs a Linux host".into()));
    let mut cases = Vec::new();
    for hosted in Arch::all().filter(|&it| arch.is_none_or(|arch| arch == it)).flat_map(targets_of)
    {
        for &(cpu, templates) in hosted.cpus {
            cases.push((format!("{:28} {cpu:37}", hosted.target), hosted, cpu, templates));
        }
    }
    cases.retain(|(title, ..)| report::is_selected(title, filter.as_deref()));
    ensure!(!cases.is_empty(), "no case matches");

    let tools = cases.iter().flat_map(|(_, hosted, ..)| [hosted.gcc, hosted.qemu_user]);
    tool::offer(&tools.collect::<Vec<_>>());
    for (title, hosted, cpu, templates) in cases {
        report::case(&title, run_suite(hosted, cpu, templates));
    }
    Ok(())
}

/// 32-bit PowerPC has no row of its own, and counts as PowerPC.
pub fn targets_of(arch: Arch) -> Vec<&'static Hosted> {
    arch.row().hosted.iter().chain((arch == Arch::Powerpc64).then_some(&arch::NO_SIMD)).collect()
}

fn run_suite(hosted: &Hosted, cpu: &str, templates: &[&str]) -> Result<String> {
    tool::require(&[hosted.gcc, hosted.qemu_user])?;
    let log = TestLog::of(cargo_test(&shell()?, hosted, cpu)?)?;
    // The suite ignores a template that the CPU seems not to have.
    for template in templates {
        let prefix = format!("{template}::");
        ensure!(log.passed().any(|test| test.starts_with(&prefix)), "{template} was not tested");
    }
    Ok(format!("{log}, with {}", templates.join(" ")))
}

fn cargo_test<'a>(sh: &'a Shell, hosted: &Hosted, cpu: &str) -> Result<Cmd<'a>> {
    // Static programs need no tree of the target's libraries when they run.
    let linker = format!("-Clinker={}", hosted.gcc.path()?.display());
    let rustflags = [&linker, "-Ctarget-feature=+crt-static"];
    let runner = format!("CARGO_TARGET_{}_RUNNER", hosted.target.to_uppercase().replace('-', "_"));
    Ok(Target::require_hosted(hosted.target)?
        .cargo(sh, "test", &root().join("target/cross"), &rustflags)
        .args(["--locked", "--profile", "emulated", "--package", "raid-xor", "--lib", "--tests"])
        .arg("--no-fail-fast")
        .args(arch::feature_flag(hosted.target))
        .env(runner, format!("{} -cpu {cpu}", hosted.qemu_user.path()?.display()))
        .env("RAID_XOR_EMULATED", "1"))
}
