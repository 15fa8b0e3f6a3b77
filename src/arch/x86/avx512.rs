//! `avx512`: AVX-512F only. It keeps to zmm20-29, which SSE and AVX code cannot see, so it needs
//! no `vzeroupper` and the guard saves just ten registers.

use super::xor_loop::{Isa, Unroll};
use crate::cpu::Cpu;
use crate::cpu::features::Features;
use crate::fpu::{FpuGuard, RegisterSet};
use crate::job::run::SimdKernel;
use crate::template::XorBlockTemplate;

/// `avx512`, if `cpu` and the guard can run it.
pub fn avx512<G: FpuGuard>(cpu: Cpu) -> Option<&'static XorBlockTemplate> {
    cpu.template::<Avx512, G>()
}

pub(crate) struct Avx512;

// SAFETY: the macros below use AVX-512F on zmm20-29.
unsafe impl SimdKernel for Avx512 {
    const NAME: &'static str = "avx512";
    const NEEDS: Features = Features::AVX512F;
    const REGISTERS: RegisterSet = RegisterSet::Zmm;
}

// SAFETY: a ZMM register is 64 bytes.
unsafe impl Isa for Avx512 {
    type Shared = Self;

    const WIDTH: usize = 64;
    const INPUTS: usize = 12;
    const SHAPES: &[Unroll] = &[
        Unroll::from_inputs(1, 1, 256).in_pairs(),
        Unroll::from_inputs(4, 1, 64).in_pairs(),
        // This many streams evict each other's lines, unless each is read in a longer run.
        Unroll::from_inputs(7, 8, 512),
        Unroll::from_inputs(10, 4, 256).in_pairs(),
    ];
    const STREAMED: usize = 8;

    // 0x96 is the truth table of a three-way XOR.
    define_pass!(
        r"
        .macro v_load r, at;   vmovdqu64 zmm2\r, [\at];       .endm
        .macro v_store r, at;  vmovdqu64 [\at], zmm2\r;       .endm
        .macro v_stream r, at; vmovntdq [\at], zmm2\r;        .endm
        .macro v_xor r, at;    vpxorq zmm2\r, zmm2\r, [\at];  .endm
        .macro v_or r, s;      vporq zmm2\r, zmm2\r, zmm2\s;  .endm
        .macro v_clear r;      vpxorq zmm2\r, zmm2\r, zmm2\r; .endm
        .macro v_finish;                                      .endm
        .macro v_xor_two r, at, other
            v_load 0, \at
            vpternlogq zmm2\r, zmm20, [\other], 0x96
        .endm
        "
    );
}
