//! `sse` and `prefetch64-sse`: the first SSE only, so that a Pentium III can run them.

use super::xor_loop::{Isa, Unroll};
use crate::cpu::Cpu;
use crate::cpu::features::Features;
use crate::fpu::{FpuGuard, RegisterSet};
use crate::job::run::SimdKernel;
use crate::template::XorBlockTemplate;

/// `sse`, if `cpu` and the guard can run it. It leaves prefetching to the CPU.
pub fn sse<G: FpuGuard>(cpu: Cpu) -> Option<&'static XorBlockTemplate> {
    cpu.template::<Sse<false>, G>()
}

/// `prefetch64-sse`, if `cpu` and the guard can run it. It prefetches each 64 bytes, 256 ahead.
pub fn prefetch64_sse<G: FpuGuard>(cpu: Cpu) -> Option<&'static XorBlockTemplate> {
    cpu.template::<Sse<true>, G>()
}

pub(crate) struct Sse<const PREFETCHES: bool>;

// SAFETY: the macros below use SSE on xmm0-5, and `prefetchnta` came with SSE.
unsafe impl<const PREFETCHES: bool> SimdKernel for Sse<PREFETCHES> {
    const NAME: &'static str = if PREFETCHES { "prefetch64-sse" } else { "sse" };
    const NEEDS: Features = Features::SSE;
    const REGISTERS: RegisterSet = RegisterSet::Xmm;
}

// SAFETY: an XMM register is 16 bytes.
unsafe impl<const PREFETCHES: bool> Isa for Sse<PREFETCHES> {
    type Shared = Sse<false>;

    const WIDTH: usize = 16;
    const INPUTS: usize = 8;
    const SHAPES: &[Unroll] = &[Unroll::from_inputs(1, 1, 64)];
    const PREFETCH: usize = if PREFETCHES { 256 } else { 0 };

    // `xorps` faults on a misaligned memory operand, so it is loaded first.
    define_pass!(
        r"
        .macro v_load r, at;  movups xmm\r, [\at];              .endm
        .macro v_store r, at; movups [\at], xmm\r;              .endm
        .macro v_xor r, at;   v_load 0, \at; xorps xmm\r, xmm0; .endm
        .macro v_or r, s;     orps xmm\r, xmm\s;                .endm
        .macro v_clear r;     xorps xmm\r, xmm\r;               .endm
        .macro v_finish;                                        .endm
        .macro v_xor_two r, at, other
            v_xor \r, \other
            v_xor \r, \at
        .endm
        "
    );
}
