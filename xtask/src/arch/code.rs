//! For `inspect`: how each architecture's machine code reads, and what it may hold.
//!
//! Every pattern is a regular expression. One for an instruction must match the whole of
//! `mnemonic operands`, as llvm-objdump prints it, with decimal constants and no comment. One for a
//! function may match anywhere in its demangled name.

pub struct Code {
    /// llvm-objdump's option for decoding every instruction.
    pub disassembler: &'static str,
    pub flow: Flow,
    pub stack: Stack,
    /// Any vector or floating-point register.
    pub vector_registers: &'static str,
    /// Instructions of those units that may name no such register.
    pub vector_instructions: &'static str,
    pub templates: &'static [Template],
    pub raid6_templates: &'static [Template],
    /// What the stock guard may use.
    pub guard: Allowance,
    /// A variant whose compiled code uses those units too, and the registers that its callees save.
    pub hard_float: Option<(&'static str, &'static str)>,
    /// Exclusive and atomic read-modify-write accesses.
    pub atomic: &'static str,
    /// An instruction that detection uses, and that is too slow for a job.
    pub slow_probe: Option<&'static str>,
}

impl Code {
    pub fn all_templates(&self) -> impl Iterator<Item = &Template> {
        self.templates.iter().chain(self.raid6_templates)
    }
}

/// Instructions that transfer control. A direct one ends with the address that it leads to.
pub struct Flow {
    pub call: &'static str,
    pub branch: &'static str,
    /// Unconditional, whether direct or not.
    pub jump: &'static str,
    /// Returns and traps. A group captures the bytes of arguments that a return pops.
    pub stop: &'static str,
}

pub struct Stack {
    /// Every instruction that writes the stack pointer. The next three must account for them all.
    pub writes: &'static str,
    /// Instructions that lower it, and by how many bytes: the factor times what a group captures.
    /// That is a number, whose sign is ignored, or a list in braces, whose items are counted.
    pub lowers: &'static [(&'static str, u64)],
    /// The same for those that raise it.
    pub raises: &'static [(&'static str, u64)],
    /// Those that take it back to an earlier value from a register.
    pub restores: &'static str,
    /// What a call itself pushes.
    pub return_address: u64,
}

pub struct Allowance {
    /// The functions that it is for.
    pub owner: &'static str,
    /// With spaces between. The first must appear, or the code has gone scalar. Empty for code
    /// that uses no vector unit, and so no guard.
    pub mnemonics: &'static str,
    pub registers: &'static str,
}

pub struct Template {
    pub name: &'static str,
    pub may_use: Allowance,
    /// The most bytes of text that are its own, at opt-level 3.
    pub max_text: u64,
    /// An instruction that must follow its last use of a vector register, on every path.
    pub ends_with: Option<&'static str>,
    /// If no benchmark times it: the instructions that one step of `xor_gen` needs for so many
    /// sources. Those are a load for each input, the XORs, a store, and loop control. For RAID 6, it
    /// is what one data block adds to a step.
    pub step: Option<fn(usize) -> usize>,
}

const fn allow(owner: &'static str, mnemonics: &'static str, registers: &'static str) -> Allowance {
    Allowance { owner, mnemonics, registers }
}

const fn template(name: &'static str, max_text: u64, may_use: Allowance) -> Template {
    Template { name, may_use, max_text, ends_with: None, step: None }
}

/// The stock guard is inlined into functions that name it.
const GUARD: &str = "KernelFpu|MachineFpu|SaveArea|::save::|::control::";

const AVX512: Allowance =
    allow("::Avx512", "vpternlogq vpxorq vporq vmovdqu64 vmovntdq", "zmm2[0-9]");
const AVX: Allowance = allow("avx::Avx", "vxorps vorps vmovups vmovntps vzeroupper", "ymm[0-5]");
const SSE: Allowance = allow("::Sse<", "xorps orps movups prefetchnta", "xmm[0-5]");
const MMX: Allowance = allow("::Mmx<", "pxor por movq emms", "mm[0-5]");

