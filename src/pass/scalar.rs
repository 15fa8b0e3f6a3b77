//! The loop in plain integer registers, for every architecture.

use core::ffi::CStr;
use core::ops::BitXor;
use core::ptr;

use super::{CHECK, Inputs, Op, Span, UPDATE, XorLoop, keep_rolled};
use crate::cpu::Features;
use crate::fpu::RegisterSet;

const WORD: usize = size_of::<usize>();
const STEP: usize = 8 * WORD;

/// Off x86 the compiler may split a word of unknown alignment into bytes. So there the main loop
/// takes only buffers that can be aligned together, and [`remainder`] the others.
const NEEDS_ALIGNMENT: bool = !cfg!(any(target_arch = "x86", target_arch = "x86_64"));

/// Eight machine words a step, then single words, then bytes.
///
/// `HELD` words are summed in registers before any is stored: 1 for `8regs`, 8 for `32regs`.
pub(crate) struct Words<const HELD: usize, const PREFETCH: bool>;

/// What runs wherever a SIMD loop cannot, or would not pay.
pub(crate) type Fallback = Words<8, false>;

/// Does every template's checks and updates under `--cfg raid_xor_small`, which saves code.
#[cfg(raid_xor_small)]
pub(crate) type Plain = <Fallback as XorLoop>::Shared;

/// What one access moves.
trait Unit: Copy + BitXor<Output = Self> + From<u8> + Into<usize> {}
impl Unit for u8 {}
impl Unit for usize {}

#[repr(C, packed)]
struct Unaligned<U>(U);

/// XORs the units at `from` into `sums`.
///
/// Reads are volatile, so that each byte is read once even if a device is changing it. That also
/// keeps a hard-float compiler from making a vector loop of this one.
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
        // SAFETY: the caller's contract; a packed struct needs no alignment.
        let unit = unsafe {
            if ALIGNED {
                ptr::read_volatile(from)
            } else {
                ptr::read_volatile(from.cast::<Unaligned<U>>()).0
            }
        };
        (*sum, from) = (*sum ^ unit, from.wrapping_add(1));
    }
}

/// # Safety
///
/// The units at `to` must be writable, and aligned if `ALIGNED`.
#[inline]
unsafe fn store<U: Unit, const HELD: usize, const ALIGNED: bool>(units: &[U; HELD], to: *mut u8) {
    let mut to = to.cast::<U>();
    for &unit in units {
        // SAFETY: the caller's contract; a packed struct needs no alignment.
        unsafe {
            if ALIGNED {
                ptr::write_volatile(to, unit)
            } else {
                (*to.cast::<Unaligned<U>>()).0 = unit
            }
        }
        to = to.wrapping_add(1);
    }
}

