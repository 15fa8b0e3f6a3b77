//! The machines to boot, and what each must choose.

use super::emulator::Emulator::{self, Bochs, Qemu};
use crate::arch::{self, Arch};
use crate::setup::target::Profile;

/// What a case boots.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Guest {
    /// tests/boot, for this target.
    Rust(&'static str, Profile),
    /// tests/c, with the static library for this target.
    C(&'static str),
}

#[derive(Clone, Copy)]
pub struct Case {
    pub arch: Arch,
    pub guest: Guest,
    pub emulator: Emulator,
    pub cpu: &'static str,
    /// Words that the guest acts on, with commas between.
    pub setup: &'static str,
    /// The candidates. Init must choose the last, and calibration any of them.
    pub choose: &'static str,
    /// The SIMD templates that it must list, each of which it then forces by name and tests.
    pub usable: &'static str,
}

const GENERIC: &str = "8regs,8regs_prefetch,32regs,32regs_prefetch";
const MMX: &str = "pII_mmx,p5_mmx";
const SSE: &str = "sse,prefetch64-sse";
const TO_AVX: &str = "sse,prefetch64-sse,avx";
const TO_AVX512: &str = "sse,prefetch64-sse,avx,avx512";
const MMX_TO_SSE: &str = "pII_mmx,p5_mmx,sse,prefetch64-sse";
const MMX_TO_AVX: &str = "pII_mmx,p5_mmx,sse,prefetch64-sse,avx";

// Off x86 nothing is forced, and an emulator's vector unit may well lose the calibration.
const SCALAR: &str = "8regs,32regs";
const OR_NEON: &str = "8regs,32regs,neon";
const OR_EOR3: &str = "8regs,32regs,eor3";
const OR_RVV: &str = "8regs,32regs,rvv";

type Row = (Emulator, &'static str, &'static str, &'static str, &'static str);

const X86_64: &[Row] = &[
    (Bochs, "corei3_cnl", "", "avx512", TO_AVX512),
    (Bochs, "corei3_cnl", "xcr0-7", "avx", TO_AVX),
    (Bochs, "corei7_skylake_x", "", "avx", TO_AVX512),
    (Bochs, "corei7_icelake_u", "", "avx", TO_AVX512),
    (Bochs, "tigerlake", "", "avx", TO_AVX512),
    (Qemu, "max", "", "avx", TO_AVX),
    (Qemu, "SandyBridge", "", "avx", TO_AVX),
    (Qemu, "Skylake-Server", "", "avx", TO_AVX),
    (Qemu, "max,xsave=off", "", SSE, SSE),
    (Qemu, "max,avx=off", "", SSE, SSE),
    (Qemu, "max", "xcr0-3", SSE, SSE),
    (Qemu, "max", "fxsave-guard", SSE, SSE),
    (Qemu, "Nehalem", "", SSE, SSE),
    (Qemu, "qemu64", "", SSE, SSE),
    (Qemu, "max", "no-osfxsr", GENERIC, ""),
];

const X86: &[Row] = &[
    (Qemu, "max", "", "avx", MMX_TO_AVX),
    (Bochs, "corei3_cnl", "", "avx", MMX_TO_AVX),
    (Qemu, "pentium3", "", SSE, MMX_TO_SSE),
    (Qemu, "pentium2", "", MMX, MMX),
    (Qemu, "pentium", "", MMX, MMX),
    (Qemu, "pentium,mmx=off", "", GENERIC, ""),
];

const AARCH64: &[Row] = &[
    (Qemu, "max", "sme", OR_EOR3, "neon,eor3"),
    (Qemu, "max,sve-max-vq=4", "sve", OR_EOR3, "neon,eor3"),
    (Qemu, "max,sve-max-vq=8", "sve", OR_EOR3, "neon,eor3"),
    (Qemu, "max", "sve,too-long", OR_EOR3, "neon,eor3"),
    (Qemu, "cortex-a53", "", OR_NEON, "neon"),
];

const RISCV64: &[Row] = &[
    (Qemu, "rv64,v=true,vlen=128,vext_spec=v1.0", "has-v", OR_RVV, "rvv"),
    (Qemu, "rv64,v=true,vlen=1024,vext_spec=v1.0", "has-v", OR_RVV, "rvv"),
    (Qemu, "rv64,v=true,vlen=128,vext_spec=v1.0", "", SCALAR, ""),
    (Qemu, "rv64,v=false", "", SCALAR, ""),
];

pub fn all() -> Vec<Case> {
    let release = |target| Guest::Rust(target, Profile::Release);
    let debug = |target| Guest::Rust(target, Profile::Debug);
    let groups: &[(Arch, Guest, &[Row])] = &[
        (Arch::X86_64, release(arch::X86_64), X86_64),
        (Arch::X86_64, debug(arch::X86_64), &[(Qemu, "max", "", "avx", TO_AVX)]),
        (
            Arch::X86_64,
            Guest::C(arch::X86_64),
            &[(Bochs, "corei3_cnl", "", "avx512", ""), (Qemu, "max", "", "avx", "")],
        ),
        (Arch::X86, release(arch::X86), X86),
        (Arch::X86, Guest::C(arch::X86), &[(Qemu, "max", "", "avx", "")]),
        (Arch::Aarch64, release(arch::AARCH64), AARCH64),
        (Arch::Aarch64, release(arch::AARCH64_BE), &[(Qemu, "max", "", OR_EOR3, "neon,eor3")]),
        (Arch::Riscv64, release(arch::RISCV64), RISCV64),
    ];
    let cases = groups.iter().flat_map(|&(arch, guest, rows)| {
        rows.iter().map(move |&(emulator, cpu, setup, choose, usable)| Case {
            arch,
            guest,
            emulator,
            cpu,
            setup,
            choose,
            usable,
        })
    });
    cases.collect()
}

impl Case {
    /// The architecture, emulator, CPU and set-up: what the case prints as, and FILTER matches.
    pub fn columns(&self) -> [String; 4] {
        let build = match self.guest {
            Guest::Rust(_, Profile::Debug) => "debug-build",
            Guest::Rust(arch::AARCH64_BE, _) => "big-endian",
            Guest::Rust(..) => "",
            Guest::C(_) => "c-kernel",
        };
        let setup = [build, self.setup, "default"].into_iter().find(|words| !words.is_empty());
        [&self.arch.name(), self.emulator.name(), self.cpu, setup.unwrap_or_default()]
            .map(str::to_owned)
    }
}
