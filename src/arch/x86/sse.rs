//! `sse` and `prefetch64-sse`: the first SSE only, so that a Pentium III can run them.

use core::ffi::CStr;

use super::xor_loop::{Unroll, within_registers};
use crate::cpu::{Cpu, Features};
use crate::fpu::{FpuGuard, RegisterSet};
use crate::pass::XorLoop;
use crate::template::XorBlockTemplate;

/// `sse`, if `cpu` and the guard can run it. It leaves prefetching to the CPU.
pub fn sse<G: FpuGuard>(cpu: Cpu) -> Option<&'static XorBlockTemplate> {
    XorBlockTemplate::if_usable::<Sse<false>, G>(cpu)
}

/// `prefetch64-sse`, if `cpu` and the guard can run it. It prefetches each 64 bytes, 256 ahead.
pub fn prefetch64_sse<G: FpuGuard>(cpu: Cpu) -> Option<&'static XorBlockTemplate> {
    XorBlockTemplate::if_usable::<Sse<true>, G>(cpu)
}

pub(super) struct Sse<const PREFETCHES: bool>;

// SAFETY: the macros move 16 bytes at a time, with SSE on xmm0-5. `prefetchnta` came with SSE.
unsafe impl<const PREFETCHES: bool> XorLoop for Sse<PREFETCHES> {
    const NAME: &'static CStr = if PREFETCHES { c"prefetch64-sse" } else { c"sse" };
    const NEEDS: Features = Features::SSE;
    const REGISTERS: Option<RegisterSet> = Some(RegisterSet::Xmm);

    type Shared = Sse<false>;

    const MAX_INPUTS: usize = within_registers(7);

    // `xorps` faults on a misaligned memory operand, so it is loaded first.
    define_pass! {
        vector_bytes: 16,
        prefetch: if PREFETCHES { 256 } else { 0 },
        // A wide pass has enough to do in one vector, but it prefetches once a line.
        unroll: [Unroll::from_inputs(1, 1, 64), Unroll::from_inputs(6, 1, if PREFETCHES { 64 } else { 16 })],
        macros: r"
        .macro raid_xor_load r, at;  movups xmm\r, [\at];              .endm
        .macro raid_xor_store r, at; movups [\at], xmm\r;              .endm
        .macro raid_xor_xor r, at;   raid_xor_load 0, \at; xorps xmm\r, xmm0; .endm
        .macro raid_xor_or r, s;     orps xmm\r, xmm\s;                .endm
        .macro raid_xor_clear r;     xorps xmm\r, xmm\r;               .endm
        .macro raid_xor_finish;                                        .endm
        .macro raid_xor_xor_two r, at, other
            raid_xor_xor \r, \other
            raid_xor_xor \r, \at
        .endm
        ",
    }
}
