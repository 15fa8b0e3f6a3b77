//! An executable as functions and instructions.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Result, ensure};
use object::{Object, ObjectSymbol, SymbolKind};
use regex::Regex;
use xshell::cmd;

use super::pattern::whole;
use crate::arch::code::Code;
use crate::setup::{capture, shell};

pub struct Program {
    pub functions: Vec<Function>,
}

#[derive(Default)]
pub struct Function {
    /// Demangled, with type parameters. Identical functions are merged, so there may be several.
    pub names: Vec<String>,
    pub size: u64,
    pub instructions: Vec<Instruction>,
}

pub struct Instruction {
    pub address: u64,
    /// `mnemonic operands`, without symbols and comments.
    pub text: String,
    pub kind: Kind,
    /// The address that it leads to, if it is direct.
    pub target: Option<u64>,
    /// The other functions that it names, by index.
    pub mentions: BTreeSet<usize>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Plain,
    Call,
    Branch,
    Jump,
    Stop,
}

impl Instruction {
    pub fn mnemonic(&self) -> &str {
        self.text.split(' ').next().unwrap_or_default()
    }

    /// Whether it goes wherever a pointer says: to a function, or to a case of a `match`.
    pub fn is_indirect(&self) -> bool {
        matches!(self.kind, Kind::Call | Kind::Jump)
            && self.target.is_none()
            && self.mentions.is_empty()
    }
}

impl Function {
    pub fn name(&self) -> &str {
        &self.names[0]
    }

    /// Whether the compiler has cut it out of several functions. It is only ever called directly.
    pub fn is_outlined(&self) -> bool {
        self.name().starts_with("OUTLINED_FUNCTION_")
    }

    pub fn is(&self, pattern: &Regex) -> bool {
        self.names.iter().any(|name| pattern.is_match(name))
    }

    /// The instructions, by index, that may run next. It leaves out the cases of a `match`.
    pub fn successors(&self, at: usize) -> impl Iterator<Item = usize> {
        let it = &self.instructions[at];
        let goes_on =
            !matches!(it.kind, Kind::Jump | Kind::Stop) && at + 1 < self.instructions.len();
        let find = |target| self.instructions.binary_search_by_key(&target, |it| it.address).ok();
        let taken = it.target.filter(|_| it.kind != Kind::Call).and_then(find);
        goes_on.then_some(at + 1).into_iter().chain(taken)
    }
}

impl Program {
    pub fn read(code: &Code, objdump: &Path, executable: &Path) -> Result<Self> {
        let (sh, option) = (shell()?, code.disassembler);
        let options = ["-dr", "--no-show-raw-insn", "--no-print-imm-hex", option];
        let listing = capture(cmd!(sh, "{objdump} {options...} {executable}"))?;
        let bytes = std::fs::read(executable)?;
        let file = object::File::parse(&*bytes)?;
        let symbols = file.symbols().filter(|symbol| symbol.kind() == SymbolKind::Text);
        // The lowest bit marks Arm's Thumb code.
        let thumb = u64::from(file.architecture() == object::Architecture::Arm);
        let symbols = symbols.map(|it| Ok((it.name()?, it.address() & !thumb, it.size())));
        Self::parse(code, symbols.collect::<Result<_>>()?, &listing)
    }

