//! `xor_gen` and `xor_parity`.

use super::{Job, NARROW, PIECE, is_short_and_placed_well, worth_aligning};
use crate::pass::dispatch::{self, LoopTable, Pass};
use crate::pass::span::{LINE, Span};
use crate::pass::{FOLD, XorLoop};

/// From these lengths `dest` will not stay in L1 (for a copy) or L2, so reading its old contents
/// into the cache is all waste.
const STREAM_COPY_FROM: usize = 32 * 1024;
const STREAM_FROM: usize = 1024 * 1024;

/// `dest = first ^ rest`. It is `xor_gen` when `first` is `dest`, and otherwise `xor_parity`.
#[derive(Clone, Copy)]
pub(crate) struct Fold<'a> {
    pub(crate) dest: *mut u8,
    pub(crate) first: *const u8,
    pub(crate) rest: &'a [&'a [u8]],
    pub(crate) len: usize,
}

impl<'a> Fold<'a> {
    /// Folds sources into `dest`, `width` at a time, and returns the inputs for the last pass.
    ///
    /// # Safety
    ///
    /// As for [`Job::in_pieces`].
    #[inline(always)]
    pub(super) unsafe fn all_but_the_last_pass(
        self,
        passes: &LoopTable,
        width: usize,
        span: Span,
    ) -> (*const u8, &'a [&'a [u8]]) {
        let Self { dest, mut first, mut rest, .. } = self;
        let width = width.min(passes.max_inputs - 1);
        while rest.len() >= passes.max_inputs {
            // The last two passes share evenly: a narrow pass spends most of its time on `dest`.
            let (now, later) =
                rest.split_at_checked(width.min(rest.len().div_ceil(2))).unwrap_or((rest, &[]));
            // SAFETY: `now` is short enough, and `first` is `dest` or one of the job's sources.
            unsafe { (passes.fold)(dest, first, now, span) };
            (first, rest) = (dest.cast_const(), later);
        }
        (first, rest)
    }

    /// # Safety
    ///
    /// As for [`Job::in_pieces`], and `last` must be able to do the last pass.
    #[inline(always)]
    unsafe fn in_passes(self, passes: &LoopTable, last: Pass, span: Span) {
        // SAFETY: the caller's contract, and what is left fits one pass.
        unsafe {
            let (first, rest) = self.all_but_the_last_pass(passes, NARROW, span);
            last(self.dest, first, rest, span);
        }
    }

    /// Whether `dest` is long, and is written once without being read.
    fn should_stream(self, passes: &LoopTable) -> bool {
        let long = match self.rest {
            // Some CPUs' string moves crawl when `dest` is just ahead of the source in its page.
            [] => {
                self.len >= STREAM_COPY_FROM
                    && !(1..LINE)
                        .contains(&(self.dest.addr().wrapping_sub(self.first.addr()) % 4096))
            }
            _ => self.len >= STREAM_FROM,
        };
        long && self.first != self.dest && self.rest.len() < passes.max_streamed
    }
}

impl Job for Fold<'_> {
    #[inline(always)]
    fn len(self) -> usize {
        self.len
    }

    #[inline(always)]
    fn buffers(self) -> usize {
        self.rest.len() + 1 + usize::from(self.first != self.dest)
    }

    #[inline(always)]
    fn is_one_pass<K: XorLoop>(self) -> bool {
        self.rest.len() < K::MAX_INPUTS && is_short_and_placed_well(self.len, self.dest)
    }

    #[inline(always)]
    unsafe fn in_one_pass<K: XorLoop>(self) -> bool {
        // SAFETY: the caller's contract; `is_one_pass` bounds the count.
        unsafe {
            dispatch::pass::<K, FOLD>(self.dest, self.first, self.rest, Span::whole(self.len))
        };
        true
    }

    #[inline(never)]
    unsafe fn in_pieces(&self, span: Span, passes: &LoopTable) -> Option<usize> {
        // SAFETY: the caller's contract. A piece lies within `span`, and is all of it or at least a
        // line. It is streamed only if the kernel takes the count, and only to a line's start.
        unsafe {
            if is_short_and_placed_well(self.len, self.dest) {
                self.in_passes(passes, passes.fold, span);
                return None;
            }
            let streams = self.should_stream(passes);
            let anchor = if streams { self.dest } else { worth_aligning(self.dest, self.rest) };
            for piece in span.pieces(PIECE, anchor) {
                let streams = streams && piece.skew(self.dest) == 0;
                self.in_passes(passes, if streams { passes.stream } else { passes.fold }, piece);
            }
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use core::ptr::without_provenance_mut;

    use super::*;
    use crate::pass::scalar::Fallback;

    #[test]
    fn only_a_long_dest_that_is_never_read_is_streamed() {
        const MIB: usize = 1 << 20;
        let passes = LoopTable { max_streamed: 3, ..*LoopTable::of::<Fallback>() };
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
            let [dest, first] = [dest, first].map(without_provenance_mut);
            let job = Fold { dest, first, rest: &[&[][..]; 3][..others], len };
            assert_eq!(
                job.should_stream(&passes),
                expected,
                "{first:?}, {others} others, {len} bytes"
            );
        }
    }
}
