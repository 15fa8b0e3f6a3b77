//! `xor_gen` and `xor_parity`.

use super::{Job, MAX_PIECE, NARROW, is_one_piece, with_fallback, worth_aligning};
use crate::pass::dispatch::{self, LoopTable, Pass};
use crate::pass::{FOLD, Inputs, LINE, Span, XorLoop};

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

/// Folds inputs into `dest`, at most `per_pass` sources at a time, until one pass can take what is
/// left. Returns that pass's first input, and leaves the others in `rest`.
///
/// # Safety
///
/// As for [`Job::in_pieces`].
#[inline]
pub(super) unsafe fn all_but_the_last_pass(
    dest: *mut u8,
    mut first: *const u8,
    rest: &mut Inputs<'_>,
    span: Span,
    loops: &LoopTable,
    per_pass: usize,
) -> *const u8 {
    while rest.len() >= loops.max_inputs {
        // The last two passes share evenly: a narrow pass spends most of its time on `dest`.
        let sources = rest.take(per_pass.min(loops.max_inputs - 1).min(rest.len().div_ceil(2)));
        // SAFETY: the sources are few enough, and `first` is `dest` or one of the job's inputs.
        unsafe { (loops.fold)(dest, first, sources, span) };
        first = dest;
    }
    first
}

impl<'a> Fold<'a> {
    #[inline]
    pub(crate) fn new(dest: *mut u8, first: *const u8, rest: Inputs<'a>, span: Span) -> Self {
        Self { dest, first, rest, span }
    }

    /// # Safety
    ///
    /// As for [`Job::in_pieces`], and `last` must be able to do the last pass.
    #[inline(never)]
    unsafe fn in_passes(&self, span: Span, loops: &LoopTable, last: Pass) {
        let Self { dest, first, mut rest, .. } = *self;
        // SAFETY: the caller's contract, and what is left fits one pass.
        unsafe {
            let first = all_but_the_last_pass(dest, first, &mut rest, span, loops, NARROW);
            last(dest, first, rest, span);
        }
    }

    /// A frame of its own spares a short job from saving the registers that this loop needs.
    ///
    /// # Safety
    ///
    /// As for [`Job::in_pieces`].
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
        (long || loops.always_streams)
            && self.first != self.dest
            && self.rest.len() < loops.max_streamed
    }
}

impl Job for Fold<'_> {
    #[inline]
    fn span(&self) -> Span {
        self.span
    }

    #[inline]
    fn skip_to(&mut self, start: usize) {
        self.span.start = start;
    }

    #[inline(always)]
    unsafe fn in_scalar(self) -> Option<usize> {
        // SAFETY: these are the job's own buffers, which the caller vouches for over its span.
        unsafe { fold_in_scalar(self.dest, self.first, self.rest, self.span) };
        None
    }

    #[inline(always)]
    fn buffers(&self) -> usize {
        self.rest.len().wrapping_add(if self.first == self.dest { 1 } else { 2 })
    }

    #[inline(always)]
    fn inputs(&self) -> usize {
        self.rest.len().wrapping_add(1)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn is_one_pass<L: XorLoop>(&self) -> bool {
        self.rest.len() < L::MAX_INPUTS && is_one_piece(self.span, self.dest)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn in_one_pass<L: XorLoop>(&self) -> bool {
        // SAFETY: the caller's contract; `is_one_pass` bounds the count.
        unsafe { dispatch::pass::<L, FOLD>(self.dest, self.first, self.rest, self.span) };
        true
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn in_pieces(&self, span: Span, loops: &LoopTable) -> Option<usize> {
        // SAFETY: `span` lies within the job's and suits the loop, and `fold` can do any last pass.
        unsafe {
            match is_one_piece(self.span, self.dest) && !loops.always_streams {
                true => self.in_passes(span, loops, loops.fold),
                false => self.in_aligned_pieces(span, loops),
            }
        }
        None
    }
}

/// # Safety
///
/// As for [`Job::in_scalar`].
#[cold]
#[inline(never)]
unsafe fn fold_in_scalar(dest: *mut u8, first: *const u8, rest: Inputs<'_>, span: Span) {
    // SAFETY: the buffers are valid over `span`, and `dest` overlaps none but `first`, as a whole.
    unsafe { with_fallback(Fold { dest, first, rest, span }) };
}

#[cfg(test)]
mod tests {
    use core::ptr::{null, without_provenance_mut};

    use super::*;
    use crate::pass::scalar::Fallback;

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
            let job =
                Fold::new(dest, first, Inputs::of_pointers(&rest[..others]), Span::whole(len));
            assert_eq!(
                job.should_stream(&loops),
                expected,
                "{first:?}, {others} others, {len} bytes"
            );
        }
    }
}
