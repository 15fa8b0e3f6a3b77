//! Turns a job of any size into passes that a kernel can run.

use core::mem::MaybeUninit;

use static_assertions::const_assert;

use crate::kernel::{FOLD, Kernel};
use crate::passes::{self, Passes};
use crate::span::{LINE, Span, first_line};

/// Up to this length a job is about as long as its set-up, and goes straight to its loop.
const SHORT: usize = 8 * 1024;

/// A job of several passes finishes this much of each buffer at a time, while it is in L2.
const PIECE: usize = 256 * 1024;

/// About what a core's own cache holds.
const L2_BYTES: usize = 1024 * 1024;

/// A check's room for partial sums. With the frames, a job needs 2 KiB of stack beside its guard.
pub(crate) const SCRATCH: usize = if cfg!(target_arch = "x86_64") { 1280 } else { 896 };

/// The most sources in each of several passes. Wider passes overrun the ways of L1 and L2, as
/// pages all start in the same set.
const NARROW: usize = 8;

/// From these lengths `dest` will not stay in L1 (for a copy) or L2, so reading its old contents
/// into the cache is all waste.
const STREAM_COPY_FROM: usize = 32 * 1024;
const STREAM_FROM: usize = 1024 * 1024;

const_assert!(PIECE >= 2 * LINE && SCRATCH >= 2 * LINE);

/// One of the jobs, over buffers of equal length that stay borrowed while it exists.
pub(crate) trait Job: Copy {
    /// The length of each buffer.
    fn len(self) -> usize;

    /// How many buffers the job touches.
    fn buffers(self) -> usize;

    /// Whether [`Self::in_one_pass`] can do the whole job, and is the best way to.
    fn is_one_pass<K: Kernel>(self) -> bool;

    /// Returns `false` only for a check that found a bad byte.
    ///
    /// # Safety
    ///
    /// [`Self::is_one_pass`] must hold, the job must be `K::MIN_LEN` long, and `K` must be usable.
    unsafe fn in_one_pass<K: Kernel>(self) -> bool;

    /// Does `span` of the job, whatever its shape. A check returns its first bad byte.
    ///
    /// # Safety
    ///
    /// `span` must lie within the buffers and be long enough for the kernel, which must be usable.
    unsafe fn in_pieces(&self, span: Span, passes: &Passes) -> Option<usize>;

    #[inline(always)]
    fn touched_bytes(self) -> usize {
        self.len().saturating_mul(self.buffers())
    }
}

