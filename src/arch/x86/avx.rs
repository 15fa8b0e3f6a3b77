//! `avx`: the first AVX only, whose 256-bit logic is all in the floating-point forms.

use super::xor_loop::{Isa, Unroll};
use crate::cpu::Cpu;
use crate::cpu::features::Features;
use crate::fpu::{FpuGuard, RegisterSet};
use crate::job::run::SimdKernel;
use crate::template::XorBlockTemplate;

/// `avx`, if `cpu` and the guard can run it.
pub fn avx<G: FpuGuard>(cpu: Cpu) -> Option<&'static XorBlockTemplate> {
    cpu.template::<Avx, G>()
}

pub(crate) struct Avx;

// SAFETY: the macros below use AVX on ymm0-5, and `vzeroupper`.
unsafe impl SimdKernel for Avx {
    const NAME: &'static str = "avx";
    const NEEDS: Features = Features::AVX;
    const REGISTERS: RegisterSet = RegisterSet::Ymm;
}

// SAFETY: a YMM register is 32 bytes.
unsafe impl Isa for Avx {
    type Shared = Self;

    const WIDTH: usize = 32;
    const INPUTS: usize = 8;
    const SHAPES: &[Unroll] = &[
        Unroll::from_inputs(1, 1, 256),
        Unroll::from_inputs(3, 1, 128),
        Unroll::from_inputs(6, 4, 128),
    ];
    const STREAMED: usize = 1;

    define_pass!(
        r"
        .macro v_load r, at;  vmovups ymm\r, [\at];       .endm
        .macro v_store r, at; vmovups [\at], ymm\r;       .endm
        .macro v_xor r, at;   vxorps ymm\r, ymm\r, [\at]; .endm
        .macro v_or r, s;     vorps ymm\r, ymm\r, ymm\s;  .endm
        .macro v_clear r;     vxorps ymm\r, ymm\r, ymm\r; .endm
        .macro v_finish;      vzeroupper;                 .endm
        .macro v_xor_two r, at, other
            v_xor \r, \other
            v_load 0, \at
            vxorps ymm\r, ymm\r, ymm0
        .endm
        "
    );
}
