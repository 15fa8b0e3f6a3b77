//! Whether buffers XOR to zero. It finds the bad piece, and [`search`](super::search) the byte.

use core::mem::MaybeUninit;
use core::num::NonZeroUsize;

use super::fold::all_but_the_last_pass;
use super::{Job, MAX_PIECE, NARROW, first_bad_unit, is_one_piece, with_fallback, worth_aligning};
use crate::pass::dispatch::{self, LoopTable};
use crate::pass::{CHECK, Inputs, LINE, Span, XorLoop, first_line};

/// About what a core's own cache holds.
const L2_BYTES: usize = 1024 * 1024;

/// The room for partial sums. With the frames, that makes a job's 2 KiB of stack.
const SUMS_BYTES: usize = if cfg!(target_arch = "x86_64") { 1216 } else { 896 };

/// Whether `bufs`, of which there is at least one, XOR to zero over `span`.
///
/// More buffers than one pass takes need somewhere for partial sums. The stack is quickest, as each
/// buffer is then read in longer runs. But beside a guard's save area there is no room, so without
/// `SUMS_ON_STACK` they stay in registers.
#[derive(Clone, Copy)]
pub(crate) struct Check<'a, const SUMS_ON_STACK: bool> {
    pub(crate) bufs: Inputs<'a>,
    pub(crate) span: Span,
}

/// Where a loop leaves its verdict. s390x's stack is aligned only to 8, and its loop needs no more.
#[repr(align(8))]
#[cfg_attr(not(target_arch = "s390x"), repr(align(16)))]
struct Residue {
    _bytes: [u8; LINE],
}

impl<'a, const SUMS_ON_STACK: bool> Check<'a, SUMS_ON_STACK> {
    #[inline]
    fn first(&self) -> *const u8 {
        // SAFETY: there is at least one buffer.
        unsafe { self.bufs.get_unchecked(0) }
    }

    #[inline]
    fn rest(&self) -> Inputs<'a> {
        let mut rest = self.bufs;
        // SAFETY: there is at least one buffer.
        unsafe { core::hint::assert_unchecked(rest.len() > 0) };
        rest.take(1);
        rest
    }

    /// # Safety
    ///
    /// As for [`Job::in_pieces`].
    #[inline(never)]
    unsafe fn with_sums_in_registers(&self, mut span: Span, loops: &LoopTable) -> Option<usize> {
        let mut room = MaybeUninit::<Residue>::uninit();
        let residue = room.as_mut_ptr().cast();
        let anchor = worth_aligning(self.first(), self.bufs);
        while let Some(piece) = span.take_piece(MAX_PIECE, anchor) {
            // SAFETY: a piece lies within `span`, and is all of it or at least a line. A list holds
            // more buffers than a pass takes, and so at least two.
            let clean = unsafe {
                clear(residue, LINE);
                if self.bufs.len() > loops.max_inputs {
                    (loops.check_list)(residue, &self.bufs, piece);
                } else {
                    (loops.check)(residue, self.first(), self.rest(), piece);
                }
                is_clear(residue, LINE)
            };
            if !clean {
                return Some(piece.start);
            }
        }
        None
    }

    /// # Safety
    ///
    /// As for [`Job::in_pieces`].
    #[inline(never)]
    unsafe fn with_sums_on_stack(&self, mut span: Span, loops: &LoopTable) -> Option<usize> {
        // The residue has the first whole line, and the sums follow it.
        let mut room = MaybeUninit::<[u8; SUMS_BYTES + 2 * LINE]>::uninit();
        let residue = first_line(&mut room);
        // From beyond L2, short pieces need every stream and every byte of room that they can get.
        // Within it, they do better in narrow passes and whole strides.
        let (per_pass, longest) = match self.touched_bytes() <= L2_BYTES {
            _ if self.bufs.len() <= loops.max_inputs => (NARROW, MAX_PIECE),
            true => (NARROW, SUMS_BYTES.min(1024)),
            false => (usize::MAX, SUMS_BYTES),
        };
        let anchor = worth_aligning(self.first(), self.bufs);
        while let Some(piece) = span.take_piece(longest, anchor) {
            // Loops index every buffer by the piece's offsets.
            let sums = residue.wrapping_add(LINE).wrapping_sub(piece.start);
            let mut rest = self.rest();
            // SAFETY: a piece lies within `span`, and is all of it or at least a line. `sums` is
            // used only with too many buffers for one pass; then the piece fits the room, and the
            // first pass fills it before any reads it.
            let clean = unsafe {
                let first =
                    all_but_the_last_pass(sums, self.first(), &mut rest, piece, loops, per_pass);
                clear(residue, LINE);
                (loops.check)(residue, first, rest, piece);
                is_clear(residue, LINE)
            };
            if !clean {
                return Some(piece.start);
            }
        }
        None
    }
}

