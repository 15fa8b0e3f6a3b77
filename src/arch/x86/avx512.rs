//! `avx512`: AVX-512F only. It keeps to zmm20-29, which SSE and AVX code cannot see, so it needs
//! no `vzeroupper` and the guard saves only ten registers.

use core::ffi::CStr;

use super::xor_loop::{Unroll, within_registers};
use crate::cpu::{Cpu, Features};
use crate::fpu::{FpuGuard, RegisterSet};
use crate::pass::XorLoop;
use crate::template::XorBlockTemplate;

/// `avx512`, if `cpu` and the guard can run it.
pub fn avx512<G: FpuGuard>(cpu: Cpu) -> Option<&'static XorBlockTemplate> {
    XorBlockTemplate::if_usable::<Avx512, G>(cpu)
}

pub(super) struct Avx512;

// SAFETY: the macros move 64 bytes at a time, with AVX-512F on zmm20-29.
unsafe impl XorLoop for Avx512 {
    const NAME: &'static CStr = c"avx512";
    const NEEDS: Features = Features::AVX512F;
    const REGISTERS: Option<RegisterSet> = Some(RegisterSet::Zmm);

    type Shared = Self;

    const MAX_INPUTS: usize = within_registers(12);
    const MAX_STREAMED: usize = 8;

    // 0x96 is the truth table of a three-way XOR.
    define_pass! {
        vector_bytes: 64,
        prefetch: 0,
        unroll: [
            Unroll::from_inputs(1, 1, 256).in_pairs(),
            Unroll::from_inputs(4, 1, 64).in_pairs(),
            // This many streams evict each other's lines, unless each is read in a longer run.
            Unroll::from_inputs(7, 8, 512),
            Unroll::from_inputs(10, 4, 256).in_pairs(),
        ],
        macros: r"
        .macro raid_xor_load r, at;   vmovdqu64 zmm2\r, [\at];       .endm
        .macro raid_xor_store r, at;  vmovdqu64 [\at], zmm2\r;       .endm
        .macro raid_xor_stream r, at; vmovntdq [\at], zmm2\r;        .endm
        .macro raid_xor_xor r, at;    vpxorq zmm2\r, zmm2\r, [\at];  .endm
        .macro raid_xor_or r, s;      vporq zmm2\r, zmm2\r, zmm2\s;  .endm
        .macro raid_xor_clear r;      vpxorq zmm2\r, zmm2\r, zmm2\r; .endm
        .macro raid_xor_finish;                                      .endm
        .macro raid_xor_xor_two r, at, other
            raid_xor_load 0, \at
            vpternlogq zmm2\r, zmm20, [\other], 0x96
        .endm
        ",
    }
}
