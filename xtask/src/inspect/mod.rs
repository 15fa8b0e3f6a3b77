//! `cargo xtask inspect`: checks the machine code of the bare builds.

mod disassembly;
mod instructions;
mod loops;
mod stack;

use anyhow::{Result, ensure};

use self::disassembly::Function;
use crate::setup::target::{self, Profile, Target};
use crate::setup::{apt, shell};

/// For all of tests/boot. This mangling puts type parameters, and so templates, in symbol names.
pub const RUSTFLAGS: &[&str] =
    &["-Dwarnings", "-Crelocation-model=static", "-Csymbol-mangling-version=v0"];

const MOST_X86_64_TEXT: u64 = 48 * 1024;
const MOST_STACK: u64 = 2 * 1024;
const MOST_STACK_WITH_KERNEL_FPU: u64 = 5 * 1024;

/// Targets that are only built.
pub const OTHER_TARGETS: [&str; 4] = [
    "x86_64-unknown-uefi",
    "thumbv7em-none-eabi",
    "riscv32imac-unknown-none-elf",
    "loongarch64-unknown-none-softfloat",
];

pub fn run() -> Result<()> {
    apt::require(&[apt::LLVM])?;
    let mut passed = Vec::new();
    let mut report = |name: &str, profile: Profile, outcome: Result<String>| {
        passed.push(outcome.is_ok());
        let verdict = crate::verdict(outcome.is_ok());
        let detail = outcome.unwrap_or_else(|error| format!("{error:#}"));
        println!("{verdict:4} {name:34} {:7} {detail}", profile.folder());
    };

    for profile in [Profile::Debug, Profile::Release] {
        for name in [target::X86_64, target::X86, target::AARCH64, target::RISCV64] {
            let functions = disassembly::read(name, &build(name, profile)?)?;
            report(name, profile, instructions::check(name, &functions));
            if profile == Profile::Release {
                report(name, profile, check_budgets(name, &functions));
                report(name, profile, check_no_panic(&functions));
                loops::check(name, &functions).for_each(|outcome| report(name, profile, outcome));
            }
        }
        for name in OTHER_TARGETS {
            report(name, profile, build(name, profile).map(|_| "builds and links".to_owned()));
        }
    }
    crate::summarise(&passed)
}

fn build(name: &str, profile: Profile) -> Result<std::path::PathBuf> {
    let (sh, target) = (shell()?, Target::require(name)?);
    let target_dir = crate::root().join("target/bare");
    target
        .cargo(&sh, "rustc", &target_dir, RUSTFLAGS)
        .args(["--manifest-path", "tests/boot/Cargo.toml", "--bin", "bare"])
        .args(profile.flag())
        // Relocations name the callee where the disassembler cannot.
        .args(
            (!name.ends_with("uefi"))
                .then_some(["--", "-Clink-arg=--emit-relocs"])
                .into_iter()
                .flatten(),
        )
        .run()?;
    Ok(target.output(&target_dir, profile.folder()).join("bare"))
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
    ensure!(fits && (name != target::X86_64 || text <= MOST_X86_64_TEXT), "over budget: {figures}");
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