#[inline(always)]
fn is_short_and_placed_well(len: usize, buffer: *const u8) -> bool {
    len <= SHORT && !Span::whole(len).wants_aligning(buffer)
}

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
    unsafe fn all_but_the_last_pass(
        self,
        passes: &Passes,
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

    /// Whether `dest` is long, and is written once without being read.
    fn should_stream(self, passes: &Passes) -> bool {
        let long = match self.rest {
            [] => {
                self.len >= STREAM_COPY_FROM && self.first.addr() % LINE == self.dest.addr() % LINE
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
    fn is_one_pass<K: Kernel>(self) -> bool {
        self.rest.len() < K::MAX_INPUTS && is_short_and_placed_well(self.len, self.dest)
    }

    #[inline(always)]
    unsafe fn in_one_pass<K: Kernel>(self) -> bool {
        // SAFETY: the caller's contract; `is_one_pass` bounds the count.
        unsafe { passes::pass::<K, FOLD>(self.dest, self.first, self.rest, Span::whole(self.len)) };
        true
    }

    #[inline(never)]
    unsafe fn in_pieces(&self, span: Span, passes: &Passes) -> Option<usize> {
        let streams = self.should_stream(passes);
        for piece in span.pieces(PIECE, self.dest) {
            let last =
                if streams && piece.skew(self.dest) == 0 { passes.stream } else { passes.fold };
            // SAFETY: a piece lies within `span`, and is all of it or at least a line. What is left
            // fits one pass, and is streamed only to a line's start.
            unsafe {
                let (first, rest) = self.all_but_the_last_pass(passes, NARROW, piece);
                last(self.dest, first, rest, piece);
            }
        }
        None
    }
}

/// `xor_update`.
#[derive(Clone, Copy)]
pub(crate) struct Update {
    pub(crate) parity: *mut u8,
    pub(crate) data: *mut u8,
    pub(crate) new: *const u8,
    pub(crate) len: usize,
}

impl Job for Update {
    #[inline(always)]
    fn len(self) -> usize {
        self.len
    }

    #[inline(always)]
    fn buffers(self) -> usize {
        3
    }

    #[inline(always)]
    fn is_one_pass<K: Kernel>(self) -> bool {
        !Span::whole(self.len).wants_aligning(self.data)
    }

    #[inline(always)]
    unsafe fn in_one_pass<K: Kernel>(self) -> bool {
        // SAFETY: the caller's contract.
        unsafe {
            passes::update::<K::Base>(self.parity, self.data, self.new, Span::whole(self.len))
        };
        true
    }

    #[inline(never)]
    unsafe fn in_pieces(&self, span: Span, passes: &Passes) -> Option<usize> {
        for piece in span.pieces(usize::MAX, self.data) {
            // SAFETY: a piece lies within `span`, and is all of it or at least a line.
            unsafe { (passes.update)(self.parity, self.data, self.new, piece) }
        }
        None
    }
}

/// `xor_check` of `first` and `rest`.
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
    fn is_one_pass<K: Kernel>(self) -> bool {
        self.rest.len() < K::MAX_INPUTS && is_short_and_placed_well(self.len(), self.first.as_ptr())
    }

    #[inline(always)]
    unsafe fn in_one_pass<K: Kernel>(self) -> bool {
        // SAFETY: the caller's contract; `is_one_pass` bounds the count.
        unsafe {
            passes::cancels::<K::Base>(self.first.as_ptr(), self.rest, Span::whole(self.len()))
        }
    }

    #[inline(never)]
    unsafe fn in_pieces(&self, span: Span, passes: &Passes) -> Option<usize> {
        let (first, rest) = (self.first.as_ptr(), self.rest);
        // From beyond L2, short pieces need every stream and every byte of scratch that they can
        // get. Within it, they do better in narrow passes and whole strides.
        let (width, room) = match self.touched_bytes() <= L2_BYTES {
            true => (NARROW, SCRATCH.min(1024)),
            false => (usize::MAX, SCRATCH),
        };
        let mut scratch = [MaybeUninit::uninit(); SCRATCH + LINE];
        let mut pieces =
            span.pieces(if rest.len() < passes.max_inputs { PIECE } else { room }, first);
        // Faulty memory may read right the second time. A mismatch once seen is still reported.
        let mut suspect = None;
        while let Some(piece) = pieces.next() {
            // Kernels index every buffer by the piece's offsets.
            let dest = first_line(&mut scratch).wrapping_sub(piece.start);
            let sums = Fold { dest, first, rest, len: self.len() };
            // SAFETY: a piece lies within `span`, and is all of it or at least a line. `dest` is
            // used only with too many buffers for one pass; then the piece fits the scratch, and
            // the first pass fills it before any reads it.
            let cancels = unsafe {
                let (first, rest) = sums.all_but_the_last_pass(passes, width, piece);
                (passes.check)(first, rest, piece)
            };
            if cancels {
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
    use crate::scalar::Fallback;

    #[test]
    fn a_mismatch_that_is_gone_at_a_second_look_is_still_reported() {
        static FAULTY_READS: AtomicUsize = AtomicUsize::new(0);
        let check = |_, _: &[&[u8]], _| {
            FAULTY_READS.fetch_update(Relaxed, Relaxed, |left| left.checked_sub(1)).is_err()
        };
        let passes = Passes { check, ..*Passes::of::<Fallback>() };
        for faulty_reads in 1..=3 {
            FAULTY_READS.store(faulty_reads, Relaxed);
            let job = Check { first: &[0; 1500], rest: &[] };
            // SAFETY: the span lies within the buffer, which `check` does not even read.
            assert_eq!(unsafe { job.in_pieces(Span { start: 64, end: 1500 }, &passes) }, Some(64));
        }
    }
}
