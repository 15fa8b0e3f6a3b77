//! `xor_update`.

use super::{Job, with_fallback};
use crate::pass::dispatch::{self, LoopTable};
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
        unsafe { update_in_scalar(self.parity, self.data, self.new, self.span) };
        None
    }

    #[inline(always)]
    fn buffers(&self) -> usize {
        3
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn is_one_pass<L: XorLoop>(&self) -> bool {
        !self.span().wants_aligning(self.data)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn in_one_pass<L: XorLoop>(&self) -> bool {
        // SAFETY: `L::Shared` runs wherever `L` does, and the span is the job's own.
        unsafe { dispatch::update::<L::Shared>(self.parity, self.data, self.new, self.span()) };
        true
    }

    #[inline(never)]
    unsafe fn in_pieces(&self, mut span: Span, loops: &LoopTable) -> Option<usize> {
        while let Some(piece) = span.take_piece(usize::MAX, self.data) {
            // SAFETY: a piece lies within `span`, and is all of it or at least a line.
            unsafe { (loops.update)(self.parity, self.data, self.new, piece) }
        }
        None
    }
}

/// # Safety
///
/// As for [`Job::in_scalar`].
#[cold]
#[inline(never)]
unsafe fn update_in_scalar(parity: *mut u8, data: *mut u8, new: *const u8, span: Span) {
    // SAFETY: the three buffers are valid over `span`, and apart.
    unsafe { with_fallback(Update { parity, data, new, span }) };
}
