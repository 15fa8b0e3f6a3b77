//! `cargo xtask inspect`: checks the machine code of the bare builds.

mod disassembly;
mod instructions;
mod loops;
mod stack;

use anyhow::{Result, ensure};

use self::disassembly::Function;
use crate::arch::{self, Arch};
use crate::setup::target::{Profile, Target};
use crate::setup::tool;
use crate::users;

const MOST_X86_64_TEXT: u64 = 48 * 1024;
const MOST_STACK: u64 = 2 * 1024;
const MOST_STACK_WITH_KERNEL_FPU: u64 = 5 * 1024;

pub fn run() -> Result<()> {
    tool::require(&[tool::LLVM])?;
    let report = |name: &str, profile: Profile, outcome: Result<String>| {
        crate::report::case(&format!("{name:34} {:7}", profile.folder()), outcome);
    };

    for profile in [Profile::Debug, Profile::Release] {
        for name in Arch::all().map(|arch| arch.row().bare) {
            let functions = disassembly::read(name, &build(name, profile)?)?;
            report(name, profile, instructions::check(name, &functions));
            if profile == Profile::Release {
                report(name, profile, check_budgets(name, &functions));
                report(name, profile, check_no_panic(&functions));
                loops::check(name, &functions).for_each(|outcome| report(name, profile, outcome));
            }
        }
    }
    Ok(())
}

fn build(name: &str, profile: Profile) -> Result<std::path::PathBuf> {
    let level = if profile == Profile::Debug { "0" } else { "3" };
    users::build_bare(&Target::require(name)?, users::Build::OptLevel(level))
}

fn check_budgets(name: &str, functions: &[Function]) -> Result<String> {
    let jobs = |with_kernel_fpu| {
        functions.iter().filter(move |function| {
            function.name.starts_with("raid_xor::fused::")
                && function.name.contains("KernelFpu") == with_kernel_fpu
        })
    };
    let (alone, guarded) =
        (stack::deepest(functions, jobs(false))?, stack::deepest(functions, jobs(true))?);

    // A kernel has one guard, so the second one's entry points are not counted.
    let roots = jobs(false).chain(jobs(true)).filter(|function| !function.name.contains("NoGuard"));
    let reached = disassembly::reachable(functions, roots);
    let text: u64 =
        reached.iter().filter(|function| function.is_ours()).map(|function| function.size).sum();

    let figures =
        format!("templates: {text} bytes of text; stack: {alone} bytes, {guarded} with KernelFpu");
    let fits = alone <= MOST_STACK && guarded <= MOST_STACK_WITH_KERNEL_FPU;
    ensure!(fits && (name != arch::X86_64 || text <= MOST_X86_64_TEXT), "over budget: {figures}");
    Ok(figures)
}

fn check_no_panic(functions: &[Function]) -> Result<String> {
    let panics =
        |function: &Function| function.name.contains("panic") || function.name.contains("_fail");
    for function in functions.iter().filter(|function| function.is_ours()) {
        let reached = disassembly::reachable(functions, [function].into_iter());
        if let Some(panic) = reached.into_iter().find(|callee| panics(callee)) {
            anyhow::bail!("{} can reach {}", function.name, panic.name);
        }
    }
    Ok("no path leads to a panic".to_owned())
}
