//! The loop in plain integer registers, for every architecture.

use core::ffi::CStr;
use core::ops::BitXor;
use core::ptr;

use super::{CHECK, Op, Span, UPDATE, XorLoop, keep_rolled};
use crate::cpu::Features;
use crate::fpu::RegisterSet;

pub(crate) const WORD: usize = size_of::<usize>();
const STEP: usize = 8 * WORD;

/// Off x86 the compiler may split a word of unknown alignment into bytes. So there the main loop
/// takes only buffers that can be aligned together, and [`remainder`] the others.
pub(crate) const NEEDS_ALIGNMENT: bool = !cfg!(any(target_arch = "x86", target_arch = "x86_64"));

/// Eight machine words a step, then single words, then bytes.
///
/// `HELD` words are summed in registers before any is stored: 1 for `8regs`, 8 for `32regs`.
pub(crate) struct Words<const HELD: usize, const PREFETCH: bool>;

/// What runs wherever a SIMD loop cannot, or would not pay.
pub(crate) type Fallback = Words<8, false>;

/// What one access moves: a byte or a word.
pub(crate) trait Unit: Copy + BitXor<Output = Self> + Into<usize> {
    fn from_low_bytes(word: usize) -> Self;
}

impl Unit for u8 {
    #[inline(always)]
    fn from_low_bytes(word: usize) -> Self {
        word as Self
    }
}

impl Unit for usize {
    #[inline(always)]
    fn from_low_bytes(word: usize) -> Self {
        word
    }
}

#[repr(C, packed)]
struct Unaligned<U>(U);

/// The read is volatile, so that each byte is read once even if a device is changing it. That also
/// keeps a hard-float compiler from making a vector loop of the caller's.
///
/// # Safety
///
/// The unit must be readable, and aligned if `ALIGNED`.
#[inline(always)]
pub(crate) unsafe fn load<U: Unit, const ALIGNED: bool>(from: *const U) -> U {
    // SAFETY: the unit is readable, and a packed struct needs no alignment.
    unsafe {
        if ALIGNED {
            ptr::read_volatile(from)
        } else {
            ptr::read_volatile(from.cast::<Unaligned<U>>()).0
        }
    }
}

/// # Safety
///
/// The unit must be writable, and aligned if `ALIGNED`.
#[inline(always)]
pub(crate) unsafe fn store<U: Unit, const ALIGNED: bool>(to: *mut U, unit: U) {
    // SAFETY: the unit is writable, and a packed struct needs no alignment.
    unsafe {
        if ALIGNED { ptr::write_volatile(to, unit) } else { (*to.cast::<Unaligned<U>>()).0 = unit }
    }
}

/// XORs the units at `from` into `sums`.
///
/// # Safety
///
/// The units must be readable, and aligned if `ALIGNED`.
#[inline]
unsafe fn xor_in<U: Unit, const HELD: usize, const ALIGNED: bool>(
    sums: &mut [U; HELD],
    from: *const u8,
) {
    let mut from = from.cast::<U>();
    for sum in sums {
        // SAFETY: this is one of those units.
        (*sum, from) = (*sum ^ unsafe { load::<U, ALIGNED>(from) }, from.wrapping_add(1));
    }
}

/// # Safety
///
/// The units at `to` must be writable, and aligned if `ALIGNED`.
#[inline]
unsafe fn store_all<U: Unit, const HELD: usize, const ALIGNED: bool>(
    units: &[U; HELD],
    to: *mut u8,
) {
    let mut to = to.cast::<U>();
    for &unit in units {
        // SAFETY: this is one of those units.
        unsafe { store::<U, ALIGNED>(to, unit) };
        to = to.wrapping_add(1);
    }
}

/// Does `OP` for `HELD` units at offset `at`. A check returns the OR of their sums.
///
/// # Safety
///
/// Those units must be readable in each input, and writable in each buffer that `OP` writes. If
/// `ALIGNED`, they must be aligned in all.
#[inline]
unsafe fn block<const OP: Op, U: Unit, const HELD: usize, const ALIGNED: bool>(
    out: *mut u8,
    inputs: &[*const u8],
    at: usize,
) -> usize {
    let [others @ .., last] = inputs else { return 0 };
    // SAFETY: the caller vouches for the bounds and the alignment, and only buffers that `OP`
    // writes are written.
    unsafe {
        let mut last_units = [U::from_low_bytes(0); HELD];
        xor_in::<U, HELD, ALIGNED>(&mut last_units, last.wrapping_add(at));
        let mut sums = last_units;
        for input in others {
            xor_in::<U, HELD, ALIGNED>(&mut sums, input.wrapping_add(at));
        }
        if OP == CHECK {
            return or_together(&sums);
        }
        store_all::<U, HELD, ALIGNED>(&sums, out.wrapping_add(at));
        if let (UPDATE, [_, data]) = (OP, others) {
            store_all::<U, HELD, ALIGNED>(&last_units, data.cast_mut().wrapping_add(at));
        }
    }
    0
}

#[inline]
fn or_together<U: Unit, const HELD: usize>(units: &[U; HELD]) -> usize {
    units.iter().fold(0, |all, &unit| all | unit.into())
}

