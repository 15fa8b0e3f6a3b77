//! `avx`: the first AVX only, whose 256-bit logic is all in the floating-point forms.

use core::ffi::CStr;

use super::xor_loop::{Unroll, within_registers};
use crate::cpu::{Cpu, Features};
use crate::fpu::{FpuGuard, RegisterSet};
use crate::pass::XorLoop;
use crate::template::XorBlockTemplate;

/// `avx`, if `cpu` and the guard can run it.
pub fn avx<G: FpuGuard>(cpu: Cpu) -> Option<&'static XorBlockTemplate> {
    XorBlockTemplate::if_usable::<Avx, G>(cpu)
}

pub(super) struct Avx;

// SAFETY: the macros move 32 bytes at a time, with AVX on ymm0-5, and end with `vzeroupper`.
unsafe impl XorLoop for Avx {
    const NAME: &'static CStr = c"avx";
    const NEEDS: Features = Features::AVX;
    const REGISTERS: Option<RegisterSet> = Some(RegisterSet::Ymm);

    type Shared = Self;

    const MAX_INPUTS: usize = within_registers(8);
    const MAX_STREAMED: usize = Self::MAX_INPUTS;

    define_pass! {
        vector_bytes: 32,
        prefetch: 0,
        unroll: [
            Unroll::from_inputs(1, 1, 256),
            Unroll::from_inputs(3, 1, 128),
            Unroll::from_inputs(6, 4, 128),
        ],
        macros: r"
        .macro raid_xor_load r, at;  vmovups ymm\r, [\at];       .endm
        .macro raid_xor_store r, at; vmovups [\at], ymm\r;       .endm
        .macro raid_xor_stream r, at; vmovntps [\at], ymm\r;     .endm
        .macro raid_xor_xor r, at;   vxorps ymm\r, ymm\r, [\at]; .endm
        .macro raid_xor_or r, s;     vorps ymm\r, ymm\r, ymm\s;  .endm
        .macro raid_xor_clear r;     vxorps ymm\r, ymm\r, ymm\r; .endm
        .macro raid_xor_finish;      vzeroupper;                 .endm
        .macro raid_xor_xor_two r, at, other
            raid_xor_xor \r, \other
            raid_xor_load 0, \at
            vxorps ymm\r, ymm\r, ymm0
        .endm
        ",
    }
}
