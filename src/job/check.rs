//! `xor_check`: whether buffers XOR to zero. It finds the first bad piece, and
//! [`search`](crate::search) then finds the byte.

use core::mem::MaybeUninit;

use super::fold::fold_until_few_are_left;
use super::run::without_guard;
use super::{Job, MAX_PIECE, is_one_piece, worth_aligning};
use crate::pass::dispatch::{Checker, LoopTable, with_a_line};
use crate::pass::scalar::{Fallback, NEEDS_ALIGNMENT, WORD};
use crate::pass::{Inputs, LINE, Span, XorLoop, first_line};
use crate::search::BadFrom;

/// The stack that a check may take for partial sums beside a guard's save area, and without one.
pub(crate) const LITTLE_ROOM: usize = 256 + SPARE;
pub(crate) const MUCH_ROOM: usize = 1024 + SPARE;

/// Beside the sums, a line is for the loop's residue, and up to a line and a word are lost in aligning.
const SPARE: usize = 2 * LINE + if NEEDS_ALIGNMENT { WORD } else { 0 };

/// Whether `bufs` XOR to zero over `span`. To be valid, it needs at least one buffer.
///
/// With more buffers than one pass takes, it sums some of them into `ROOM` bytes of stack, a piece
/// at a time, and checks those sums against the rest.
#[derive(Clone, Copy)]
pub(crate) struct Check<'a, const ROOM: usize> {
    pub(crate) bufs: Inputs<'a>,
    pub(crate) span: Span,
}

impl<const ROOM: usize> Job for Check<'_, ROOM> {
    type Stop = BadFrom;
    const KEEPS_SUMS_ON_STACK: bool = true;

    #[inline(always)]
    fn span(&self) -> Span {
        self.span
    }

    #[inline(always)]
    fn buffers(&self) -> usize {
        self.bufs.len()
    }

    #[inline(always)]
    fn is_one_pass<L: XorLoop>(&self) -> bool {
        self.bufs.len() <= Checker::<L>::MAX_INPUTS
            && self.bufs.get(0).is_some_and(|first| is_one_piece(self.span, first))
    }

    #[inline(always)]
    unsafe fn in_one_pass<L: XorLoop>(&self) -> Result<(), BadFrom> {
        // SAFETY: a valid check has a buffer, and `is_one_pass` has found them few enough.
        // The checker runs wherever `L` does.
        let is_clean = unsafe {
            let (first, rest) = self.bufs.split_first();
            with_a_line(|room| LoopTable::of::<L>().xors_to_zero(room, first, rest, self.span))
        };
        if is_clean { Ok(()) } else { Err(BadFrom(self.span.start)) }
    }

    #[inline(always)]
    unsafe fn in_pieces(&self, mut span: Span, loops: &LoopTable) -> Result<(), BadFrom> {
        let mut room = MaybeUninit::<[u8; ROOM]>::uninit();
        let residue = first_line(&mut room);
        let longest = if self.bufs.len() > loops.max_checked { ROOM - SPARE } else { MAX_PIECE };
        // SAFETY: a valid check has a buffer.
        let (first, rest) = unsafe { self.bufs.split_first() };
        let anchor = worth_aligning(first, rest);
        while let Some(piece) = span.take_piece(longest, anchor) {
            // Some CPUs can use whole words only if the sums are misaligned just as the buffers are.
            let skew = if NEEDS_ALIGNMENT { piece.skew(anchor) % WORD } else { 0 };
            // A loop adds the piece's offset to every buffer, so take it off beforehand.
            let (sums, mut rest) =
                (residue.wrapping_add(LINE + skew).wrapping_sub(piece.start), rest);
            // SAFETY: a piece lies within `span`, and is all of it or at least a line. `sums` is
            // used only if there are too many buffers for one pass. Then the piece fits the room,
            // and the first pass fills it before any reads it.
            let is_clean = unsafe {
                let most = loops.max_checked;
                let first = fold_until_few_are_left(sums, first, &mut rest, most, piece, loops);
                loops.xors_to_zero(residue, first, rest, piece)
            };
            if !is_clean {
                return Err(BadFrom(piece.start));
            }
        }
        Ok(())
    }

    #[inline(always)]
    unsafe fn in_scalar(self, span: Span) -> Result<(), BadFrom> {
        // Taking the fields one by one keeps them in registers.
        #[cold]
        #[inline(never)]
        unsafe fn by_fields(bufs: Inputs<'_>, span: Span) -> Result<(), BadFrom> {
            // SAFETY: this is part of a valid job, and the fallback takes any length.
            unsafe { without_guard::<Fallback, _>(Check::<LITTLE_ROOM> { bufs, span }) }
        }
        // SAFETY: the job is valid over `span`.
        unsafe { by_fields(self.bufs, span) }
    }
}
