//! Whether buffers XOR to zero. It finds the bad piece, and [`search`](super::search) the byte.

use core::marker::PhantomData;
use core::mem::MaybeUninit;

use super::fold::all_but_the_last_pass;
use super::{Job, MAX_PIECE, NARROW, is_one_piece, worth_aligning};
use crate::pass::dispatch::{self, LoopTable};
use crate::pass::{Addresses, Inputs, LINE, Span, XorLoop, first_line};

/// About what a core's own cache holds.
const L2_BYTES: usize = 1024 * 1024;

/// A check of more buffers than one pass takes keeps partial sums on the stack. They get what the
/// guard leaves of a job's 2 KiB. Each size here includes a line for the residue, and one to align.
const LARGE_ROOM: usize = if cfg!(target_arch = "x86_64") { 1280 } else { 896 } + 2 * LINE;
const MEDIUM_ROOM: usize = 512 + 2 * LINE;
const SMALL_ROOM: usize = 256 + 2 * LINE;

/// Whether `first` and `rest` XOR to zero over `span`, beside a guard `G` on the stack.
pub(crate) struct Check<'a, G> {
    pub(crate) first: *const u8,
    pub(crate) rest: Inputs<'a>,
    pub(crate) span: Span,
    pub(crate) guard: PhantomData<fn() -> G>,
}

impl<G> Clone for Check<'_, G> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<G> Copy for Check<'_, G> {}

impl<G> Check<'_, G> {
    /// # Safety
    ///
    /// As for [`Job::in_pieces`].
    #[inline(never)]
    unsafe fn with_room<const ROOM: usize>(
        &self,
        mut span: Span,
        loops: &LoopTable,
    ) -> Option<usize> {
        let mut room = MaybeUninit::<[u8; ROOM]>::uninit();
        let residue = first_line(&mut room);
        let (sums, sums_len) = (residue.wrapping_add(LINE), ROOM - 2 * LINE);
        // From beyond L2, short pieces need every stream and every byte of room that they can get.
        // Within it, they do better in narrow passes and whole strides.
        let (per_pass, longest) = match self.touched_bytes() <= L2_BYTES {
            _ if self.rest.len() < loops.max_inputs => (NARROW, MAX_PIECE),
            true => (NARROW, sums_len.min(1024)),
            false => (usize::MAX, sums_len),
        };
        let anchor = worth_aligning(self.first, &self.rest);
        while let Some(piece) = span.take_piece(longest, anchor) {
            // Loops index every buffer by the piece's offsets.
            let (dest, mut rest) = (sums.wrapping_sub(piece.start), self.rest);
            // SAFETY: a piece lies within `span`, and is all of it or at least a line. `dest` is
            // used only with too many buffers for one pass; then the piece fits the room, and the
            // first pass fills it before any reads it. The residue has a line of its own.
            let clean = unsafe {
                let first =
                    all_but_the_last_pass(dest, self.first, &mut rest, piece, loops, per_pass);
                (loops.check)(residue, first, &rest, piece)
            };
            if !clean {
                return Some(piece.start);
            }
        }
        None
    }
}

impl<G> Job for Check<'_, G> {
    #[inline(always)]
    fn span(&self) -> Span {
        self.span
    }

    #[inline(always)]
    fn buffers(&self) -> usize {
        self.rest.len().wrapping_add(1)
    }

    #[inline(always)]
    fn is_one_pass<L: XorLoop>(&self) -> bool {
        self.rest.len() < L::MAX_INPUTS && is_one_piece(self.span, self.first)
    }

    #[inline(always)]
    unsafe fn in_one_pass<L: XorLoop>(&self) -> bool {
        let (rest, count) = (self.rest.addresses(), self.rest.len());
        // SAFETY: the caller's contract; `is_one_pass` bounds the count.
        unsafe { in_one_pass::<L::Shared>(self.first, rest, count, self.span) }
    }

    #[inline(always)]
    unsafe fn in_pieces(&self, span: Span, loops: &LoopTable) -> Option<usize> {
        // SAFETY: the same contract.
        unsafe {
            if const { size_of::<G>() <= 64 } {
                self.with_room::<LARGE_ROOM>(span, loops)
            } else if const { size_of::<G>() <= 576 } {
                self.with_room::<MEDIUM_ROOM>(span, loops)
            } else {
                self.with_room::<SMALL_ROOM>(span, loops)
            }
        }
    }
}

/// A frame of its own keeps this residue off the stack while a wide check has its larger room.
///
/// # Safety
///
/// As for [`Job::in_one_pass`], and `rest` must list `count` buffers.
#[inline(never)]
unsafe fn in_one_pass<L: XorLoop>(
    first: *const u8,
    rest: Addresses,
    count: usize,
    span: Span,
) -> bool {
    let mut room = MaybeUninit::<[u8; 2 * LINE]>::uninit();
    // SAFETY: the caller's contract, and the room holds a whole line.
    unsafe {
        let rest = Inputs::from_parts(rest, count);
        dispatch::xors_to_zero::<L>(first_line(&mut room), first, &rest, span)
    }
}
