//! The size of each template's code.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};

use super::calls::Calls;
use crate::arch::code::Template;

/// The integer templates, and all that the templates share.
const MAX_SHARED_TEXT: u64 = 24_000;

/// A kernel has one guard, so only `KernelFpu`'s entry points count.
const OTHER_GUARDS: &str = "MachineFpu|NoGuard";

pub fn check(
    what: &str,
    templates: &[Template],
    calls: &Calls<'_>,
    entries: &str,
) -> Result<String> {
    let (program, other_guards) = (calls.program, calls.program.find(OTHER_GUARDS)?);
    let mut roots = calls.roots(entries)?;
    let mut unguarded = Vec::new();
    for template in templates.iter().filter(|it| it.may_use.mnemonics.is_empty()) {
        unguarded.extend(program.find(template.may_use.owner)?);
    }
    unguarded.extend(program.find("::Int,")?);
    roots.retain(|it| !other_guards.contains(&it.function) || unguarded.contains(&it.function));
    let mut left: BTreeSet<_> = calls.reachable(roots).keys().map(|node| node.function).collect();
    left.retain(|&index| program.functions[index].name().contains("raid_xor"));
    let size = |index: usize| program.functions[index].size;
    let total: u64 = left.iter().copied().map(size).sum();

    let mut sizes = Vec::new();
    for template in templates {
        let own = program.find(template.may_use.owner)?.into_iter().filter(|it| left.remove(it));
        sizes.push((template.name, own.map(size).sum(), template.max_text));
    }
    sizes.push(("integer and shared", left.into_iter().map(size).sum(), MAX_SHARED_TEXT));

    let figures: Vec<_> = sizes.iter().map(|(name, bytes, _)| format!("{name} {bytes}")).collect();
    let figures = format!("{total} bytes of text for {what}: {}", figures.join(", "));
    for (name, bytes, budget) in sizes {
        ensure!((1..=budget).contains(&bytes), "{figures}; the budget for \"{name}\" is {budget}");
    }
    Ok(figures)
}
