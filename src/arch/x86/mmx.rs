//! `pII_mmx` and `p5_mmx`, for 32-bit CPUs from before SSE.

use super::xor_loop::{Isa, Unroll};
use crate::cpu::Cpu;
use crate::cpu::features::Features;
use crate::fpu::{FpuGuard, RegisterSet};
use crate::job::run::SimdKernel;
use crate::template::XorBlockTemplate;

/// `pII_mmx`, if `cpu` and the guard can run it: 128 bytes a step.
pub fn pii_mmx<G: FpuGuard>(cpu: Cpu) -> Option<&'static XorBlockTemplate> {
    cpu.template::<Mmx<128>, G>()
}

/// `p5_mmx`, if `cpu` and the guard can run it: 64 bytes a step.
pub fn p5_mmx<G: FpuGuard>(cpu: Cpu) -> Option<&'static XorBlockTemplate> {
    cpu.template::<Mmx<64>, G>()
}

pub(crate) struct Mmx<const STRIDE: usize>;

// SAFETY: the macros below use MMX on mm0-5, and `emms`.
unsafe impl<const STRIDE: usize> SimdKernel for Mmx<STRIDE> {
    const NAME: &'static str = if STRIDE == 128 { "pII_mmx" } else { "p5_mmx" };
    const NEEDS: Features = Features::MMX;
    const REGISTERS: RegisterSet = RegisterSet::Mmx;
}

// SAFETY: an MMX register is 8 bytes.
unsafe impl<const STRIDE: usize> Isa for Mmx<STRIDE> {
    type Shared = Mmx<64>;

    const WIDTH: usize = 8;
    const INPUTS: usize = 4;
    const SHAPES: &[Unroll] = &[Unroll::from_inputs(1, 4, STRIDE)];

    // Without `emms` the x87 stack would be left full.
    define_pass!(
        r"
        .macro v_load r, at;  movq mm\r, [\at]; .endm
        .macro v_store r, at; movq [\at], mm\r; .endm
        .macro v_xor r, at;   pxor mm\r, [\at]; .endm
        .macro v_or r, s;     por mm\r, mm\s;   .endm
        .macro v_clear r;     pxor mm\r, mm\r;  .endm
        .macro v_finish;      emms;             .endm
        .macro v_xor_two r, at, other
            v_xor \r, \other
            v_load 0, \at
            pxor mm\r, mm0
        .endm
        "
    );
}
