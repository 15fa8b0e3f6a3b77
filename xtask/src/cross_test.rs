//! `cargo xtask cross-test`: the library's host tests, with their guard pages and long jobs, for
//! other architectures under qemu-user.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use serde_json::Value;
use xshell::{Cmd, Shell, cmd};

use crate::arch::{self, Arch, Hosted};
use crate::report::{self, Skip};
use crate::setup::target::Target;
use crate::setup::{root, shell, tool};
use crate::test_log::TestLog;

/// These reach no code of an architecture's own that the other programs miss. So they run only on the
/// target that is least like the host, which is 32-bit and big-endian.
const PORTABLE: [&str; 4] = ["arguments", "calibration", "portable", "raid5"];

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
    let tested: BTreeSet<_> = log.passed().filter_map(template_tested_by).collect();
    let xor = templates.iter().map(|&name| ("XOR", name));
    for wanted @ (family, name) in xor.chain(hosted.raid6.iter().map(|&name| ("RAID 6", name))) {
        ensure!(tested.contains(&wanted), "{family}'s {name} was not tested");
    }
    Ok(format!("{log}, with {}; RAID 6 with {}", templates.join(" "), hosted.raid6.join(" ")))
}

/// Tests are named `TEMPLATE::...` for XOR, and `TEMPLATE::raid6::...` for RAID 6.
fn template_tested_by(test: &str) -> Option<(&str, &str)> {
    let (template, rest) = test.split_once("::")?;
    Some((if rest.starts_with("raid6::") { "RAID 6" } else { "XOR" }, template))
}

/// The names of the library's test programs that are worth building for this target.
fn test_programs(sh: &Shell, hosted: &Hosted) -> Result<Vec<String>> {
    let metadata = cmd!(sh, "cargo metadata --no-deps --format-version=1").read()?;
    let metadata: Value = serde_json::from_str(&metadata)?;
    let packages = metadata["packages"].as_array().into_iter().flatten();
    let library = packages.filter(|package| package["name"] == "raid-xor");
    let programs = library.filter_map(|package| package["targets"].as_array()).flatten();
    let names = programs.filter(|it| it["kind"][0] == "test").filter_map(|it| it["name"].as_str());
    let is_wanted = |name: &&str| hosted.target == arch::NO_SIMD.target || !PORTABLE.contains(name);
    Ok(names.filter(is_wanted).map(str::to_owned).collect())
}

fn cargo_test<'a>(sh: &'a Shell, hosted: &Hosted, cpu: &str) -> Result<Cmd<'a>> {
    // Static programs need no tree of the target's libraries when they run.
    let linker = format!("-Clinker={}", hosted.gcc.path()?.display());
    let rustflags = [&linker, "-Ctarget-feature=+crt-static"];
    let runner = format!("CARGO_TARGET_{}_RUNNER", hosted.target.to_uppercase().replace('-', "_"));
    Ok(Target::require_hosted(hosted.target)?
        .cargo(sh, "test", &root().join("target/cross"), &rustflags)
        .args(["--locked", "--profile", "emulated", "--package", "raid-xor", "--lib"])
        .args(test_programs(sh, hosted)?.iter().map(|name| format!("--test={name}")))
        .arg("--no-fail-fast")
        .args(arch::feature_flag(hosted.target))
        .env(runner, format!("{} -cpu {cpu}", hosted.qemu_user.path()?.display()))
        // Some tests panic on purpose, and a backtrace is slow under emulation.
        .env("RUST_BACKTRACE", "0")
        .env("RAID_XOR_EMULATED", "1"))
}