    /// `symbols` holds each function's mangled name, address and size, which is 0 if unknown.
    pub fn parse(code: &Code, mut symbols: Vec<(&str, u64, u64)>, listing: &str) -> Result<Self> {
        symbols.sort_by_key(|&(_, address, _)| address);
        let (mut functions, mut starts) = (Vec::new(), BTreeMap::new());
        let mut by_symbol = BTreeMap::<_, Vec<_>>::new();
        for (symbol, address, size) in symbols {
            let index = *starts.entry(address).or_insert_with(|| {
                functions.push(Function { size, ..Function::default() });
                functions.len() - 1
            });
            functions[index].names.push(format!("{:#}", rustc_demangle::demangle(symbol)));
            by_symbol.entry(symbol).or_default().push(index);
        }

        let flow = &code.flow;
        let kinds = [
            (whole(flow.stop)?, Kind::Stop),
            (whole(flow.call)?, Kind::Call),
            (whole(flow.jump)?, Kind::Jump),
            (whole(flow.branch)?, Kind::Branch),
        ];
        let hex = |digits: &str| u64::from_str_radix(digits, 16).ok();
        for line in listing.lines() {
            let Some((address, rest)) = line.trim_start().split_once(':') else { continue };
            let Some(address) = hex(address) else { continue };
            let Some((start, &index)) = starts.range(..=address).next_back() else { continue };
            let function = &mut functions[index];
            if function.size != 0 && address >= start + function.size {
                continue;
            }
            let words: Vec<_> = rest.split_whitespace().collect();
            if words.first().is_some_and(|word| word.starts_with("R_")) {
                let symbol = words.get(1).and_then(|word| word.split(['+', '-']).next());
                let named = symbol.and_then(|symbol| by_symbol.get(symbol)).into_iter().flatten();
                if let Some(it) = function.instructions.last_mut().filter(|it| it.target.is_none())
                {
                    it.mentions.extend(named.filter(|&&other| other != index));
                }
                continue;
            }
            // 32-bit Arm has constants among its code, and jumps over the other instruction set's `isb`.
            let is_data = words.iter().any(|word| [".word", ".short", ".byte"].contains(word));
            let is_skipped = function.instructions.last().is_some_and(|it| it.kind == Kind::Jump);
            ensure!(
                is_skipped || !words.contains(&"<unknown>"),
                "cannot decode {} at {address:#x}",
                function.name()
            );
            let is_remark = |word: &&str| word.starts_with('<') || ["#", "//", "@"].contains(word);
            let (words, remarks) =
                words.split_at(words.iter().position(is_remark).unwrap_or(words.len()));
            let mut text = if is_data { ".data".to_owned() } else { words.join(" ") };
            // x86's prefix gets a line of its own.
            if function.instructions.pop_if(|it| it.text == "lock").is_some() {
                text.insert_str(0, "lock ");
            }
            let kind = kinds.iter().find(|(pattern, _)| pattern.is_match(&text));
            let kind = kind.map_or(Kind::Plain, |&(_, kind)| kind);
            // LoongArch's branches give their distance instead. Its `jirl` starts from a register.
            let distance = words.last().filter(|_| text.starts_with('b') && !remarks.is_empty());
            let target = (text.rsplit_once(" 0x").and_then(|it| hex(it.1)))
                .or_else(|| address.checked_add_signed(distance?.parse().ok()?))
                .filter(|_| kind != Kind::Plain);
            // PowerPC enters a function of its own module two instructions in.
            let callee = target.and_then(|target| {
                let (&start, &callee) = starts.range(..=target).next_back()?;
                [0, 8].contains(&(target - start)).then_some(callee)
            });
            // A jump to its own start is a loop, but a call of it is recursion.
            let mentions = callee.filter(|&callee| callee != index || kind == Kind::Call);
            let mentions = mentions.into_iter().collect();
            function.instructions.push(Instruction { address, text, kind, target, mentions });
        }
        functions.iter_mut().for_each(|function| resolve_two_step_calls(function, &starts));
        Ok(Self { functions })
    }

    /// The functions that match `pattern`, by index. A pattern that matches none is an error.
    pub fn find(&self, pattern: &str) -> Result<Vec<usize>> {
        let regex = Regex::new(pattern)?;
        let found: Vec<_> =
            (0..self.functions.len()).filter(|&index| self.functions[index].is(&regex)).collect();
        ensure!(!found.is_empty(), "no function matches `{pattern}`");
        Ok(found)
    }
}

/// A far call first loads its address into a register, and only that step names the callee.
fn resolve_two_step_calls(function: &mut Function, starts: &BTreeMap<u64, usize>) {
    for at in 1..function.instructions.len() {
        let [load, call] = &mut function.instructions[at - 1..=at] else { continue };
        let register = load.text.split([' ', ',']).nth(1);
        let uses_it = call.text.split([' ', ',', '(', ')']).any(|word| Some(word) == register);
        if load.kind == Kind::Plain && call.is_indirect() && uses_it {
            // Local functions can share a name, so an address is the better witness.
            if let Some(&callee) = riscv_far_target(load, call).and_then(|it| starts.get(&it)) {
                load.mentions.retain(|&named| named == callee);
            }
            call.mentions = load.mentions.clone();
        }
    }
}

/// Where `auipc r, pages` and then `jalr offset(r)` lead.
fn riscv_far_target(load: &Instruction, call: &Instruction) -> Option<u64> {
    let pages: u32 = load.text.strip_prefix("auipc ")?.rsplit(' ').next()?.parse().ok()?;
    let offset = match call.text.rsplit(' ').next()?.split_once('(') {
        Some((offset, _)) => offset.parse().ok()?,
        None => 0,
    };
    load.address.checked_add_signed(i64::from((pages << 12).cast_signed()) + offset)
}
