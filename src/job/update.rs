//! `xor_update`.

use core::convert::Infallible;

use super::Job;
use crate::pass::dispatch::{self, Checker, LoopTable};
use crate::pass::scalar::Fallback;
use crate::pass::{Span, XorLoop};

/// `parity ^= data ^ new`, and `data = new`.
#[derive(Clone, Copy)]
pub(crate) struct Update {
    pub(crate) parity: *mut u8,
    pub(crate) data: *mut u8,
    pub(crate) new: *const u8,
    pub(crate) span: Span,
}

impl Job for Update {
    type Stop = Infallible;

    #[inline(always)]
    fn span(&self) -> Span {
        self.span
    }

    #[inline(always)]
    fn buffers(&self) -> usize {
        3
    }

    #[inline(always)]
    fn is_one_pass<L: XorLoop>(&self) -> bool {
        !self.span.wants_aligning(self.data)
    }

    #[inline(always)]
    unsafe fn in_one_pass<L: XorLoop>(&self) -> Result<(), Infallible> {
        // SAFETY: the checker runs wherever `L` does, and the span is the job's own.
        unsafe { dispatch::update::<Checker<L>>(self.parity, self.data, self.new, self.span) };
        Ok(())
    }

    #[inline(never)]
    unsafe fn in_pieces(&self, mut span: Span, loops: &LoopTable) -> Result<(), Infallible> {
        while let Some(piece) = span.take_piece(usize::MAX, self.data) {
            // SAFETY: a piece lies within `span`, and is all of it or at least a line.
            unsafe { (loops.update)(self.parity, self.data, self.new, piece) }
        }
        Ok(())
    }

    #[inline(always)]
    unsafe fn in_scalar(self, span: Span) -> Result<(), Infallible> {
        // SAFETY: the job is valid over `span`, and the fallback takes any length.
        unsafe { dispatch::update::<Checker<Fallback>>(self.parity, self.data, self.new, span) };
        Ok(())
    }
}