impl<const SUMS_ON_STACK: bool> Job for Check<'_, SUMS_ON_STACK> {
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
        unsafe { check_in_scalar(self.bufs, self.span) }
    }

    #[inline(always)]
    fn buffers(&self) -> usize {
        self.bufs.len()
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn is_one_pass<L: XorLoop>(&self) -> bool {
        self.bufs.len() <= L::MAX_INPUTS && is_one_piece(self.span, self.first())
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn in_one_pass<L: XorLoop>(&self) -> bool {
        // SAFETY: the caller's contract; `is_one_pass` bounds the count.
        unsafe { xors_to_zero::<L::Shared>(self.bufs, self.span) }
    }

    #[inline(always)]
    unsafe fn in_pieces(&self, span: Span, loops: &LoopTable) -> Option<usize> {
        // SAFETY: the same contract.
        unsafe {
            match SUMS_ON_STACK {
                true => self.with_sums_on_stack(span, loops),
                false => self.with_sums_in_registers(span, loops),
            }
        }
    }
}

/// # Safety
///
/// As for [`Job::in_scalar`].
#[cold]
#[inline(never)]
unsafe fn check_in_scalar(bufs: Inputs<'_>, span: Span) -> Option<usize> {
    // Scalar code gains nothing from sums on the stack.
    // SAFETY: there is a buffer, each is readable over `span`, and a check writes none.
    unsafe { with_fallback(Check::<false> { bufs, span }) }
}

/// A whole check in integer registers, for callers whose stack has no room for a guard.
///
/// # Safety
///
/// There must be at least one buffer, and each must be readable over `span`.
#[inline(never)]
pub(crate) unsafe fn first_bad_byte_in_scalar(bufs: Inputs<'_>, span: Span) -> Option<usize> {
    // SAFETY: the caller's contract, and the search keeps within the span that it is given.
    let probe = |span| unsafe { check_in_scalar(bufs, span) };
    Some(first_bad_unit(span, probe(span)?, NonZeroUsize::MIN, probe))
}

/// A frame of its own keeps this residue off the stack while a long check runs.
///
/// # Safety
///
/// As for [`Job::in_one_pass`].
#[inline(never)]
unsafe fn xors_to_zero<L: XorLoop>(bufs: Inputs<'_>, span: Span) -> bool {
    // A residue that straddled two lines would be slow to read back.
    let mut room = MaybeUninit::<[u8; 2 * LINE]>::uninit();
    // SAFETY: the caller's contract, and the room holds a whole line.
    unsafe {
        let job = Check::<false> { bufs, span };
        let residue = first_line(&mut room);
        clear(residue, L::RESIDUE);
        dispatch::pass::<L, CHECK>(residue, job.first(), job.rest(), span);
        is_clear(residue, L::RESIDUE)
    }
}

// Integer code tests a residue, so a loop needs no mask register, and nothing beyond SSE1.

/// A loop need not write all of a residue, and MemorySanitizer cannot see that it writes any.
///
/// # Safety
///
/// `residue` must be room for that many bytes, aligned as a [`Residue`].
#[inline]
unsafe fn clear(residue: *mut u8, bytes: usize) {
    for index in 0..bytes / size_of::<usize>() {
        // SAFETY: the word lies within the room.
        unsafe { residue.cast::<usize>().add(index).write(0) };
    }
}

/// # Safety
///
/// As for [`clear`], which must have come first.
#[inline]
unsafe fn is_clear(residue: *const u8, bytes: usize) -> bool {
    let mut all = 0;
    for index in 0..bytes / size_of::<usize>() {
        // SAFETY: the word lies within the room, and has been written.
        all |= unsafe { residue.cast::<usize>().add(index).read() };
    }
    all == 0
}
