//! `arm4regs`: integer code that moves several words with each instruction.

use core::arch::asm;
use core::ffi::CStr;

use crate::cpu::Features;
use crate::fpu::{NoGuard, RegisterSet};
use crate::pass::scalar::{Words, align_together, remainder};
use crate::pass::{FOLD, Op, Span, XorLoop};
use crate::template::XorBlockTemplate;

/// `arm4regs`: four words a step, with `ldm` and `stm`.
// SAFETY: integer code runs on any machine, and needs no guard.
pub static XOR_BLOCK_ARM4REGS: XorBlockTemplate =
    unsafe { XorBlockTemplate::built_in::<Arm4Regs, NoGuard>() };

const WORD: usize = size_of::<usize>();
const STEP: usize = 4 * WORD;

struct Arm4Regs;

// SAFETY: the loops access only what they take from `span`.
unsafe impl XorLoop for Arm4Regs {
    const NAME: &'static CStr = c"arm4regs";
    const NEEDS: Features = Features::empty();
    const REGISTERS: Option<RegisterSet> = None;

    type Shared = Words<1, false>;

    const MAX_INPUTS: usize = Self::Shared::MAX_INPUTS;
    const MIN_LEN: usize = Self::Shared::MIN_LEN;

    #[inline(always)]
    unsafe fn pass<const OP: Op, const N: usize>(
        out: *mut u8,
        inputs: [*const u8; N],
        mut span: Span,
    ) {
        // SAFETY: the buffers are valid over each part taken from `span`. Steps start on a
        // word of every buffer.
        unsafe {
            // Miri cannot run assembly.
            if OP != FOLD || cfg!(miri) {
                return Self::Shared::pass::<OP, N>(out, inputs, span);
            }
            let head = span.skew(out).wrapping_neg() % WORD;
            if align_together::<OP>(out, &inputs) && span.len() >= head + STEP {
                if head > 0 {
                    remainder::<OP, N>(out, &{ inputs }, span.take(head));
                }
                fold_in_steps(out, inputs, span.take(span.len() / STEP * STEP));
            }
            if span.len() > 0 {
                remainder::<OP, N>(out, &{ inputs }, span);
            }
        }
    }
}

/// Each buffer has a block of its own, so that the compiler finds registers for the pointers.
/// It can use those that a block may not name.
///
/// # Safety
///
/// The buffers must be valid over `span`. That must be whole steps, and start on a word of every buffer:
/// `ldm` and `stm` trap otherwise.
#[inline(always)]
unsafe fn fold_in_steps<const N: usize>(out: *mut u8, mut inputs: [*const u8; N], span: Span) {
    for input in &mut inputs {
        *input = input.wrapping_add(span.start);
    }
    let [first, rest @ ..] = &mut inputs[..] else { return };
    let (mut out, end) = (out.wrapping_add(span.start), out.wrapping_add(span.end));
    while out != end {
        let (mut a, mut b, mut c, mut d): (usize, usize, usize, usize);
        // SAFETY: each pointer advances by one step, which lies in `span`.
        unsafe {
            asm!(
                "ldm {}!, {{r0-r3}}",
                inout(reg) *first,
                out("r0") a, out("r1") b, out("r2") c, out("r3") d,
                options(nostack, readonly, preserves_flags),
            );
            for input in &mut *rest {
                asm!(
                    "ldm {0}!, {{r4, r5}}", "eors r0, r4", "eors r1, r5",
                    "ldm {0}!, {{r4, r5}}", "eors r2, r4", "eors r3, r5",
                    inout(reg) *input,
                    inout("r0") a, inout("r1") b, inout("r2") c, inout("r3") d,
                    out("r4") _, out("r5") _,
                    options(nostack, readonly),
                );
            }
            asm!(
                "stm {}!, {{r0-r3}}",
                inout(reg) out,
                in("r0") a, in("r1") b, in("r2") c, in("r3") d,
                options(nostack, preserves_flags),
            );
        }
    }
}
