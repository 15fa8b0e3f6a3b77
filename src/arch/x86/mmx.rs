//! `pII_mmx` and `p5_mmx`, for 32-bit CPUs from before SSE.

use core::ffi::CStr;

use super::xor_loop::{Unroll, within_registers};
use crate::cpu::{Cpu, Features};
use crate::fpu::{FpuGuard, RegisterSet};
use crate::pass::XorLoop;
use crate::template::XorBlockTemplate;

/// `pII_mmx`, if `cpu` and the guard can run it: 128 bytes a step.
pub fn pii_mmx<G: FpuGuard>(cpu: Cpu) -> Option<&'static XorBlockTemplate> {
    XorBlockTemplate::if_usable::<Mmx<128>, G>(cpu)
}

/// `p5_mmx`, if `cpu` and the guard can run it: 64 bytes a step.
pub fn p5_mmx<G: FpuGuard>(cpu: Cpu) -> Option<&'static XorBlockTemplate> {
    XorBlockTemplate::if_usable::<Mmx<64>, G>(cpu)
}

pub(super) struct Mmx<const STRIDE: usize>;

// SAFETY: the macros move 8 bytes at a time, with MMX on mm0-5, and end with `emms`.
unsafe impl<const STRIDE: usize> XorLoop for Mmx<STRIDE> {
    const NAME: &'static CStr = if STRIDE == 128 { c"pII_mmx" } else { c"p5_mmx" };
    const NEEDS: Features = Features::MMX;
    const REGISTERS: Option<RegisterSet> = Some(RegisterSet::Mmx);

    type Shared = Mmx<64>;

    const MAX_INPUTS: usize = within_registers(4);

    // Without `emms` the x87 stack would be left full.
    define_pass! {
        vector_bytes: 8,
        prefetch: 0,
        unroll: [Unroll::from_inputs(1, 4, STRIDE)],
        macros: r"
        .macro raid_xor_load r, at;  movq mm\r, [\at]; .endm
        .macro raid_xor_store r, at; movq [\at], mm\r; .endm
        .macro raid_xor_xor r, at;   pxor mm\r, [\at]; .endm
        .macro raid_xor_or r, s;     por mm\r, mm\s;   .endm
        .macro raid_xor_clear r;     pxor mm\r, mm\r;  .endm
        .macro raid_xor_finish;      emms;             .endm
        .macro raid_xor_xor_two r, at, other
            raid_xor_xor \r, \other
            raid_xor_load 0, \at
            pxor mm\r, mm0
        .endm
        ",
    }
}
