//! `cargo xtask test`: runs the other checks, several at a time.

use std::sync::{Mutex, PoisonError};
use std::{iter, panic, thread};

use anyhow::Result;
use clap::Parser;
use xshell::cmd;

use crate::arch::Arch;
use crate::setup::shell;
use crate::test_log::TestLog;
use crate::{Command, cross_test, lint, report};

#[derive(clap::Args)]
pub struct Args {
    /// Run every check, for every architecture. It needs many emulators and compilers.
    #[arg(long)]
    all: bool,
    /// Run inspect, qemu-test and cross-test for this architecture, and nothing else.
    #[arg(long, conflicts_with = "all")]
    arch: Option<Arch>,
}

/// All that `--all` runs beside the host tests. The longest are first, so that no core is left with
/// one at the end.
const COMMANDS: [&str; 9] = [
    "linux-test",
    "cross-test",
    "qemu-test",
    "sanitizer-test",
    "target-test",
    "inspect",
    "c-test",
    "lint",
    "package-test",
];

/// A name for the lines that it prints, and what it runs.
type Step = (&'static str, Box<dyn FnOnce() -> Result<()> + Send>);

pub fn run(Args { all, arch }: Args) -> Result<()> {
    if let Some(arch) = arch {
        return side_by_side(steps_for(arch));
    }
    // These go alone: they run a program in `target` that other steps' builds would replace.
    report::step("host tests", host_tests)?;
    side_by_side(if all {
        COMMANDS.map(|name| command(name, &[])).into()
    } else {
        let boot = command("qemu-test", &["--arch=x86_64", "qemu max default"]);
        vec![boot, ("lint", Box::new(lint::run_for_host))]
    })
}

/// Most steps keep only one core busy, or wait for downloads, so each core takes its own.
fn side_by_side(steps: Vec<Step>) -> Result<()> {
    let steps = Mutex::new(steps.into_iter());
    let next = || steps.lock().unwrap_or_else(PoisonError::into_inner).next();
    let take_turns = || iter::from_fn(next).try_for_each(|(name, run)| report::step(name, run));
    thread::scope(|scope| {
        let lanes: Vec<_> =
            (0..thread::available_parallelism()?.get()).map(|_| scope.spawn(take_turns)).collect();
        lanes
            .into_iter()
            .try_for_each(|lane| lane.join().unwrap_or_else(|it| panic::resume_unwind(it)))
    })
}

fn command(name: &'static str, arguments: &[&str]) -> Step {
    let command = Command::parse_from([&["xtask", name], arguments].concat());
    (name, Box::new(|| command.run()))
}

fn steps_for(arch: Arch) -> Vec<Step> {
    let (flag, row) = (format!("--arch={}", arch.name()), arch.row());
    let mut steps = vec![command("qemu-test", &[&flag])];
    if !cross_test::targets_of(arch).is_empty() {
        steps.push(command("cross-test", &[&flag]));
    }
    if row.code.is_some() {
        // A name selects the longer names that hold it, too.
        let targets = [&[row.bare], row.variants].concat();
        let is_covered = |name: &str| targets.iter().any(|&it| it != name && name.contains(it));
        let shortest = targets.iter().filter(|name| !is_covered(name));
        steps.extend(shortest.map(|name| command("inspect", &[name])));
    }
    steps
}

fn host_tests() -> Result<()> {
    let sh = shell()?;
    // The benchmark has no tests, and its peers take long to build.
    let cargo = cmd!(sh, "cargo test --locked --workspace --exclude raid-xor-bench --no-fail-fast");
    report::case("the workspace", TestLog::of(cargo).map(|log| log.to_string()));
    Ok(())
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;

    #[test]
    fn all_runs_every_check() {
        let not_checks = ["demo", "test", "bench", "staticlib"];
        for name in Command::command().get_subcommands().map(clap::Command::get_name) {
            assert!(COMMANDS.contains(&name) || not_checks.contains(&name), "--all lacks {name}");
        }
    }

    #[test]
    fn the_hosted_workflow_runs_what_all_does() {
        let workflow = include_str!("../../.github/workflows/ci.yml");
        let mut jobs: Vec<_> = Arch::all().map(|it| format!("test --arch {}", it.name())).collect();
        let covered: Vec<_> = Arch::all().flat_map(steps_for).map(|(name, _)| name).collect();
        jobs.extend(COMMANDS.into_iter().filter(|it| !covered.contains(it)).map(str::to_owned));
        for job in jobs.iter().map(String::as_str).chain(["test"]) {
            assert!(workflow.lines().any(|line| line.trim() == format!("- {job}")), "no {job}");
        }
    }
}