/// Whether every buffer that `OP` touches is the same distance from a word's start.
#[inline]
pub(crate) fn align_together<const OP: Op>(out: *mut u8, inputs: &[*const u8]) -> bool {
    let [first, rest @ ..] = inputs else { return true };
    let mut differences = if OP == CHECK { 0 } else { out.addr() ^ first.addr() };
    for input in rest {
        differences |= input.addr() ^ first.addr();
    }
    differences % WORD == 0
}

// SAFETY: the loops access only what they take from `span`, and a prefetch is no access.
unsafe impl<const HELD: usize, const PREFETCH: bool> XorLoop for Words<HELD, PREFETCH> {
    const NAME: &'static CStr = match (HELD, PREFETCH) {
        (1, false) => c"8regs",
        (1, true) => c"8regs_prefetch",
        (_, false) => c"32regs",
        (_, true) => c"32regs_prefetch",
    };
    const NEEDS: Features = Features::empty();
    const REGISTERS: Option<RegisterSet> = None;

    /// An update that held eight words of each buffer would run out of registers.
    type Shared = Words<1, false>;

    const MAX_INPUTS: usize = 5;
    const MIN_LEN: usize = 0;

    #[inline(always)]
    unsafe fn pass<const OP: Op, const N: usize>(
        out: *mut u8,
        inputs: [*const u8; N],
        mut span: Span,
    ) {
        let mut residue = 0;
        // SAFETY: the buffers are valid over each part taken from `span`, and a check has a word
        // at `out`. Where alignment is needed, steps start on a word of every buffer.
        unsafe {
            let in_steps = !NEEDS_ALIGNMENT || align_together::<OP>(out, &inputs);
            let head = span.skew(inputs[0]).wrapping_neg() % WORD;
            if NEEDS_ALIGNMENT && in_steps && head > 0 && span.len() > head {
                residue = remainder::<OP, N>(out, &{ inputs }, span.take(head));
            }
            while in_steps && span.len() >= STEP {
                let at = span.take(STEP).start;
                if PREFETCH {
                    for input in &inputs {
                        prefetch(input.wrapping_add(at).wrapping_add(STEP));
                    }
                }
                for index in 0..STEP / (HELD * WORD) {
                    let at = at.wrapping_add(index * HELD * WORD);
                    residue |= block::<OP, usize, HELD, NEEDS_ALIGNMENT>(out, &inputs, at);
                }
            }
            if span.len() > 0 {
                residue |= remainder::<OP, N>(out, &{ inputs }, span);
            }
            if OP == CHECK {
                out.cast::<usize>().write(residue);
            }
        }
    }
}

/// A pass in single words and then bytes, for what other loops leave. Returns as [`block`].
///
/// # Safety
///
/// Each input must be readable over `span`, and each buffer that `OP` writes must be writable.
#[inline(never)]
pub(crate) unsafe fn remainder<const OP: Op, const N: usize>(
    out: *mut u8,
    inputs: &[*const u8; N],
    mut span: Span,
) -> usize {
    let aligned = NEEDS_ALIGNMENT
        && align_together::<OP>(out, inputs)
        && inputs.first().is_some_and(|&first| span.skew(first) % WORD == 0);
    let mut residue = 0;
    // SAFETY: each word and byte was taken from `span`, and `aligned` has tested every buffer.
    unsafe {
        while span.len() >= WORD {
            let at = keep_rolled(span.take(WORD).start);
            residue |= match aligned {
                true => block::<OP, usize, 1, true>(out, inputs, at),
                false => block::<OP, usize, 1, false>(out, inputs, at),
            };
        }
        while span.len() > 0 {
            residue |= block::<OP, u8, 1, true>(out, inputs, keep_rolled(span.take(1).start));
        }
    }
    residue
}

/// Asks for the line at `address`, which need not be mapped. Does nothing where some CPU of the
/// architecture would trap on the hint.
#[inline]
fn prefetch(address: *const u8) {
    #[cfg(all(target_arch = "x86_64", target_pointer_width = "64", not(miri)))]
    // SAFETY: every x86-64 CPU has this hint, whatever its vector state, and it never faults.
    unsafe {
        core::arch::asm!("prefetcht0 [{}]", in(reg) address, options(nostack, readonly, preserves_flags));
    }
    #[cfg(all(target_arch = "aarch64", target_pointer_width = "64", not(miri)))]
    // SAFETY: this hint is in the base instruction set, and it never faults.
    unsafe {
        core::arch::asm!("prfm pldl1keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags));
    }
    let _ = address;
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::pass::FOLD;

    /// x86 never asks, and emulators forgive a wrong answer.
    #[test]
    fn buffers_align_together_only_at_one_distance_from_a_word() {
        let at = ptr::without_provenance_mut::<u8>;
        for (out, a, b) in [(0, 0, 0), (3, 3, 3), (1, 3, 3), (3, 1, 3), (3, 3, 1), (0, 0, 2)] {
            let (inputs, written) = ([at(0x200 + a).cast_const(), at(0x340 + b)], at(0x100 + out));
            assert_eq!(align_together::<FOLD>(written, &inputs), out == a && a == b);
            assert_eq!(align_together::<CHECK>(written, &inputs), a == b);
        }
    }
}
