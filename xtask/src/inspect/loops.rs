//! Counts the instructions in the loops that no benchmark times.

use anyhow::{Context, Result, ensure};

use super::disassembly::{Function, Instruction};
use crate::arch;

/// A template's name and type, and the instructions that one step of `xor_gen` needs for so many
/// sources: a load for each input, the XORs, a store, and loop control.
type Budget = (&'static str, &'static str, fn(usize) -> usize);

/// A step is 64 bytes: four vectors, as in Linux.
const AARCH64: &[Budget] = &[
    ("neon", "Neon<false>", |sources| (sources + 1) + 4 * sources + 1 + 2),
    ("eor3", "Neon<true>", |sources| (sources + 1) + 4 * sources.div_ceil(2) + 1 + 2),
];

/// A step is eight registers, as in Linux. Its control is `vsetvli`, and an add for each pointer.
const RISCV64: &[Budget] =
    &[("rvv", "Rvv", |sources| (sources + 1) + sources + 1 + (sources + 2) + 3)];

pub fn check<'a>(
    target: &str,
    functions: &'a [Function],
) -> impl Iterator<Item = Result<String>> + use<'a> {
    let budgets = match target {
        arch::AARCH64 => AARCH64,
        arch::RISCV64 => RISCV64,
        _ => &[],
    };
    budgets.iter().map(|&(name, kernel, budget)| {
        let mut counts = Vec::new();
        for sources in 1..=4 {
            // The parameters after the kernel are `FOLD` and the number of inputs.
            let ending = format!("::{kernel}, 0, {}>", sources + 1);
            let pass = functions.iter().find(|function| function.name.ends_with(&ending));
            let count =
                pass.and_then(loop_length).with_context(|| format!("no loop in *{ending}"))?;
            ensure!(count <= budget(sources), "{name}: {count} instructions for {sources} sources");
            counts.push(count);
        }
        Ok(format!("{name}: {counts:?} instructions a step for 1 to 4 sources"))
    })
}

/// From the target of the first backward branch, to that branch.
fn loop_length(function: &Function) -> Option<usize> {
    let destination =
        |it: &Instruction| u64::from_str_radix(it.operands.rsplit_once("0x")?.1, 16).ok();
    function
        .instructions
        .iter()
        .enumerate()
        .filter(|(_, it)| it.mnemonic.starts_with('b'))
        .find_map(|(end, branch)| {
            let start = function.instructions[..end]
                .iter()
                .position(|it| Some(it.address) == destination(branch))?;
            Some(end + 1 - start)
        })
}
