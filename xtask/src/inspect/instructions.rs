//! Each template uses only its own vector instructions and registers, and other code uses none.

use anyhow::{Result, bail, ensure};
use regex::Regex;

use super::calls::Calls;
use super::pattern::{whole, word};
use super::program::{Function, Instruction, Kind, Program};
use crate::arch::code::{Allowance, Code};

struct Vectors {
    registers: Regex,
    instructions: Regex,
}

impl Vectors {
    fn new(code: &Code) -> Result<Self> {
        Ok(Self {
            registers: word(code.vector_registers)?,
            instructions: whole(code.vector_instructions)?,
        })
    }

    fn registers_in<'a>(&'a self, it: &'a Instruction) -> impl Iterator<Item = &'a str> {
        self.registers.find_iter(&it.text[it.mnemonic().len()..]).map(|found| found.as_str())
    }

    fn used_by(&self, it: &Instruction) -> bool {
        self.instructions.is_match(&it.text) || self.registers_in(it).next().is_some()
    }
}

fn allowances(code: &Code) -> impl Iterator<Item = &Allowance> {
    code.all_templates().map(|template| &template.may_use).chain([&code.guard])
}

pub fn check(code: &Code, program: &Program) -> Result<String> {
    let vectors = Vectors::new(code)?;
    let mut rules = Vec::new();
    for Allowance { owner, mnemonics, registers } in allowances(code) {
        let (owners, mnemonics) = (program.find(owner)?, mnemonics.split(' ').collect::<Vec<_>>());
        let mut own = owners.iter().flat_map(|&index| &program.functions[index].instructions);
        let present = own.any(|it| it.mnemonic() == mnemonics[0] && vectors.used_by(it));
        ensure!(present || mnemonics == [""], "`{owner}` holds no {}", mnemonics[0]);
        rules.push((owners, mnemonics, whole(registers)?));
    }

    let mut checked = 0;
    for (index, function) in program.functions.iter().enumerate() {
        for it in function.instructions.iter().filter(|it| vectors.used_by(it)) {
            let allowed = rules.iter().any(|(owners, mnemonics, registers)| {
                owners.contains(&index)
                    && mnemonics.contains(&it.mnemonic())
                    && vectors.registers_in(it).all(|used| registers.is_match(used))
            });
            ensure!(allowed, "`{}` does not belong in {}", it.text, function.name());
            checked += 1;
        }
    }
    check_endings(code, program, &vectors)?;
    Ok(format!("{checked} vector instructions, each in its place"))
}

/// Without `emms` the x87 stack is left full, and without `vzeroupper` SSE code runs slowly.
fn check_endings(code: &Code, program: &Program, vectors: &Vectors) -> Result<()> {
    for template in code.all_templates() {
        let Some(ending) = template.ends_with else { continue };
        let signature = template.may_use.mnemonics.split(' ').next();
        for index in program.find(template.may_use.owner)? {
            let function = &program.functions[index];
            // The guard is inlined beside the loops, and has endings of its own.
            let is_loop =
                function.names.iter().any(|name| name.contains("raid_xor::pass::dispatch::"))
                    || function.instructions.iter().any(|it| Some(it.mnemonic()) == signature);
            if is_loop && can_leave_without(ending, function, vectors) {
                bail!("{} can end without {ending}", function.name());
            }
        }
    }
    Ok(())
}

fn can_leave_without(ending: &str, function: &Function, vectors: &Vectors) -> bool {
    let all = &function.instructions;
    let mut seen = vec![false; all.len()];
    let mut paths: Vec<_> =
        (0..all.len()).filter(|&at| vectors.registers_in(&all[at]).next().is_some()).collect();
    while let Some(at) = paths.pop() {
        if all[at].text != ending && !std::mem::replace(&mut seen[at], true) {
            if all[at].kind == Kind::Call || function.successors(at).next().is_none() {
                return true;
            }
            paths.extend(function.successors(at));
        }
    }
    false
}

/// On a hard-float target, a function that changes a callee-saved register first spills it. That
/// would use the unit before the guard has turned it on.
pub fn check_no_spill(
    code: &Code,
    calls: &Calls<'_>,
    jobs: &str,
    callee_saved: &str,
) -> Result<String> {
    let (program, in_a_job) = (calls.program, calls.reachable(calls.roots(jobs)?));
    let callee_saved = word(callee_saved)?;
    let spill = |index: usize| {
        program.functions[index].instructions.iter().find(|it| callee_saved.is_match(&it.text))
    };
    let control = program.find("^bare::controls::spills$")?[0];
    ensure!(spill(control).is_some(), "`{callee_saved}` misses a deliberate spill");
    for allowance in allowances(code) {
        for index in program.find(allowance.owner)? {
            if let Some(it) = spill(index)
                && in_a_job.keys().any(|node| node.function == index)
            {
                bail!("`{}` in {}", it.text, program.functions[index].name());
            }
        }
    }
    Ok("no loop or guard spills a floating-point register".to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::arch::code::X86;

    /// Checks a right program that has one more function.
    fn check_with(name: &str, body: &str) -> Result<String> {
        let functions = [
            ("avx::Avx", "vxorps ymm2, ymm2, ymmword ptr [eax]; vzeroupper"),
            ("x::Sse<false>", "xorps xmm2, xmm0"),
            ("x::Mmx<64>", "pxor mm2, mm0; emms"),
            ("x::Sweep<16, false>", "pshufb xmm1, xmm3"),
            ("x::Sweep<32, false>", "vpshufb ymm1, ymm0, ymm3; vzeroupper"),
            ("x::Sweep<32, true>", "vgf2p8affineqb ymm3, ymm3, ymm0, 0; vzeroupper"),
            ("KernelFpu", "movups xmmword ptr [eax], xmm0"),
            (name, body),
        ];
        let (mut symbols, mut listing) = (Vec::new(), String::new());
        for (start, (name, body)) in (0..).step_by(16).zip(functions) {
            symbols.push((name, start, 0));
            for (address, text) in (start..).zip(body.split(';').chain(["ret"])) {
                listing += &format!("{address:x}: {text}\n");
            }
        }
        check(&X86, &Program::parse(&X86, symbols, &listing)?)
    }

    #[test]
    fn strays_are_caught() {
        assert!(check_with("memcpy", "mov eax, ebx").is_ok());
        assert!(check_with("memcpy", "movups xmm0, xmmword ptr [eax]").is_err());
        assert!(check_with("x::Sse<true>", "pxor xmm2, xmm0").is_err());
        assert!(check_with("x::Sse<true>", "xorps xmm6, xmm0").is_err());
        assert!(check_with("x::Sse<true>", "vzeroupper").is_err());
    }

    #[test]
    fn every_path_needs_emms() {
        assert!(check_with("x::Mmx<128>", "pxor mm2, mm0; je 0x72; emms").is_ok());
        assert!(check_with("x::Mmx<128>", "pxor mm2, mm0; je 0x73; emms").is_err());
        assert!(check_with("x::Mmx<128>", "emms; pxor mm2, mm0").is_err());
    }
}
