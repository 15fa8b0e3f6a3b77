//! Turns a job of any size into passes that a kernel can run.

use core::mem::MaybeUninit;
use core::ptr;

use static_assertions::const_assert;

use crate::kernel::{CHECK, FOLD, Kernel, Op, UPDATE, WIDEST_PASS};
use crate::span::{LINE, Span};

/// A job of several passes finishes this much of each buffer at a time, while it is in cache.
const PIECE: usize = 32 * 1024;

/// The stack that a check may use for partial sums.
pub(crate) const SCRATCH: usize = 1024;

const_assert!(PIECE >= 2 * LINE && SCRATCH >= 2 * LINE);

/// One of the jobs, over buffers of equal length that stay borrowed while it exists.
pub(crate) trait Job: Copy {
    /// How many buffers the job touches, at most.
    fn buffers(self) -> usize;

    /// Does `span` of the job with `K`. A check returns its first bad byte.
    ///
    /// # Safety
    ///
    /// `span` must lie within the buffers and hold `K::MIN_LEN` bytes, and `K` must be usable.
    unsafe fn run<K: Kernel>(self, span: Span) -> Option<usize>;
}

/// `dest = first ^ rest`. It is `xor_gen` when `first` is `dest`, and otherwise `xor_parity`.
#[derive(Clone, Copy)]
pub(crate) struct Fold<'a> {
    pub(crate) dest: *mut u8,
    pub(crate) first: *const u8,
    pub(crate) rest: &'a [&'a [u8]],
}

/// `xor_update`.
#[derive(Clone, Copy)]
pub(crate) struct Update {
    pub(crate) parity: *mut u8,
    pub(crate) data: *mut u8,
    pub(crate) new: *const u8,
}

/// `xor_check` of `first` and `rest`.
#[derive(Clone, Copy)]
pub(crate) struct Check<'a> {
    pub(crate) first: *const u8,
    pub(crate) rest: &'a [&'a [u8]],
}

/// The signature of [`pass`].
type Pass = unsafe fn(*mut u8, *const u8, &[&[u8]], Span) -> bool;

/// A kernel as a value, so that one copy of the code for long and wide jobs serves them all.
struct Passes {
    /// The most sources beside `first`.
    widest: usize,
    fold: Pass,
    check: Pass,
}

impl Passes {
    #[inline(always)]
    fn of<K: Kernel>() -> &'static Self {
        const { &Self { widest: K::MAX_INPUTS - 1, fold: pass::<K, FOLD>, check: pass::<K, CHECK> } }
    }

    /// Folds sources into `dest` until one pass can take the rest, and returns that pass's inputs.
    ///
    /// # Safety
    ///
    /// As for [`Job::run`] of the [`Fold`] with these fields.
    #[inline(always)]
    unsafe fn all_but_the_last<'a>(
        &self,
        dest: *mut u8,
        mut first: *const u8,
        mut rest: &'a [&'a [u8]],
        span: Span,
    ) -> (*const u8, &'a [&'a [u8]]) {
        while rest.len() > self.widest {
            // The last two passes share evenly: a narrow pass spends most of its time on `dest`.
            let (now, later) = rest.split_at(self.widest.min(rest.len().div_ceil(2)));
            // SAFETY: `now` is short enough, and `first` is `dest` or one of the job's sources.
            unsafe { (self.fold)(dest, first, now, span) };
            (first, rest) = (dest.cast_const(), later);
        }
        (first, rest)
    }
}

/// One pass over `first` and `rest`, by the loop for their count.
///
/// # Safety
///
/// As for [`Kernel::pass`] with `N = rest.len() + 1`.
#[inline(never)]
unsafe fn pass<K: Kernel, const OP: Op>(
    dest: *mut u8,
    first: *const u8,
    rest: &[&[u8]],
    span: Span,
) -> bool {
    // A `match` stays a direct call in a kernel built with retpolines, where a table would not.
    macro_rules! by_count {
        ($($n:literal)*) => {{
            const { assert!(K::MAX_INPUTS <= WIDEST_PASS && WIDEST_PASS == [$($n),*].len()) };
            match rest.len() + 1 {
                $($n if const { $n <= K::MAX_INPUTS } => {
                    // SAFETY: the caller's contract, and `rest` holds `N - 1` slices.
                    unsafe { pass_of::<K, OP, $n>(dest, first, rest.as_ptr(), span) }
                })*
                // SAFETY: the caller keeps the count within `MAX_INPUTS`.
                _ => unsafe { core::hint::unreachable_unchecked() },
            }
        }};
    }
    by_count!(1 2 3 4 5 6 7 8 9 10 11 12)
}

