//! Counts the instructions in the loops that no benchmark times.

use anyhow::{Context, Result, ensure};

use super::program::{Function, Program};
use crate::arch::code::Template;

pub fn check(program: &Program, template: &Template, budget: fn(usize) -> usize) -> Result<String> {
    let (name, mut counts) = (template.name, Vec::new());
    for sources in 1..=4 {
        // The parameters after the loop are `FOLD` and the number of inputs.
        let pattern = format!("::pass_of::<.*{}, 0, {}>$", template.may_use.owner, sources + 1);
        let pass = &program.functions[program.find(&pattern)?[0]];
        let count = loop_length(pass).with_context(|| format!("no loop in {}", pass.name()))?;
        ensure!(count <= budget(sources), "{name}: {count} instructions for {sources} sources");
        counts.push(count);
    }
    Ok(format!("{name}: {counts:?} instructions a step for 1 to 4 sources"))
}

/// From the target of the first backward branch, to that branch.
fn loop_length(function: &Function) -> Option<usize> {
    (0..function.instructions.len()).find_map(|end| {
        function.successors(end).find(|&start| start <= end).map(|start| end + 1 - start)
    })
}