const SSSE3: Template = template(
    "ssse3",
    8_000,
    allow(
        "::Sweep<16, false>",
        "pshufb paddb pxor por pand psrlw pcmpeqb pmovmskb movdqa movdqu",
        "xmm[0-5]",
    ),
);
const AVX2: Template = Template {
    ends_with: Some("vzeroupper"),
    ..template(
        "avx2",
        8_000,
        allow(
            "::Sweep<32, false>",
            "vpshufb vpaddb vpxor vpor vpand vpsrlw vptest vbroadcasti128 vmovdqu vmovntdq vzeroupper",
            "ymm[0-5]",
        ),
    )
};
const AVX2_GFNI: Template = Template {
    ends_with: Some("vzeroupper"),
    ..template(
        "avx2-gfni",
        8_000,
        allow(
            "::Sweep<32, true>",
            "vgf2p8affineqb vpxor vpor vptest vpbroadcastq vmovdqa vmovdqu vmovntdq vzeroupper",
            "ymm[0-5]",
        ),
    )
};
const AVX512_GFNI: Template = template(
    "avx512-gfni",
    12_000,
    allow(
        "::Sweep<64, true>",
        "vgf2p8affineqb vpxorq vporq vpternlogq vpbroadcastq vshufi64x2 vpshufd vmovq vmovdqa64 vmovdqu64 vmovntdq",
        "zmm2[0-9]|xmm23",
    ),
);

pub const X86_64: Code = Code {
    disassembler: "--x86-asm-syntax=intel",
    flow: Flow {
        call: "call .*",
        branch: "j[^m].*",
        jump: "jmp .*",
        stop: r"ret(?: (\d+))?|ud2|int3",
    },
    stack: Stack {
        writes: r"(push|pop).*|leave|\w+ [re]sp, .*",
        lowers: &[
            (r"sub rsp, (\d+)", 1),
            (r"lea rsp, \[rsp - (\d+)\]", 1),
            (r"(?:add|and) rsp, (-\d+)", 1),
            ("push.*", 8),
        ],
        raises: &[
            (r"add rsp, (\d+)", 1),
            (r"lea rsp, \[rsp \+ (\d+)\]", 1),
            (r"sub rsp, (-\d+)", 1),
            ("pop.*", 8),
        ],
        restores: r"mov rsp, rbp|lea rsp, \[rbp.*",
        return_address: 8,
    },
    vector_registers: r"[xyz]?mm\d+|k[0-7]|st",
    vector_instructions: "v.*|f.*|emms|..mxcsr.*|prefetchnta.*|xsave.*|xrstor.*",
    templates: &[
        template("avx512", 19_000, AVX512),
        Template { ends_with: Some("vzeroupper"), ..template("avx", 12_000, AVX) },
        template("sse and prefetch64-sse", 12_500, SSE),
    ],
    raid6_templates: &[SSSE3, AVX2, AVX2_GFNI, AVX512_GFNI],
    guard: allow(
        GUARD,
        "movups vmovups vzeroupper fnsave frstor vptest vorps vpord vextractf128 vextractf32x4",
        "[xyz]mm([0-9]|1[0-5])|zmm2[0-9]",
    ),
    hard_float: None,
    // `lock or` is also how a fence is made, and `xchg` a store.
    atomic: "lock (cmpxchg|xadd|add|sub|inc|dec|and|xor|bt).*",
    slow_probe: Some("cpuid"),
};

pub const X86: Code = Code {
    stack: Stack {
        lowers: &[
            (r"sub esp, (\d+)", 1),
            (r"lea esp, \[esp - (\d+)\]", 1),
            (r"(?:add|and) esp, (-\d+)", 1),
            ("push.*", 4),
        ],
        raises: &[
            (r"add esp, (\d+)", 1),
            (r"lea esp, \[esp \+ (\d+)\]", 1),
            (r"sub esp, (-\d+)", 1),
            ("pop.*", 4),
        ],
        restores: r"mov esp, ebp|lea esp, \[ebp.*",
        return_address: 4,
        ..X86_64.stack
    },
    templates: &[
        Template { ends_with: Some("vzeroupper"), ..template("avx", 8_000, AVX) },
        template("sse and prefetch64-sse", 8_500, SSE),
        Template { ends_with: Some("emms"), ..template("pII_mmx and p5_mmx", 9_500, MMX) },
    ],
    raid6_templates: &[SSSE3, AVX2, AVX2_GFNI],
    ..X86_64
};

const V16_UP: &str = "[vqz](1[6-9]|[23][0-9])";

