//! `xor_gen` and `xor_parity`.

use core::convert::Infallible;

use super::{Job, MAX_PIECE, is_one_piece, worth_aligning};
use crate::pass::dispatch::{self, LoopTable, Pass};
use crate::pass::scalar::Fallback;
use crate::pass::{FOLD, Inputs, LINE, Span, XorLoop};

/// The most sources in each of several passes. Wider passes evict each other's lines from L1 and
/// L2, because all pages start in the same cache set.
const SOURCES_PER_PASS: usize = 8;

/// A copy this long overflows L1, and any other job this long overflows L2. Reading the old contents
/// of `dest` into the cache is then all waste.
const STREAM_COPY_FROM: usize = 32 * 1024;
const STREAM_FROM: usize = 1024 * 1024;

/// `dest = first ^ rest`. It is `xor_gen` when `first` is `dest`, and otherwise `xor_parity`.
#[derive(Clone, Copy)]
pub(crate) struct Fold<'a> {
    pub(crate) dest: *mut u8,
    pub(crate) first: *const u8,
    pub(crate) rest: Inputs<'a>,
    pub(crate) span: Span,
}

/// XORs `first` and some of `rest` into `sums`, until at most `most` inputs are left for a last pass.
/// Returns the first of those, and leaves the others in `rest`.
///
/// # Safety
///
/// The inputs must be readable over `span`, and if there are more than `most`, which must be at
/// least 1, `sums` must be writable and overlap none but `first`. The loop must be usable, and
/// `span` no shorter than its `MIN_LEN`.
#[inline(always)]
pub(super) unsafe fn fold_until_few_are_left(
    sums: *mut u8,
    mut first: *const u8,
    rest: &mut Inputs<'_>,
    most: usize,
    span: Span,
    loops: &LoopTable,
) -> *const u8 {
    while rest.len() >= most {
        // The last two passes share evenly: a pass of few sources spends most of its time on `sums`.
        let count = SOURCES_PER_PASS.min(loops.max_folded - 1).min(rest.len().div_ceil(2));
        // SAFETY: the sources are few enough, and `first` is `sums` or one of the inputs.
        unsafe { (loops.fold)(sums, first, rest.take(count), span) };
        first = sums;
    }
    first
}

impl Fold<'_> {
    /// Does one piece, with `last` as its last pass.
    ///
    /// # Safety
    ///
    /// The job must be valid over `piece`, which must be long enough for the loop, and the loop must
    /// be usable. `last` must be the loop's `fold`, or its `stream` if the job and the piece suit that.
    #[inline(never)]
    unsafe fn in_passes(&self, piece: Span, loops: &LoopTable, last: Pass) {
        let Self { dest, first, mut rest, .. } = *self;
        // SAFETY: `dest` is the job's to write, and what is left fits one pass.
        unsafe {
            let first =
                fold_until_few_are_left(dest, first, &mut rest, loops.max_folded, piece, loops);
            last(dest, first, rest, piece);
        }
    }

    /// A frame of its own spares a short job from saving the registers that this loop needs.
    ///
    /// # Safety
    ///
    /// The job must be valid over `span`, which must be long enough for the loop, and the loop must
    /// be usable.
    #[inline(never)]
    unsafe fn in_aligned_pieces(&self, mut span: Span, loops: &LoopTable) {
        let streams = self.should_stream(loops);
        let anchor = if streams { self.dest } else { worth_aligning(self.dest, self.rest) };
        while let Some(piece) = span.take_piece(MAX_PIECE, anchor) {
            let streams = streams && piece.skew(self.dest) == 0;
            // SAFETY: a piece lies within `span`, and is all of it or at least a line. It is
            // streamed only if the loop takes the count, and only from a line's start.
            unsafe { self.in_passes(piece, loops, if streams { loops.stream } else { loops.fold }) }
        }
    }

    /// Whether `dest` is long, and is written once without being read.
    fn should_stream(&self, loops: &LoopTable) -> bool {
        let long = match self.rest.len() {
            // Some CPUs' string moves crawl when `dest` is just ahead of the source in its page.
            0 => {
                let ahead = self.dest.addr().wrapping_sub(self.first.addr()) % 4096;
                self.span.len() >= STREAM_COPY_FROM && !(1..LINE).contains(&ahead)
            }
            _ => self.span.len() >= STREAM_FROM,
        };
        long && self.first != self.dest && self.rest.len() < loops.max_streamed
    }
}

