//! Each template uses only its own vector instructions and registers, and other code uses none.

use anyhow::{Result, ensure};
use regex::Regex;

use super::disassembly::{Function, Instruction};
use crate::arch;

/// What the functions whose names contain `owner` may use.
struct Allowance {
    owner: &'static str,
    /// With spaces between. The first must appear, or the template has gone scalar.
    mnemonics: &'static str,
    /// A regular expression.
    registers: &'static str,
}

const fn allow(owner: &'static str, mnemonics: &'static str, registers: &'static str) -> Allowance {
    Allowance { owner, mnemonics, registers }
}

const AVX512: Allowance =
    allow("::Avx512", "vpternlogq vpxorq vporq vmovdqu64 vmovntdq", "zmm2[0-9]");
const AVX: Allowance = allow("avx::Avx", "vxorps vorps vmovups vzeroupper", "ymm[0-5]");
const SSE: Allowance = allow("::Sse<", "xorps orps movups prefetchnta", "xmm[0-5]");
const MMX: Allowance = allow("::Mmx<", "pxor por movq emms", "mm[0-5]");
const NEON: Allowance = allow("::Neon<false>", "eor orr ld1 st1", "v(1[6-9]|[23][0-9])");
const EOR3: Allowance = allow("::Neon<true>", "eor3 eor orr ld1 st1", NEON.registers);
const RVV: Allowance = allow("::Rvv", "vxor.vv vsetvli vle8.v vse8.v vmsne.vi vcpop.m", "v16|v24");

/// The guard is inlined into functions that name it.
const X86_GUARD: [Allowance; 2] = [
    allow(
        "KernelFpu",
        "movups vmovups vzeroupper fnsave frstor",
        "[xyz]mm([0-9]|1[0-5])|zmm2[0-9]",
    ),
    allow(
        "SaveArea",
        "vptest movups vmovups fnsave frstor vorps vpord vextractf128 vextractf32x4 vzeroupper",
        "[xyz]mm([0-9]|1[0-5])|zmm2[0-9]",
    ),
];
const AARCH64_GUARD: Allowance = allow("KernelFpu", "ld1 st1 ldr str", "[vz](1[6-9]|[23][0-9])");
const RISCV64_GUARD: Allowance =
    allow("KernelFpu", "vs8r.v vl8r.v vl8re8.v vsetivli vsetvl", "v16|v24");

pub fn check(target: &str, functions: &[Function]) -> Result<String> {
    const X86_VECTOR: [&str; 2] =
        [r"[xyz]?mm\d+|k[0-7]|st", "v.*|f.*|emms|..mxcsr|prefetchnta|xsave.*|xrstor.*"];
    let ([registers, mnemonics], templates, guard): (_, &[Allowance], &[Allowance]) = match target {
        arch::X86_64 => (X86_VECTOR, &[AVX512, AVX, SSE], &X86_GUARD),
        arch::X86 => (X86_VECTOR, &[AVX, SSE, MMX], &X86_GUARD),
        arch::AARCH64 => ([r"[vzpqdshb]\d+", "f.*"], &[NEON, EOR3], &[AARCH64_GUARD]),
        arch::RISCV64 => ([r"v\d+|f[tsa]\d+", "v.*"], &[RVV], &[RISCV64_GUARD]),
        _ => anyhow::bail!("no allowances for {target}"),
    };
    let register = Regex::new(&format!(r"\b({registers})\b"))?;
    let vector_mnemonic = Regex::new(&format!("^({mnemonics}|<unknown>)$"))?;
    let is_vector = |it: &&Instruction| {
        vector_mnemonic.is_match(&it.mnemonic) || register.is_match(&it.operands)
    };

    let mut allowances = Vec::new();
    for allowance in templates.iter().chain(guard) {
        allowances.push((allowance, Regex::new(&format!("^({})$", allowance.registers))?));
    }
    let mut checked = 0;
    for function in functions {
        for it in function.instructions.iter().filter(is_vector) {
            let allowed = allowances.iter().any(|(allowance, own_registers)| {
                function.name.contains(allowance.owner)
                    && allowance.mnemonics.split(' ').any(|mnemonic| mnemonic == it.mnemonic)
                    && register
                        .find_iter(&it.operands)
                        .all(|used| own_registers.is_match(used.as_str()))
            });
            ensure!(
                allowed,
                "`{} {}` does not belong in {}",
                it.mnemonic,
                it.operands,
                function.name
            );
            checked += 1;
        }
    }

    let mut signatures = Vec::new();
    for Allowance { owner, mnemonics, .. } in templates {
        let signature = mnemonics.split(' ').next().unwrap_or_default();
        let own = functions.iter().filter(|function| function.name.contains(owner));
        let mut vector = own.flat_map(|function| &function.instructions).filter(is_vector);
        ensure!(vector.any(|it| it.mnemonic == signature), "{owner} holds no {signature}");
        signatures.push(signature);
    }
    Ok(format!("{checked} vector instructions, each in its place, with {}", signatures.join(", ")))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check_with(name: &str, mnemonic: &str, operands: &str) -> Result<String> {
        let code = [
            ("x::Avx512", "vpternlogq", "zmm22, zmm20, zmmword ptr [rax], 150"),
            ("avx::Avx", "vxorps", "ymm2, ymm2, ymmword ptr [rax]"),
            ("x::Sse<false>", "xorps", "xmm2, xmm0"),
            (name, mnemonic, operands),
        ];
        let functions = code.map(|(name, mnemonic, operands)| Function {
            name: name.to_owned(),
            size: 1,
            instructions: vec![Instruction {
                address: 0,
                mnemonic: mnemonic.to_owned(),
                operands: operands.to_owned(),
            }],
            callees: [].into(),
        });
        check(arch::X86_64, &functions)
    }

    #[test]
    fn strays_are_caught() {
        assert!(check_with("memcpy", "mov", "rax, rbx").is_ok());
        assert!(check_with("memcpy", "movups", "xmm0, xmmword ptr [rax]").is_err());
        assert!(check_with("x::Sse<true>", "pxor", "xmm2, xmm0").is_err());
        assert!(check_with("x::Sse<true>", "xorps", "xmm6, xmm0").is_err());
        assert!(check_with("x::Avx512", "vpxorq", "zmm22 {k1}, zmm22, zmm20").is_err());
        assert!(check_with("x::Avx512", "vzeroupper", "").is_err());
    }
}