pub const AARCH64: Code = Code {
    disassembler: "--mattr=+neon,+sha3,+sve",
    flow: Flow {
        call: "blr? .*",
        branch: r"(b\.\w+|[ct]bn?z) .*",
        jump: "br? .*",
        stop: "ret|brk .*|udf .*",
    },
    stack: Stack {
        writes: r"\w+ sp, .*|.*\[sp.*\](!|, .*)",
        lowers: &[
            // An aligned frame's pointer passes through x9.
            (r"sub (?:sp|x9), sp, #(\d+)", 1),
            (r"sub (?:sp|x9), sp, #(\d+), lsl #12", 4096),
            ("and sp, x9, #0xffffffffffffff[ce]0", 48),
            (r"st[rp] .*\[sp, #(-\d+)\]!", 1),
        ],
        raises: &[
            (r"add sp, sp, #(\d+)", 1),
            (r"add sp, sp, #(\d+), lsl #12", 4096),
            (r"ld[rp] .*\[sp\], #(\d+)", 1),
        ],
        restores: r"mov sp, x29|sub sp, x29, #\d+",
        return_address: 0,
    },
    vector_registers: r"[vzpqdshb]\d+",
    vector_instructions: "f.*",
    // A step of `neon` and `eor3` is 64 bytes: four vectors, as in Linux.
    templates: &[
        Template {
            step: Some(|sources| (sources + 1) + sources + 1 + 2),
            ..template("narrow neon", 6_500, allow("::Neon<0>", "eor orr ld1 st1", "v1[678]"))
        },
        Template {
            step: Some(|sources| (sources + 1) + 4 * sources + 1 + 2),
            ..template("neon", 8_000, allow("::Neon<1>", "eor orr ld1 st1", V16_UP))
        },
        Template {
            step: Some(|sources| (sources + 1) + 4 * sources.div_ceil(2) + 1 + 2),
            ..template("eor3", 7_500, allow("::Neon<2>", "eor3 eor orr ld1 st1", V16_UP))
        },
    ],
    // Six operations for each of four vectors, the block's address and its load, and loop control.
    raid6_templates: &[Template {
        step: Some(|_| 6 * 4 + 3 + 2),
        ..template(
            "neon",
            8_000,
            allow("::Sweep", "tbl eor orr and add cmlt ushr umaxp umov mov movi ld1 st1", V16_UP),
        )
    }],
    guard: allow(GUARD, "str ldr", V16_UP),
    hard_float: Some(("aarch64-unknown-none", "[vqd]([89]|1[0-5])")),
    atomic: r"(lda?x|stl?x|cas|swp|(ld|st)(add|clr|eor|set|[su]max|[su]min)).*",
    slow_probe: None,
};

/// What ends the name of a conditional instruction on 32-bit Arm.
macro_rules! condition {
    () => {
        "(?:eq|ne|hs|lo|mi|pl|vs|vc|hi|ls|ge|lt|gt|le)"
    };
}

const Q8_UP: &str = "q([89]|1[0-5])|d(1[6-9]|[23][0-9])";

/// A32 and Thumb-2. A conditional return is taken to fall through, and to raise the stack by nothing.
pub const ARM: Code = Code {
    disassembler: "--mattr=+neon,+db",
    flow: Flow {
        call: concat!("blx?", condition!(), "? .*|bx", condition!(), r" r\d+"),
        branch: concat!("(b", condition!(), r"(\.w)?|cbn?z) .*"),
        jump: r"(b|b\.w|bx|tb[bh]) .*|(ldr|add|mov)(\.w)? pc, .*",
        stop: r"bx lr|mov pc, lr|pop(?:\.w)? .*pc\}|ldr pc, \[sp\].*|udf.*|trap",
    },
    stack: Stack {
        writes: r"v?(push|pop).*|[\w.]+ sp[,!].*|.*\[sp.*\](!|, .*)",
        lowers: &[
            (r"sub(?:\.w|w)? sp, (?:sp, )?#(\d+)", 1),
            (r"push(?:\.w)? (\{.*\})", 4),
            (r"vpush (\{.*\})", 8),
            (r"strd? .*\[sp, #(-\d+)\]!", 1),
            // In Thumb code, an aligned frame's pointer passes through r4.
            ("bfc (?:sp|r4), #0, #4|bic sp, sp, #15", 12),
            ("bfc (?:sp|r4), #0, #3|bic sp, sp, #7", 4),
        ],
        raises: &[
            (r"add(?:\.w|w)? sp, (?:sp, )?#(\d+)", 1),
            (r"pop(?:\.w)? (\{.*\})", 4),
            (r"vpop (\{.*\})", 8),
            (r"ldrd? .*\[sp\], #(\d+)", 1),
        ],
        restores: concat!(
            r"mov sp, r(4|7|11)|sub sp, r11, #\d+|cmp(\.w)? sp, .*|stm\w*(\.w)? sp, .*|ldm\w*(\.w)? sp, .*|",
            "(v?pop|add|sub|mov|ldr)",
            condition!(),
            ".*"
        ),
        return_address: 0,
    },
    vector_registers: r"[qds]\d+",
    // Detection and the guard reach the FPU's system registers with `vmrs` and `vmsr`.
    vector_instructions: "v[^m].*|vmov.*",
    // A step is 32 bytes: two vectors.
    templates: &[Template {
        step: Some(|sources| (sources + 1) + 2 * sources + 1 + 2),
        ..template("neon", 8_500, allow("::Neon", "veor vorr vld1.8 vst1.8", Q8_UP))
    }],
    raid6_templates: &[],
    guard: allow(GUARD, "vstmia vldmia", Q8_UP),
    hard_float: Some(("thumbv7a-none-eabihf", "d([89]|1[0-5])|q[4-7]")),
    atomic: "(ldrex|strex|swp).*",
    slow_probe: None,
};