impl Job for Fold<'_> {
    type Stop = Infallible;

    #[inline(always)]
    fn span(&self) -> Span {
        self.span
    }

    #[inline(always)]
    fn buffers(&self) -> usize {
        self.rest.len().wrapping_add(if self.first == self.dest { 1 } else { 2 })
    }

    #[inline(always)]
    fn inputs(&self) -> usize {
        self.rest.len().wrapping_add(1)
    }

    #[inline(always)]
    fn is_one_pass<L: XorLoop>(&self) -> bool {
        self.rest.len() < L::MAX_INPUTS && is_one_piece(self.span, self.dest)
    }

    #[inline(always)]
    unsafe fn in_one_pass<L: XorLoop>(&self) -> Result<(), Infallible> {
        // SAFETY: the buffers are those of a valid job, and `is_one_pass` has found them few enough.
        unsafe { dispatch::pass::<L, FOLD>(self.dest, self.first, self.rest, self.span) };
        Ok(())
    }

    #[inline(always)]
    unsafe fn in_pieces(&self, span: Span, loops: &LoopTable) -> Result<(), Infallible> {
        // SAFETY: `span` lies within the job's and suits the loop, and `fold` can do any last pass.
        unsafe {
            match is_one_piece(self.span, self.dest) {
                true => self.in_passes(span, loops, loops.fold),
                false => self.in_aligned_pieces(span, loops),
            }
        }
        Ok(())
    }

    #[inline(always)]
    unsafe fn in_scalar(self, span: Span) -> Result<(), Infallible> {
        #[cold]
        #[inline(never)]
        unsafe fn by_fields(dest: *mut u8, first: *const u8, mut rest: Inputs<'_>, span: Span) {
            // Integer code is too slow to gain from pieces, and has little stack beside a guard.
            let loops = LoopTable::of::<Fallback>();
            // SAFETY: this is part of a valid job, the fallback takes any length, and what is left
            // fits one pass.
            unsafe {
                let first =
                    fold_until_few_are_left(dest, first, &mut rest, loops.max_folded, span, loops);
                (loops.fold)(dest, first, rest, span);
            }
        }
        // SAFETY: the job is valid over `span`.
        unsafe { by_fields(self.dest, self.first, self.rest, span) };
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use core::ptr::{null, without_provenance_mut};

    use super::*;

    #[test]
    fn only_a_long_dest_that_is_never_read_is_streamed() {
        const MIB: usize = 1 << 20;
        let loops = LoopTable { max_streamed: 3, ..*LoopTable::of::<Fallback>() };
        let (dest, apart, close_behind) = (0x1010, 0x9FD0, 0x900F);
        for (first, others, len, expected) in [
            (close_behind, 2, MIB, true),
            (close_behind, 2, MIB - 1, false),
            (close_behind, 3, MIB, false),
            (dest, 2, MIB, false),
            (apart, 0, 32 << 10, true),
            (dest + 4096, 0, 32 << 10, true),
            (apart, 0, (32 << 10) - 1, false),
            (close_behind, 0, MIB, false),
        ] {
            let ([dest, first], rest) = ([dest, first].map(without_provenance_mut), [null(); 3]);
            let rest = Inputs::of_pointers(&rest[..others]);
            let job = Fold { dest, first, rest, span: Span::whole(len) };
            assert_eq!(
                job.should_stream(&loops),
                expected,
                "{first:?}, {others} others, {len} bytes"
            );
        }
    }
}
