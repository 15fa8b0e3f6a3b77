//! `cargo xtask inspect`: checks the machine code of tests/users' `bare`, which links the whole
//! library. Each check fails if a pattern that it relies on matches nothing.

mod calls;
mod instructions;
mod layers;
mod loops;
mod pattern;
mod program;
mod stack;
mod text;

use std::path::Path;

use anyhow::{Result, bail, ensure};
use rayon::prelude::*;

use self::calls::Calls;
use self::layers::{RAID6_ENTRIES, XOR_ENTRIES};
use self::program::{Function, Program};
use self::stack::Stack;
use crate::arch::code::Code;
use crate::arch::{self, Arch};
use crate::report;
use crate::setup::llvm;
use crate::setup::target::Target;
use crate::users::{self, Build};

#[derive(clap::Args, Default)]
pub struct Args {
    /// Inspect only builds whose target and level contain these words, such as "riscv64 level=z".
    filter: Option<String>,
}

const RELEASE: &str = "3";
/// Cargo's default `dev` profile.
const UNOPTIMISED: &str = "0";
const OPT_LEVELS: [&str; 3] = [UNOPTIMISED, RELEASE, "z"];

// The modules of `bare`, each of which calls one part of the interface.
const JOBS: &str = r"^bare::jobs::\w+$";
const RAID6_JOBS: &str = r"^bare::jobs::raid6_\w+$";
const XOR_JOBS: &str = r"^bare::jobs::xor_\w+$";
const SET_UP: &str = r"^bare::(lock_free|locking)::\w+$";
const LOCK_FREE: &str = r"^bare::(jobs|lock_free)::\w+$";
const EVERYTHING: &str = r"^bare::(jobs|lock_free|locking)::\w+$";

pub fn run(Args { filter }: Args) -> Result<()> {
    let mut builds = Vec::new();
    for row in Arch::all().map(Arch::row) {
        let Some(code) = row.code else { continue };
        builds.extend(OPT_LEVELS.map(|level| (code, row.bare, level)));
        for &variant in row.variants {
            builds.push((code, variant, RELEASE));
        }
        // An unoptimised build is the likeliest to spill a register.
        if let Some((variant, _)) = code.hard_float {
            builds.push((code, variant, UNOPTIMISED));
        }
    }
    let title = |name: &str, level: &str| format!("{name:34} opt-level={level}");
    builds.retain(|(_, name, level)| report::is_selected(&title(name, level), filter.as_deref()));
    ensure!(!builds.is_empty(), "no build matches");

    let objdump = llvm::require("llvm-objdump")?;
    // rustup cannot add two targets at once.
    let targets: Vec<_> = builds.iter().map(|(_, name, _)| Target::require(name)).collect();
    builds.iter().zip(&targets).par_bridge().for_each(|(&(code, name, level), target)| {
        let title = title(name, level);
        match target.as_ref().map(|target| inspect(code, target, level, &objdump)) {
            Ok(Ok(outcomes)) => outcomes.into_iter().for_each(|it| report::case(&title, it)),
            Ok(Err(error)) => report::stopped(&title, &error),
            Err(error) => report::stopped(&title, error),
        }
    });
    Ok(())
}

fn inspect(
    code: &Code,
    target: &Target,
    level: &'static str,
    objdump: &Path,
) -> Result<Vec<Result<String>>> {
    let program =
        Program::read(code, objdump, &users::build_bare(target, Build::OptLevel(level))?)?;
    let calls = Calls::of(&program, !code.guard.mnemonics.is_empty())?;
    calls.require_complete(EVERYTHING)?;

    let vectors = match code.hard_float {
        Some((name, saved)) if name == target.name => {
            instructions::check_no_spill(code, &calls, JOBS, saved)
        }
        _ => instructions::check(code, &program),
    };
    let mut outcomes = vec![vectors, check_reach(code, &calls, level)];
    outcomes.extend(check_stack(code, &calls, stack_budgets(&target.name, level)?));
    if level == RELEASE && target.name == Arch::of(&target.name)?.row().bare {
        outcomes.push(text::check("XOR", code.templates, &calls, XOR_ENTRIES));
        outcomes.push(text::check("RAID 6", code.raid6_templates, &calls, RAID6_ENTRIES));
        outcomes.extend(code.templates.iter().filter_map(|it| loops::check_xor(&program, it)));
        outcomes
            .extend(code.raid6_templates.iter().filter_map(|it| loops::check_raid6(&program, it)));
    }
    Ok(outcomes)
}

/// For a job, and for set-up. Each frame has 160 bytes more on s390x, and 32 on PowerPC and UEFI. An unoptimised
/// build's use is reported, and has no budget.
fn stack_budgets(target: &str, level: &str) -> Result<(i64, i64)> {
    Ok(match Arch::of(target)? {
        _ if level == UNOPTIMISED => (i64::MAX / 2, i64::MAX / 2),
        Arch::S390x => (3072, 4608),
        Arch::Powerpc64 => (2048, 3328),
        _ if target == arch::UEFI => (2048, 3328),
        _ => (2048, 3072),
    })
}

fn check_stack(code: &Code, calls: &Calls<'_>, (jobs, set_up): (i64, i64)) -> [Result<String>; 3] {
    // Only beside a guard that saves nothing does a check take a kilobyte for its partial sums.
    const MUCH_ROOM: &str = r"::Check<\d{4}>";
    const FOR_SUMS: i64 = 768;
    [
        (XOR_JOBS, jobs, "an XOR job"),
        (RAID6_JOBS, jobs, "a RAID 6 job"),
        (SET_UP, set_up, "init, registration and calibration"),
    ]
    .map(|(roots, budget, what)| {
        let stock = Stack::new(code, calls, Some(MUCH_ROOM))?.bound(roots, budget)?;
        let any = Stack::new(code, calls, None)?.bound(roots, budget + FOR_SUMS)?;
        Ok(format!("{stock} bytes of stack for {what}, or {any} if the guard saves nothing"))
    })
}

/// What some parts of the interface must never come to.
fn check_reach(code: &Code, calls: &Calls<'_>, level: &str) -> Result<String> {
    let mut kept = Vec::new();
    // `control` must come to it, or the test is blind.
    let mut forbid = |what, roots, control, is_it: &dyn Fn(&Function) -> bool| {
        ensure!(calls.chain(control, is_it)?.is_some(), "found no {what}, even from `{control}`");
        if let Some(chain) = calls.chain(roots, is_it)? {
            bail!("these calls lead to a forbidden {what}:{chain}");
        }
        kept.push(format!("no {what}"));
        Ok(())
    };
    let holds = |pattern| {
        let pattern = pattern::whole(pattern)?;
        anyhow::Ok(move |it: &Function| it.instructions.iter().any(|it| pattern.is_match(&it.text)))
    };
    // These can hang an Arm CPU whose MMU is off.
    forbid("atomic read-modify-write", LOCK_FREE, "^bare::locking::", &holds(code.atomic)?)?;
    if let Some(probe) = code.slow_probe {
        forbid(probe, JOBS, "^bare::lock_free::init$", &holds(probe)?)?;
    }
    // Lower levels keep checks that cannot fail.
    if level == RELEASE {
        let panics = |it: &Function| it.name().starts_with("core::panicking::");
        forbid("panic", EVERYTHING, "^bare::controls::panics$", &panics)?;
    }
    Ok(format!("{} where forbidden", kept.join(", ")))
}
