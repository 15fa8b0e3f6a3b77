//! The worst stack use, from each function's frame and the call graph.

use std::sync::LazyLock;

use anyhow::{Context, Result, ensure};
use regex::Regex;

use super::disassembly::Function;

/// Lowering or aligning the stack pointer by a constant, on x86, AArch64 or RISC-V.
static GROWS: LazyLock<Regex> = LazyLock::new(|| {
    let forms = [
        r"(?:sub|and) [re]sp, -?(\d+)",
        r"sub (?:sp|x9), sp, #(\d+)",
        r"st[rp] .*\[sp, #-(\d+)\]!",
        r"addi sp, sp, -(\d+)",
    ];
    Regex::new(&format!("^(?:{})$", forms.join("|"))).expect("a valid pattern")
});

/// Growth by an amount that the instruction does not show.
static OPAQUE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(sub [re]?sp, (sp, )?[a-z]\w*$|sub .*sp.*lsl)").expect("a valid pattern")
});

/// Room for a return address, a pushed word, or the rounding of an aligned frame.
const WORD: u64 = 8;
const ALIGNMENT: u64 = 64;

/// An upper bound: it adds up every push and adjustment, on whichever path.
fn frame(function: &Function) -> Result<u64> {
    let mut bytes = WORD;
    for it in &function.instructions {
        let text = format!("{} {}", it.mnemonic, it.operands);
        ensure!(!OPAQUE.is_match(&text), "cannot bound `{text}` in {}", function.name);
        if let Some(amount) = GROWS.captures(&text) {
            bytes += amount.extract::<1>().1[0].parse::<u64>()?;
        } else if it.mnemonic.starts_with("push") {
            bytes += if it.operands.starts_with('r') { WORD } else { WORD / 2 };
        } else if text.starts_with("and sp") || text.starts_with("andi sp") {
            bytes += ALIGNMENT;
        }
    }
    Ok(bytes)
}

/// The most stack that a call of any of `roots` can use. The jobs do not recurse.
pub fn deepest<'a>(
    functions: &'a [Function],
    roots: impl Iterator<Item = &'a Function>,
) -> Result<u64> {
    fn depth(functions: &[Function], function: &Function) -> Result<u64> {
        let mut below = 0;
        for &callee in &function.callees {
            below = below.max(depth(functions, &functions[callee])?);
        }
        Ok(frame(function)? + below)
    }
    let depths = roots.map(|root| depth(functions, root)).collect::<Result<Vec<_>>>()?;
    depths.into_iter().max().context("no job was found")
}