/// Each count has a function of its own, so that a narrow pass saves no registers that only a wide
/// one needs. Its arguments are few enough to travel in registers.
///
/// # Safety
///
/// As for [`Kernel::pass`], and `rest` must point to `N - 1` slices.
#[inline(never)]
unsafe fn pass_of<K: Kernel, const OP: Op, const N: usize>(
    dest: *mut u8,
    first: *const u8,
    rest: *const &[u8],
    span: Span,
) -> bool {
    let mut inputs = [first; N];
    for (index, input) in inputs.iter_mut().skip(1).enumerate() {
        // SAFETY: `index < N - 1`.
        *input = unsafe { (*rest.add(index)).as_ptr() };
    }
    // SAFETY: the caller's contract.
    unsafe { K::pass::<OP, N>(dest, inputs, span) }
}

impl Job for Fold<'_> {
    #[inline(always)]
    fn buffers(self) -> usize {
        self.rest.len() + 1 + usize::from(self.first != self.dest)
    }

    #[inline(always)]
    unsafe fn run<K: Kernel>(self, span: Span) -> Option<usize> {
        let Self { dest, first, rest } = self;
        if rest.len() < K::MAX_INPUTS && !span.wants_aligning(dest) {
            // SAFETY: the count was just checked; the caller vouches for the rest.
            unsafe { pass::<K, FOLD>(dest, first, rest, span) };
        } else {
            // SAFETY: the same contract.
            unsafe { fold_in_pieces(dest, first, rest, span, Passes::of::<K>()) }
        }
        None
    }
}

/// # Safety
///
/// As for [`Job::run`] of the [`Fold`] with these fields.
#[inline(never)]
unsafe fn fold_in_pieces(
    dest: *mut u8,
    first: *const u8,
    rest: &[&[u8]],
    span: Span,
    passes: &Passes,
) {
    for piece in span.pieces(PIECE, dest) {
        // SAFETY: a piece lies within `span`, and is all of it or at least a line. What
        // `all_but_the_last` leaves fits one pass.
        unsafe {
            let (first, rest) = passes.all_but_the_last(dest, first, rest, piece);
            (passes.fold)(dest, first, rest, piece);
        }
    }
}

impl Job for Update {
    #[inline(always)]
    fn buffers(self) -> usize {
        3
    }

    #[inline(always)]
    unsafe fn run<K: Kernel>(self, span: Span) -> Option<usize> {
        for piece in span.pieces(usize::MAX, self.data) {
            // SAFETY: a piece lies within `span`, and is all of it or at least a line.
            unsafe { K::pass::<UPDATE, 3>(self.parity, [self.parity, self.data, self.new], piece) };
        }
        None
    }
}

impl Job for Check<'_> {
    #[inline(always)]
    fn buffers(self) -> usize {
        self.rest.len() + 1
    }

    #[inline(always)]
    unsafe fn run<K: Kernel>(self, span: Span) -> Option<usize> {
        let Self { first, rest } = self;
        let one_pass = rest.len() < K::MAX_INPUTS && span.len() <= PIECE;
        // SAFETY: `one_pass` bounds the count; the caller vouches for the rest.
        unsafe {
            if one_pass
                && !span.wants_aligning(first)
                && pass::<K, CHECK>(ptr::null_mut(), first, rest, span)
            {
                return None;
            }
            check_in_pieces(first, rest, span, Passes::of::<K>())
        }
    }
}

/// # Safety
///
/// As for [`Job::run`] of the [`Check`] with these fields.
#[inline(never)]
unsafe fn check_in_pieces(
    first: *const u8,
    rest: &[&[u8]],
    span: Span,
    passes: &Passes,
) -> Option<usize> {
    #[repr(align(64))]
    struct Scratch(MaybeUninit<[u8; SCRATCH]>);

    let mut scratch = Scratch(MaybeUninit::uninit());
    let mut pieces = span.pieces(if rest.len() <= passes.widest { PIECE } else { SCRATCH }, first);
    while let Some(piece) = pieces.next() {
        // Kernels index every buffer by the piece's offsets.
        let sums = scratch.0.as_mut_ptr().cast::<u8>().wrapping_sub(piece.start);
        // SAFETY: a piece lies within `span`, and is all of it or at least a line. `sums` is used
        // only with too many buffers for one pass; then the piece fits the scratch, and the first
        // pass fills it before any reads it.
        let cancels = unsafe {
            let (first, rest) = passes.all_but_the_last(sums, first, rest, piece);
            (passes.check)(ptr::null_mut(), first, rest, piece)
        };
        if cancels {
            continue;
        }
        if piece.len() <= 2 * LINE {
            // SAFETY: the piece lies within the buffers.
            return unsafe { first_bad_byte(first, rest, piece) };
        }
        // Kernels do not say where, so look again in smaller pieces.
        pieces = piece.pieces((piece.len() / 8).max(2 * LINE), first);
    }
    None
}

/// # Safety
///
/// `span` must lie within all the buffers.
#[cold]
unsafe fn first_bad_byte(first: *const u8, rest: &[&[u8]], span: Span) -> Option<usize> {
    span.range().find(|&at| {
        // SAFETY: `at` is within `span`.
        unsafe { rest.iter().fold(*first.add(at), |sum, buf| sum ^ *buf.get_unchecked(at)) != 0 }
    })
}
