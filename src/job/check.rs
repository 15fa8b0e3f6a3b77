//! `xor_check`.

use core::mem::MaybeUninit;

use static_assertions::const_assert;

use super::{Fold, Job, NARROW, PIECE, is_short_and_placed_well, worth_aligning};
use crate::pass::XorLoop;
use crate::pass::dispatch::{self, LoopTable};
use crate::pass::span::{LINE, Span, first_line};

/// About what a core's own cache holds.
const L2_BYTES: usize = 1024 * 1024;

/// A check's room for partial sums. With the frames, a job needs 2 KiB of stack beside its guard.
pub(crate) const SCRATCH: usize = if cfg!(target_arch = "x86_64") { 1280 } else { 896 };
const_assert!(SCRATCH >= 2 * LINE);

/// Whether `first` and `rest` XOR to zero.
#[derive(Clone, Copy)]
pub(crate) struct Check<'a> {
    pub(crate) first: &'a [u8],
    pub(crate) rest: &'a [&'a [u8]],
}

impl Check<'_> {
    #[cold]
    fn first_bad_byte(self, span: Span) -> Option<usize> {
        let sum = |at: usize| {
            self.rest.iter().filter_map(|buffer| buffer.get(at)).fold(0, |sum, byte| sum ^ byte)
        };
        span.range().find(|&at| self.first.get(at) != Some(&sum(at)))
    }
}

impl Job for Check<'_> {
    #[inline(always)]
    fn len(self) -> usize {
        self.first.len()
    }

    #[inline(always)]
    fn buffers(self) -> usize {
        self.rest.len() + 1
    }

    #[inline(always)]
    fn is_one_pass<K: XorLoop>(self) -> bool {
        self.rest.len() < K::MAX_INPUTS && is_short_and_placed_well(self.len(), self.first.as_ptr())
    }

    #[inline(always)]
    unsafe fn in_one_pass<K: XorLoop>(self) -> bool {
        // SAFETY: the caller's contract; `is_one_pass` bounds the count.
        unsafe {
            dispatch::xors_to_zero::<K::Shared>(
                self.first.as_ptr(),
                self.rest,
                Span::whole(self.len()),
            )
        }
    }

    #[inline(never)]
    unsafe fn in_pieces(&self, span: Span, passes: &LoopTable) -> Option<usize> {
        let (first, rest) = (self.first.as_ptr(), self.rest);
        // From beyond L2, short pieces need every stream and every byte of scratch that they can
        // get. Within it, they do better in narrow passes and whole strides.
        let (width, room) = match self.touched_bytes() <= L2_BYTES {
            true => (NARROW, SCRATCH.min(1024)),
            false => (usize::MAX, SCRATCH),
        };
        let mut scratch = [MaybeUninit::uninit(); SCRATCH + LINE];
        let mut pieces = span.pieces(
            if rest.len() < passes.max_inputs { PIECE } else { room },
            worth_aligning(first, rest),
        );
        // Faulty memory may read right the second time. A mismatch once seen is still reported.
        let mut suspect = None;
        while let Some(piece) = pieces.next() {
            // Kernels index every buffer by the piece's offsets.
            let dest = first_line(&mut scratch).wrapping_sub(piece.start);
            let sums = Fold { dest, first, rest, len: self.len() };
            // SAFETY: a piece lies within `span`, and is all of it or at least a line. `dest` is
            // used only with too many buffers for one pass; then the piece fits the scratch, and
            // the first pass fills it before any reads it.
            let xors_to_zero = unsafe {
                let (first, rest) = sums.all_but_the_last_pass(passes, width, piece);
                (passes.check)(first, rest, piece)
            };
            if xors_to_zero {
                continue;
            }
            suspect = Some(piece.start);
            if piece.len() <= 2 * LINE {
                return self.first_bad_byte(piece).or(suspect);
            }
            // Kernels do not say where, so look again in smaller pieces.
            pieces = piece.pieces((piece.len() / 8).max(2 * LINE), first);
        }
        suspect
    }
}

#[cfg(test)]
mod tests {
    use core::sync::atomic::AtomicUsize;
    use core::sync::atomic::Ordering::Relaxed;

    use super::*;
    use crate::pass::scalar::Fallback;

    #[test]
    fn a_mismatch_that_is_gone_at_a_second_look_is_still_reported() {
        static FAULTY_READS: AtomicUsize = AtomicUsize::new(0);
        let check = |_, _: &[&[u8]], _| {
            FAULTY_READS.fetch_update(Relaxed, Relaxed, |left| left.checked_sub(1)).is_err()
        };
        let passes = LoopTable { check, ..*LoopTable::of::<Fallback>() };
        for faulty_reads in 1..=3 {
            FAULTY_READS.store(faulty_reads, Relaxed);
            let job = Check { first: &[0; 1500], rest: &[] };
            // SAFETY: the span lies within the buffer, which `check` does not even read.
            assert_eq!(unsafe { job.in_pieces(Span { start: 64, end: 1500 }, &passes) }, Some(64));
        }
    }
}
