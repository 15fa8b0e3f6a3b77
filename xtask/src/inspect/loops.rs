//! Counts the instructions in the loops that no benchmark times.

use anyhow::{Context, Result, ensure};

use super::program::{Function, Program};
use crate::arch::code::Template;

/// One step of `xor_gen`, for 1 to 4 sources. `None` for a template that is timed instead.
pub fn check_xor(program: &Program, template: &Template) -> Option<Result<String>> {
    let (owner, budget) = (template.may_use.owner, template.step?);
    // The parameters after the loop are `FOLD` and the number of inputs.
    let count = |sources| {
        within(
            program,
            &format!(r"::dispatch::\w+::<.*{owner}, 0, {}>$", sources + 1),
            budget(sources),
        )
    };
    let counts = (1..=4).map(count).collect::<Result<Vec<_>>>();
    Some(counts.map(|counts| {
        format!("{}: {counts:?} instructions a step for 1 to 4 sources", template.name)
    }))
}

/// What each data block adds to one step of `generate`.
pub fn check_raid6(program: &Program, template: &Template) -> Option<Result<String>> {
    // The recipe that sums Q, and writes P and Q.
    const GENERATE: u16 = 0b110_0000_0010;
    let pattern = format!(r"{} as .*Raid6Loop>::\w+::<{GENERATE}>$", template.may_use.owner);
    let count = within(program, &pattern, template.step?(1));
    Some(count.map(|count| {
        format!("RAID 6's {}: {count} instructions a step for each block", template.name)
    }))
}

fn within(program: &Program, pattern: &str, budget: usize) -> Result<usize> {
    let function = &program.functions[program.find(pattern)?[0]];
    let count = loop_length(function).with_context(|| format!("no loop in {}", function.name()))?;
    ensure!(count <= budget, "{count} instructions a step in {}", function.name());
    Ok(count)
}

/// From the target of the first backward branch, to that branch.
fn loop_length(function: &Function) -> Option<usize> {
    (0..function.instructions.len()).find_map(|end| {
        function.successors(end).find(|&start| start <= end).map(|start| end + 1 - start)
    })
}