/// Does `OP` for `HELD` units at offset `at`. A check returns the OR of their sums.
///
/// # Safety
///
/// As for [`XorLoop::pass`] over those units, which must be aligned in every buffer if `ALIGNED`.
#[inline]
unsafe fn block<const OP: Op, U: Unit, const HELD: usize, const ALIGNED: bool>(
    dest: *mut u8,
    inputs: &[*const u8],
    at: usize,
) -> usize {
    let [others @ .., last] = inputs else { return 0 };
    // SAFETY: the caller vouches for the bounds and the alignment, and only buffers that `OP`
    // writes are written.
    unsafe {
        let mut last_units = [U::from(0); HELD];
        xor_in::<U, HELD, ALIGNED>(&mut last_units, last.wrapping_add(at));
        let mut sums = last_units;
        for input in others {
            xor_in::<U, HELD, ALIGNED>(&mut sums, input.wrapping_add(at));
        }
        if OP == CHECK {
            return or_together(&sums);
        }
        store::<U, HELD, ALIGNED>(&sums, dest.wrapping_add(at));
        if let (UPDATE, [_, data]) = (OP, others) {
            store::<U, HELD, ALIGNED>(&last_units, data.cast_mut().wrapping_add(at));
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
pub(crate) fn align_together<const OP: Op>(dest: *mut u8, inputs: &[*const u8]) -> bool {
    let [first, rest @ ..] = inputs else { return true };
    let mut differences = if OP == CHECK { 0 } else { dest.addr() ^ first.addr() };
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
    const RESIDUE: usize = WORD;

    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn pass<const OP: Op, const N: usize>(
        dest: *mut u8,
        inputs: [*const u8; N],
        mut span: Span,
    ) {
        let mut residue = 0;
        // SAFETY: the caller's contract holds for each part taken from `span`, and gives a check
        // its word. Where alignment is needed, steps start on a word of every buffer.
        unsafe {
            let in_steps = !NEEDS_ALIGNMENT || align_together::<OP>(dest, &inputs);
            let head = span.skew(inputs[0]).wrapping_neg() % WORD;
            if NEEDS_ALIGNMENT && in_steps && head > 0 && span.len() > head {
                residue = remainder::<OP, N>(dest, &{ inputs }, span.take(head));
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
                    residue |= block::<OP, usize, HELD, NEEDS_ALIGNMENT>(dest, &inputs, at);
                }
            }
            if span.len() > 0 {
                residue |= remainder::<OP, N>(dest, &{ inputs }, span);
            }
            if OP == CHECK {
                dest.cast::<usize>().write(residue);
            }
        }
    }

    unsafe fn check_list(residue: *mut u8, bufs: &Inputs<'_>, mut span: Span) {
        let Some(first) = bufs.get(0) else { return };
        let (mut differences, mut all) = (0, 0);
        if NEEDS_ALIGNMENT {
            for other in bufs.iter() {
                differences |= first.addr() ^ other.addr();
            }
        }
        // SAFETY: each call keeps within the span that it is given. Where alignment is needed, the
        // buffers share it, and the bytes before their first whole word are taken first.
        unsafe {
            if differences % WORD != 0 {
                all |= or_of_sums::<usize, 1, false>(bufs, &mut span);
            } else {
                let head = if NEEDS_ALIGNMENT { span.skew(first).wrapping_neg() % WORD } else { 0 };
                all |= or_of_sums::<u8, 1, true>(bufs, &mut span.take(head.min(span.len())));
                all |= or_of_sums::<usize, 8, NEEDS_ALIGNMENT>(bufs, &mut span);
                all |= or_of_sums::<usize, 1, NEEDS_ALIGNMENT>(bufs, &mut span);
            }
            residue.cast::<usize>().write(all | or_of_sums::<u8, 1, true>(bufs, &mut span));
        }
    }
}

/// Takes `HELD` units at a time from `span` while there are that many, and ORs their sums together.
///
/// # Safety
///
/// Each buffer must be readable over `span`, and aligned at its start if `ALIGNED`.
#[inline]
unsafe fn or_of_sums<U: Unit, const HELD: usize, const ALIGNED: bool>(
    bufs: &Inputs<'_>,
    span: &mut Span,
) -> usize {
    let mut all = 0;
    while span.len() >= HELD * size_of::<U>() {
        let (at, mut sums) = (span.take(HELD * size_of::<U>()).start, [U::from(0); HELD]);
        let at = if HELD == 1 { keep_rolled(at) } else { at };
        for buffer in bufs.iter() {
            // SAFETY: these units were taken from `span`.
            unsafe { xor_in::<U, HELD, ALIGNED>(&mut sums, buffer.wrapping_add(at)) };
        }
        all |= or_together(&sums);
    }
    all
}

/// A pass in single words and then bytes, for what other loops leave. Returns as [`block`].
///
/// # Safety
///
/// As for [`XorLoop::pass`].
#[inline(never)]
pub(crate) unsafe fn remainder<const OP: Op, const N: usize>(
    dest: *mut u8,
    inputs: &[*const u8; N],
    mut span: Span,
) -> usize {
    let aligned = NEEDS_ALIGNMENT
        && align_together::<OP>(dest, inputs)
        && inputs.first().is_some_and(|&first| span.skew(first) % WORD == 0);
    let mut residue = 0;
    // SAFETY: each word and byte was taken from `span`, and `aligned` has tested every buffer.
    unsafe {
        while span.len() >= WORD {
            let at = keep_rolled(span.take(WORD).start);
            residue |= match aligned {
                true => block::<OP, usize, 1, true>(dest, inputs, at),
                false => block::<OP, usize, 1, false>(dest, inputs, at),
            };
        }
        while span.len() > 0 {
            residue |= block::<OP, u8, 1, true>(dest, inputs, keep_rolled(span.take(1).start));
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
        for (dest, a, b) in [(0, 0, 0), (3, 3, 3), (1, 3, 3), (3, 1, 3), (3, 3, 1), (0, 0, 2)] {
            let (inputs, written) = ([at(0x200 + a).cast_const(), at(0x340 + b)], at(0x100 + dest));
            assert_eq!(align_together::<FOLD>(written, &inputs), dest == a && a == b);
            assert_eq!(align_together::<CHECK>(written, &inputs), a == b);
        }
    }
}