pub const LOONGARCH64: Code = Code {
    disassembler: "--mattr=+lasx",
    flow: Flow {
        call: r"bl .*|jirl \$ra, .*",
        branch: "b(eq|ne|lt|le|gt|ge|ceq|cne)[uz]? .*",
        jump: r"b .*|jr .*|jirl \$zero, .*",
        stop: "ret|break .*|ud .*",
    },
    stack: Stack {
        writes: r"[\w.]+ \$sp, .*",
        lowers: &[(r"addi\.d \$sp, \$sp, (-\d+)", 1)],
        raises: &[(r"addi\.d \$sp, \$sp, (\d+)", 1)],
        restores: r"addi\.d \$sp, \$fp, -\d+",
        return_address: 0,
    },
    vector_registers: r"[vx]r\d+|f[ats]\d+",
    vector_instructions: "x?v.*|f.*",
    // A step is 64 bytes. Each of its vectors has an offset to advance, and then comes the branch.
    templates: &[
        Template {
            step: Some(|sources| 4 * ((sources + 1) + sources + 1 + 1) + 1),
            ..template(
                "lsx",
                12_000,
                allow("::Vectors<16>", "vxor.v vor.v vldx vstx", "vr([89]|1[0-9])"),
            )
        },
        Template {
            step: Some(|sources| 2 * ((sources + 1) + sources + 1 + 1) + 1),
            ..template(
                "lasx",
                9_000,
                allow("::Vectors<32>", "xvxor.v xvor.v xvldx xvstx", "xr([89]|1[0-3])"),
            )
        },
    ],
    raid6_templates: &[],
    guard: allow(GUARD, "xvst xvld vst vld", "[vx]r([89]|1[0-9])"),
    hard_float: Some(("loongarch64-unknown-none", r"fs\d|[vx]r(2[4-9]|3[01])")),
    // A swap whose result is dropped is how a store is made.
    atomic: r"(ll|sc)\..*|am\S+ \$[^z].*",
    slow_probe: None,
};

