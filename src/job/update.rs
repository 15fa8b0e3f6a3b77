//! `xor_update`.

use super::Job;
use crate::pass::XorLoop;
use crate::pass::dispatch::{self, LoopTable};
use crate::pass::span::Span;

/// `parity ^= data ^ new`, and `data = new`.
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
    fn is_one_pass<K: XorLoop>(self) -> bool {
        !Span::whole(self.len).wants_aligning(self.data)
    }

    #[inline(always)]
    unsafe fn in_one_pass<K: XorLoop>(self) -> bool {
        // SAFETY: `K::Shared` runs wherever `K` does, and the span is the whole of each buffer.
        unsafe {
            dispatch::update::<K::Shared>(self.parity, self.data, self.new, Span::whole(self.len))
        };
        true
    }

    #[inline(never)]
    unsafe fn in_pieces(&self, span: Span, passes: &LoopTable) -> Option<usize> {
        for piece in span.pieces(usize::MAX, self.data) {
            // SAFETY: a piece lies within `span`, and is all of it or at least a line.
            unsafe { (passes.update)(self.parity, self.data, self.new, piece) }
        }
        None
    }
}
