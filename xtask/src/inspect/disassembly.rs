//! An executable as functions, instructions and calls.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Result, ensure};
use regex::Regex;
use xshell::cmd;

use crate::arch::Arch;
use crate::setup::shell;

pub struct Instruction {
    pub address: u64,
    pub mnemonic: String,
    /// Without symbols and comments.
    pub operands: String,
}

pub struct Function {
    /// Demangled, with its type parameters.
    pub name: String,
    pub size: u64,
    pub instructions: Vec<Instruction>,
    /// Every other function that it names, by index.
    pub callees: BTreeSet<usize>,
}

impl Function {
    pub fn is_ours(&self) -> bool {
        self.name.contains("raid_xor")
    }
}

pub fn read(target: &str, executable: &Path) -> Result<Vec<Function>> {
    let sh = shell()?;
    let option = Arch::of(target)?.row().disassembler;
    let symbols =
        cmd!(sh, "llvm-nm --print-size --defined-only --numeric-sort {executable}").read()?;
    let listing = cmd!(sh, "llvm-objdump -dr --no-show-raw-insn {option} {executable}").read()?;

    // Identical functions are merged, and so several symbols may share an address.
    let (mut functions, mut by_address, mut by_symbol) =
        (Vec::new(), BTreeMap::new(), BTreeMap::new());
    for symbol in Regex::new(r"(?m)^(\w+) (0*[1-9a-f]\w*) [tTW] (\S+)$")?.captures_iter(&symbols) {
        let (_, [address, size, symbol]) = symbol.extract();
        let size = u64::from_str_radix(size, 16)?;
        let index = *by_address.entry(u64::from_str_radix(address, 16)?).or_insert_with(|| {
            let name = format!("{:#}", rustc_demangle::demangle(symbol));
            functions.push(Function {
                name,
                size,
                instructions: Vec::new(),
                callees: BTreeSet::new(),
            });
            functions.len() - 1
        });
        by_symbol.insert(symbol, index);
    }

    let line = Regex::new(r"^\s*([0-9a-f]+):\s+(\S+)\s*(.*?)\s*(<\S+>|# .*|//.*)?$")?;
    for text in listing.lines() {
        let Some(parts) = line.captures(text) else { continue };
        let address = u64::from_str_radix(&parts[1], 16)?;
        let Some((start, &index)) = by_address.range(..=address).next_back() else { continue };
        let function = &mut functions[index];
        if address >= start + function.size {
            continue;
        }
        let words = text
            .split(|c: char| c.is_whitespace() || "<>+-".contains(c))
            .skip_while(|word| *word != &parts[2]);
        function.callees.extend(
            words.skip(1).filter_map(|word| by_symbol.get(word)).filter(|&&callee| callee != index),
        );
        if !parts[2].starts_with("R_") {
            let (mnemonic, operands) = (parts[2].to_owned(), parts[3].to_owned());
            function.instructions.push(Instruction { address, mnemonic, operands });
        }
    }
    // These call whichever kernel they are given, through pointers.
    let passes = (0..functions.len()).filter(|&index| {
        ["::passes::pass::<", "::passes::update::<", "::passes::cancels::<"]
            .iter()
            .any(|pass| functions[index].name.contains(pass))
    });
    let passes: Vec<_> = passes.collect();
    for function in
        functions.iter_mut().filter(|function| function.name.ends_with("Job>::in_pieces"))
    {
        function.callees.extend(&passes);
    }
    ensure!(functions.iter().any(Function::is_ours), "no function of the library was found");
    Ok(functions)
}

/// `roots`, and all that they call.
pub fn reachable<'a>(
    functions: &'a [Function],
    roots: impl Iterator<Item = &'a Function>,
) -> Vec<&'a Function> {
    let mut found: Vec<_> = roots.collect();
    let mut next = 0;
    while let Some(function) = found.get(next) {
        for callee in function.callees.iter().map(|&index| &functions[index]) {
            if !found.iter().any(|&known| std::ptr::eq(known, callee)) {
                found.push(callee);
            }
        }
        next += 1;
    }
    found
}