pub const RISCV64: Code = Code {
    disassembler: "--mattr=+m,+a,+c,+d,+v",
    flow: Flow { call: "jalr? .*", branch: "b.*", jump: "jr? .*", stop: "ret|jr t0|unimp" },
    stack: Stack {
        writes: r"\w+ sp, .*",
        lowers: &[(r"addi sp, sp, (-\d+)", 1), (r"andi sp, sp, (-\d+)", 1)],
        raises: &[(r"addi sp, sp, (\d+)", 1)],
        restores: r"addi sp, s0, -\d+|add sp, sp, \w+",
        return_address: 0,
    },
    vector_registers: r"v\d+|f[tsa]\d+",
    vector_instructions: "v.*",
    // A step is a group of registers. Its control is `vsetvl`, and an add for each pointer.
    templates: &[Template {
        step: Some(|sources| (sources + 1) + sources + 1 + (sources + 2) + 3),
        ..template(
            "rvv",
            9_000,
            allow("::Rvv", "vxor.vv vsetvl vle8.v vse8.v vmsne.vi vcpop.m", "v16|v24"),
        )
    }],
    // Six operations, the block's address and its load, and loop control.
    raid6_templates: &[Template {
        step: Some(|_| 6 + 3 + 2),
        ..template(
            "rvv",
            5_000,
            allow(
                "::Sweep",
                "vrgather.vv vxor.vv vor.vv vadd.vv vand.vx vand.vi vsra.vi vsrl.vi vmv.v.i vmv.v.v vmsne.vi vcpop.m vsetvli vsetivli vle8.v vse8.v",
                "v(16|18|2[02468]|30)",
            ),
        )
    }],
    // Detection asks `vsetvli` for the unit's version.
    guard: allow(
        "KernelFpu|MachineFpu|SaveArea|::save::|::control::|::detect::",
        "vse8.v vle8.v vsetvl vsetvli vsetivli",
        "v16|v24",
    ),
    hard_float: Some(("riscv64gc-unknown-none-elf", r"fs\d+")),
    atomic: r"(lr\.|sc\.|amo).*",
    slow_probe: None,
};

/// For a template or a guard that uses no vector unit.
const fn no_vectors(owner: &'static str) -> Allowance {
    allow(owner, "", "")
}

/// A conditional return is taken to fall through, and a conditional jump to a pointer for a call.
pub const S390X: Code = Code {
    disassembler: "--mcpu=z15",
    flow: Flow {
        call: r"brasl? .*|basr .*|b[neloh]+r %r[1-5]",
        branch: r"(jg?[neloh]+|c\w+j\w*|brctg?) .*",
        jump: r"jg? .*|br %r\d+",
        stop: "br %r14",
    },
    stack: Stack {
        writes: r"[abd-rt-z]\w* %r15, .*|s[glr]\w* %r15, .*|lmg %r\d+, %r15, .*",
        lowers: &[(r"ag[hf]i %r15, (-\d+)", 1), (r"lay %r15, (-\d+)\(%r15\)", 1)],
        raises: &[(r"ag[hf]i %r15, (\d+)", 1)],
        restores: r"lmg %r\d+, %r15, .*",
        return_address: 0,
    },
    vector_registers: r"[vf]\d+",
    vector_instructions: "[vw].*",
    // A step is one instruction for each input, and the test that skips the first. Its control
    // advances each pointer.
    templates: &[Template {
        step: Some(|sources| (sources + 1) + 1 + (sources + 2) + 2),
        ..template("xc", 6_000, no_vectors("::Xc"))
    }],
    raid6_templates: &[],
    guard: no_vectors(GUARD),
    hard_float: None,
    atomic: "(c[d]?s[gy]?|laa|lan|lao|lax)[lg]* .*",
    slow_probe: None,
};

/// A conditional return is taken to fall through.
pub const POWERPC64: Code = Code {
    disassembler: "-mllvm=-ppc-asm-full-reg-names",
    flow: Flow {
        call: "bl .*|bctrl",
        branch: "b(t|f|c|dn?z)[+-]? .*",
        jump: "b .*|bctr",
        stop: "blr|trap",
    },
    stack: Stack {
        writes: r"([^s]\w*|sub\w*|st\w*ux?) r1, .*|\w+u .*\(r1\)",
        lowers: &[(r"stdu r1, (-\d+)\(r1\)", 1)],
        raises: &[(r"addi r1, r1, (\d+)", 1)],
        restores: r"ld r1, 0\(r1\)|mr r1, r3[01]|addi r1, r31, \d+",
        return_address: 0,
    },
    vector_registers: r"(v|vs|f)\d+",
    vector_instructions: "v.*|x[sxv].*|f.*",
    // A step is 64 bytes. Each of its four vectors has an offset to set, and then comes the branch.
    templates: &[Template {
        step: Some(|sources| 4 * ((sources + 1) + sources + 1 + 1) + 1),
        ..template(
            "altivec",
            20_500,
            allow("::Altivec", "vxor vor vperm lvx stvx lvsl lvsr", "v([0-9]|10)"),
        )
    }],
    raid6_templates: &[],
    guard: allow(GUARD, "stvx lvx", "v([0-9]|10)"),
    hard_float: None,
    atomic: r"(l[bhwdq]arx|st[bhwdq]cx\.) .*",
    slow_probe: None,
};
