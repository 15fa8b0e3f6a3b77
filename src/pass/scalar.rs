//! The kernel in plain integer registers, for every architecture.

use core::ops::{BitOr, BitXor};

use crate::pass::span::Span;
use crate::pass::{CHECK, Op, UPDATE, XorLoop};

const WORD: usize = size_of::<usize>();
const STEP: usize = 8 * WORD;

/// Off x86 the compiler may split a word of unknown alignment into bytes. So there the main loop
/// takes only aligned buffers, and [`remainder`] the others.
const NEEDS_ALIGNMENT: bool = !cfg!(any(target_arch = "x86", target_arch = "x86_64"));

/// Eight machine words a step, then single words, then bytes.
///
/// `HELD` words are summed in registers before any is stored: 1 for `8regs`, 8 for `32regs`.
pub(crate) struct Words<const HELD: usize, const PREFETCH: bool>;

/// What runs wherever a SIMD kernel cannot, or would not pay.
pub(crate) type Fallback = Words<8, false>;

/// An update that held eight words of each buffer would run out of registers.
pub(crate) type Shared = Words<1, false>;

/// What one access moves.
trait Unit: Copy + BitXor<Output = Self> + BitOr<Output = Self> + Into<usize> {}
impl Unit for u8 {}
impl Unit for usize {}

/// Does `OP` for `HELD` units at offset `at`. A check returns the OR of their sums.
///
/// # Safety
///
/// As for [`XorLoop::pass`] over those units, which must be aligned in every buffer if `ALIGNED`.
#[inline(always)]
unsafe fn block<const OP: Op, U: Unit, const HELD: usize, const ALIGNED: bool>(
    dest: *mut u8,
    inputs: &[*const u8],
    at: usize,
) -> usize {
    let read = |buffer: *const u8| {
        let units = buffer.wrapping_add(at).cast::<[U; HELD]>();
        // SAFETY: the caller vouches for the bounds and the alignment.
        unsafe { if ALIGNED { units.read() } else { units.read_unaligned() } }
    };
    let write = |buffer: *mut u8, value| {
        let units = buffer.wrapping_add(at).cast::<[U; HELD]>();
        // SAFETY: as for `read`, and only buffers that `OP` writes are passed here.
        unsafe { if ALIGNED { units.write(value) } else { units.write_unaligned(value) } }
    };

    let Some((&last, others)) = inputs.split_last() else { return 0 };
    let last = read(last);
    let mut sums = last;
    for &input in others {
        for (sum, unit) in sums.iter_mut().zip(read(input)) {
            *sum = *sum ^ unit;
        }
    }
    if OP == CHECK {
        return sums.iter().fold(0, |all, &sum| all | sum.into());
    }
    write(dest, sums);
    if let (UPDATE, Some(data)) = (OP, inputs.get(1)) {
        write(data.cast_mut(), last);
    }
    0
}

// SAFETY: both loops access only what they take from `span`; a prefetch is no access.
unsafe impl<const HELD: usize, const PREFETCH: bool> XorLoop for Words<HELD, PREFETCH> {
    type Shared = Shared;

    const MAX_INPUTS: usize = 5;
    const MIN_LEN: usize = 0;
    const RESIDUE: usize = WORD;

    #[inline(always)]
    unsafe fn pass<const OP: Op, const N: usize>(
        dest: *mut u8,
        inputs: [*const u8; N],
        mut span: Span,
    ) {
        let on_a_word =
            |buffer: *const u8| buffer.wrapping_add(span.start).cast::<usize>().is_aligned();
        let in_steps = !NEEDS_ALIGNMENT
            || ((OP == CHECK || on_a_word(dest)) && inputs.into_iter().all(on_a_word));
        let mut residue = 0;
        while in_steps && span.len() >= STEP {
            let at = span.take(STEP).start;
            if PREFETCH {
                inputs
                    .into_iter()
                    .for_each(|input| prefetch(input.wrapping_add(at).wrapping_add(STEP)));
            }
            for index in 0..STEP / (HELD * WORD) {
                let at = at + index * HELD * WORD;
                // SAFETY: these words are within the step, and a whole number of words from the
                // start, which was tested for alignment if that is needed.
                residue |= unsafe { block::<OP, usize, HELD, NEEDS_ALIGNMENT>(dest, &inputs, at) };
            }
        }
        // SAFETY: the caller's contract holds for what is left of `span`, and gives a check its
        // word.
        unsafe {
            if span.len() > 0 {
                residue |= remainder::<OP, N>(dest, &inputs, span);
            }
            if OP == CHECK {
                dest.cast::<usize>().write(residue);
            }
        }
    }
}

/// A pass in single words and then bytes, shared by the four templates. Returns as [`block`].
///
/// # Safety
///
/// As for [`XorLoop::pass`].
#[inline(never)]
unsafe fn remainder<const OP: Op, const N: usize>(
    dest: *mut u8,
    inputs: &[*const u8; N],
    mut span: Span,
) -> usize {
    let mut residue = 0;
    while span.len() >= WORD {
        let at = keep_rolled(span.take(WORD).start);
        // SAFETY: the word was within `span`.
        residue |= unsafe { block::<OP, usize, 1, false>(dest, inputs, at) };
    }
    for at in span.range() {
        // SAFETY: the byte is within `span`.
        residue |= unsafe { block::<OP, u8, 1, true>(dest, inputs, keep_rolled(at)) };
    }
    residue
}

/// Hides an index from the optimiser, which would unroll a loop of at most seven turns into
/// kilobytes of code.
#[inline(always)]
fn keep_rolled(index: usize) -> usize {
    core::hint::black_box(index)
}

/// Asks for the line at `address`, which need not be mapped. Does nothing where some CPU of the
/// architecture would trap on the hint.
#[inline(always)]
fn prefetch(address: *const u8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 CPU has this hint, whatever its vector state, and it never faults.
    unsafe {
        core::arch::asm!("prefetcht0 [{}]", in(reg) address, options(nostack, readonly, preserves_flags));
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: this hint is in the base instruction set, and it never faults.
    unsafe {
        core::arch::asm!("prfm pldl1keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags));
    }
    let _ = address;
}
