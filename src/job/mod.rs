//! Turns a job of any size into passes that a kernel can run.

pub(crate) mod run;

mod check;
mod fold;
mod update;

pub(crate) use check::{Check, SCRATCH};
pub(crate) use fold::Fold;
pub(crate) use update::Update;

use crate::pass::XorLoop;
use crate::pass::dispatch::LoopTable;
use crate::pass::span::{LINE, Span};

/// Up to this length a job is about as long as its set-up, and goes straight to its loop.
const SHORT: usize = 8 * 1024;

/// A job of several passes finishes this much of each buffer at a time, while it is in L2.
const PIECE: usize = 256 * 1024;

/// The most sources in each of several passes. Wider passes overrun the ways of L1 and L2, as
/// pages all start in the same set.
const NARROW: usize = 8;

/// One of the jobs, over buffers of equal length that stay borrowed while it exists.
pub(crate) trait Job: Copy {
    /// The length of each buffer.
    fn len(self) -> usize;

    /// How many buffers the job touches.
    fn buffers(self) -> usize;

    /// Whether [`Self::in_one_pass`] can do the whole job, and is the best way to.
    fn is_one_pass<K: XorLoop>(self) -> bool;

    /// Returns `false` only for a check that found a bad byte.
    ///
    /// # Safety
    ///
    /// [`Self::is_one_pass`] must hold, the job must be `K::MIN_LEN` long, and `K` must be usable.
    unsafe fn in_one_pass<K: XorLoop>(self) -> bool;

    /// Does `span` of the job, whatever its shape. A check returns its first bad byte.
    ///
    /// # Safety
    ///
    /// `span` must lie within the buffers and be long enough for the kernel, which must be usable.
    unsafe fn in_pieces(&self, span: Span, passes: &LoopTable) -> Option<usize>;

    #[inline(always)]
    fn touched_bytes(self) -> usize {
        self.len().saturating_mul(self.buffers())
    }
}

/// The buffer to align pieces to: `own`, unless it is outnumbered by sources that agree.
#[inline(always)]
fn worth_aligning(own: *const u8, rest: &[&[u8]]) -> *const u8 {
    match rest {
        [.., a, b] if a.as_ptr().addr() % LINE == b.as_ptr().addr() % LINE => b.as_ptr(),
        _ => own,
    }
}

#[inline(always)]
fn is_short_and_placed_well(len: usize, buffer: *const u8) -> bool {
    len <= SHORT && !Span::whole(len).wants_aligning(buffer)
}
