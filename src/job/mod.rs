//! One XOR job: cuts it into sections, pieces and passes that a loop can run, for all templates
//! alike. It uses `section`, `search`, `pass` and `fpu`.
//!
//! [`run_loop`] decides where the job runs, and then calls one of three methods:
//!
//! | The job | Goes to |
//! |---|---|
//! | is short and has few buffers, as most do | [`Job::in_one_pass`], and straight on to the loop |
//! | is long or wide | [`Job::in_pieces`], once for each section |
//! | is too small for the guard, or the guard declines | [`Job::in_scalar`] |

mod check;
mod fold;
mod run;
mod update;

pub(crate) use check::{Check, LITTLE_ROOM, MUCH_ROOM};
pub(crate) use fold::Fold;
pub(crate) use run::{run, run_loop};
pub(crate) use update::Update;

use crate::pass::dispatch::LoopTable;
use crate::pass::{Inputs, LINE, Span, XorLoop};

/// Up to this length, cutting a job into pieces would cost more than it could save.
const SHORT: usize = 8 * 1024;

/// A job of several passes finishes this much of each buffer at a time, while it is in L2.
const MAX_PIECE: usize = 256 * 1024;

/// One of the jobs, over the same span of some buffers.
///
/// A job is *valid* if each of its buffers can be read over its span, and those that it writes can
/// be written, overlap no other, and are used by nothing else meanwhile.
pub(crate) trait Job: Copy {
    /// What can end the job early: a check's mismatch. The jobs that write always finish.
    type Stop;

    /// Whether a job with too many buffers for one pass has nowhere else for its partial sums.
    const KEEPS_SUMS_ON_STACK: bool = false;

    fn span(&self) -> Span;

    /// How many buffers the job touches.
    fn buffers(&self) -> usize;

    /// How many buffers it reads, which is what scalar code's time goes by.
    #[inline(always)]
    fn inputs(&self) -> usize {
        self.buffers()
    }

    /// Whether one pass of `L` can do the whole job, and is the best way to.
    fn is_one_pass<L: XorLoop>(&self) -> bool;

    /// Does the whole job with one pass of `L`.
    ///
    /// # Safety
    ///
    /// The job must be valid and at least `L::MIN_LEN` long, [`Self::is_one_pass`] must hold, and
    /// `L`'s instructions must be usable here and now.
    unsafe fn in_one_pass<L: XorLoop>(&self) -> Result<(), Self::Stop>;

    /// Does `span` of the job, whatever its shape.
    ///
    /// # Safety
    ///
    /// The job must be valid. `span` must lie within the job's and be no shorter than the loop's
    /// `MIN_LEN`, and the loop's instructions must be usable here and now.
    unsafe fn in_pieces(&self, span: Span, loops: &LoopTable) -> Result<(), Self::Stop>;

    /// Does `span` of the job in integer registers.
    ///
    /// # Safety
    ///
    /// The job must be valid, and `span` must lie within its own.
    unsafe fn in_scalar(self, span: Span) -> Result<(), Self::Stop>;

    /// Does whatever a loop has left, from the offset `start` on.
    ///
    /// # Safety
    ///
    /// The job must be valid, and `start` must lie within its span or at the end.
    #[inline(always)]
    unsafe fn finish_from(self, start: usize) -> Result<(), Self::Stop> {
        let left = Span { start, ..self.span() };
        // SAFETY: that is a part of the job's span.
        if left.len() == 0 { Ok(()) } else { unsafe { self.in_scalar(left) } }
    }
}

/// The buffer to align pieces to: `own`, unless the last two sources agree on another alignment.
#[inline(always)]
fn worth_aligning(own: *const u8, rest: Inputs<'_>) -> *const u8 {
    match (rest.get(rest.len().wrapping_sub(2)), rest.get(rest.len().wrapping_sub(1))) {
        (Some(a), Some(b)) if a.addr() % LINE == b.addr() % LINE => b,
        _ => own,
    }
}

/// Whether `span` is best done as one piece.
#[inline(always)]
fn is_one_piece(span: Span, buffer: *const u8) -> bool {
    span.len() <= SHORT && !span.wants_aligning(buffer)
}
