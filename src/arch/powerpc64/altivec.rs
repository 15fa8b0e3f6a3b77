//! `altivec`. Its loads and stores ignore the low four bits of an address, so the vector loop gets
//! only the middle of a span, and integer code the ends.

use core::arch::asm;
use core::ffi::CStr;
use core::mem::MaybeUninit;

use crate::cpu::{Cpu, Features};
use crate::fpu::{FpuGuard, RegisterSet};
use crate::pass::scalar::remainder;
use crate::pass::{CHECK, Op, Span, UPDATE, XorLoop};
use crate::template::XorBlockTemplate;

/// `altivec`, if `cpu` and the guard can run it.
pub fn altivec<G: FpuGuard>(cpu: Cpu) -> Option<&'static XorBlockTemplate> {
    XorBlockTemplate::if_usable::<Altivec, G>(cpu)
}

const VECTOR: usize = 16;
const STEP: usize = 4 * VECTOR;

pub(super) struct Altivec;

// SAFETY: the assembly uses AltiVec, and no VSX, on v0-10. It gets only the steps that `cut` allows.
unsafe impl XorLoop for Altivec {
    const NAME: &'static CStr = c"altivec";
    const NEEDS: Features = Features::ALTIVEC;
    const REGISTERS: Option<RegisterSet> = Some(RegisterSet::Altivec);

    type Shared = Self;

    const MAX_INPUTS: usize = 8;
    const MIN_LEN: usize = 1;

    #[inline(always)]
    unsafe fn pass<const OP: Op, const N: usize>(out: *mut u8, inputs: [*const u8; N], span: Span) {
        let anchor = if OP == CHECK { inputs[0] } else { out.cast_const() };
        let mut shifts = false;
        for &input in &inputs {
            shifts |= are_misaligned(anchor, input);
        }
        // Shifting cannot store to data, and would read some bytes of new twice.
        let [head, steps, tail] = match OP == UPDATE && shifts {
            true => [span, Span::whole(0), Span::whole(0)],
            false => cut(span, span.skew(anchor), shifts),
        };

        let mut residue = 0;
        // SAFETY: the buffers are valid over each part of `span`. The steps start on a vector
        // of `out`, and of every input unless `shifts`. A check has a vector at `out`.
        unsafe {
            if head.len() > 0 {
                residue |= remainder::<OP, N>(out, &{ inputs }, head);
            }
            if steps.len() > 0 {
                in_vectors::<OP, N>(out, inputs, steps, shifts);
            }
            if tail.len() > 0 {
                residue |= remainder::<OP, N>(out, &{ inputs }, tail);
            }
            if OP == CHECK {
                *out.cast::<usize>() |= residue;
            }
        }
    }
}

/// Whether two buffers start at different distances from a vector's start.
#[inline(always)]
fn are_misaligned(one: *const u8, other: *const u8) -> bool {
    (one.addr() ^ other.addr()) % VECTOR != 0
}

/// Cuts `span`, which starts `skew` bytes after a vector does, into a head, whole steps that start
/// on a vector, and a tail. If the loop `shifts`, it also loads up to 15 bytes on either side of
/// the steps, so head and tail are at least that long.
#[inline]
fn cut(mut span: Span, skew: usize, shifts: bool) -> [Span; 3] {
    let margin = if shifts { VECTOR } else { 0 };
    let head = span.take(span.len().min(margin + skew.wrapping_neg() % VECTOR));
    let steps = span.take(span.len().saturating_sub(margin) / STEP * STEP);
    [head, steps, span]
}

/// # Safety
///
/// AltiVec must be usable, and the buffers valid over the span from which [`cut`] gave `steps`. That
/// must not be empty. An update must not shift.
#[inline(always)]
unsafe fn in_vectors<const OP: Op, const N: usize>(
    out: *mut u8,
    inputs: [*const u8; N],
    steps: Span,
    shifts: bool,
) {
    let input = |index| inputs.get(index).map_or(MaybeUninit::uninit(), |&it| MaybeUninit::new(it));
    // SAFETY: the instructions are usable, and the buffers are valid over `span`.
    // The block changes only its outputs. The vector registers
    // among them are caller-saved, so no build spills one outside a section.
    unsafe {
        asm!(
            include_str!("step.s"),
            include_str!("altivec.s"),
            input_count = const N,
            is_check = const (OP == CHECK) as u8,
            is_update = const (OP == UPDATE) as u8,
            is_little_endian = const cfg!(target_endian = "little") as u8,
            count = in(reg) steps.len() / STEP,
            shifts = in(reg) usize::from(shifts),
            out = in(reg_nonzero) out,
            at0 = inout(reg_nonzero) steps.start => _,
            at1 = out(reg) _, at2 = out(reg) _, at3 = out(reg) _, at4 = out(reg) _,
            in0 = in(reg_nonzero) input(0), in1 = in(reg_nonzero) input(1),
            in2 = in(reg_nonzero) input(2), in3 = in(reg_nonzero) input(3),
            in4 = in(reg_nonzero) input(4), in5 = in(reg_nonzero) input(5),
            in6 = in(reg_nonzero) input(6), in7 = in(reg_nonzero) input(7),
            out("ctr") _, out("cr0") _,
            out("v0") _, out("v1") _, out("v2") _, out("v3") _, out("v4") _, out("v5") _,
            out("v6") _, out("v7") _, out("v8") _, out("v9") _, out("v10") _,
            options(nostack),
        );
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// No guard page can show this: a vector that holds one byte of a buffer is in the same page.
    #[test]
    fn no_vector_reaches_outside_the_span() {
        for (len, skew) in (0..300).flat_map(|len| (0..64).map(move |skew| (len, skew))) {
            for shifts in [false, true] {
                let span = Span { start: skew, end: skew + len };
                let [head, steps, tail] = cut(span, skew, shifts);
                let joints = [span.start, head.end, steps.end, tail.end];
                assert_eq!(joints, [head.start, steps.start, tail.start, span.end]);
                assert!(head.len() < 2 * VECTOR && tail.len() < STEP + VECTOR);
                if steps.len() > 0 {
                    assert_eq!((steps.start % VECTOR, steps.len() % STEP), (0, 0));
                    assert!(!shifts || head.len().min(tail.len()) >= VECTOR - 1, "{span:?}");
                }
            }
        }
    }
}
