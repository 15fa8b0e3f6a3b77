//! One job: cuts it into sections, pieces and passes that a loop can run, for all templates alike.
//! It uses `pass` and `fpu`.

mod check;
mod fold;
mod run;
#[forbid(unsafe_code)]
mod search;
mod update;

pub(crate) use check::{Check, first_bad_byte_in_scalar};
pub(crate) use fold::Fold;
pub(crate) use run::{Progress, in_sections, run, run_in_pieces, worth_a_section};
pub(crate) use search::{BadSectors, first_bad_unit};
pub(crate) use update::Update;

use self::run::with_fallback;
use crate::pass::dispatch::LoopTable;
use crate::pass::{Inputs, LINE, Span, XorLoop};

/// Up to this length, cutting a job into pieces would cost more than it could save.
const SHORT: usize = 8 * 1024;

/// A job of several passes finishes this much of each buffer at a time, while it is in L2.
const MAX_PIECE: usize = 256 * 1024;

/// The most sources in each of several passes. Wider passes evict each other's lines from L1 and
/// L2, because all pages start in the same cache set.
const NARROW: usize = 8;

/// One of the jobs, over the same span of some buffers.
///
/// A job's methods that are `unsafe` need its buffers to be valid over that span, and those that it
/// writes to be apart from the rest.
pub(crate) trait Job: Copy {
    fn span(&self) -> Span;

    /// Drops the part before `start`, which is done.
    fn skip_to(&mut self, start: usize);

    /// Does all of the job in integer registers. Each job calls a cold function of its own, with its
    /// fields as arguments, so that they stay in registers and the one-pass path is laid out straight.
    ///
    /// # Safety
    ///
    /// The job's buffers must be valid.
    unsafe fn in_scalar(self) -> Option<usize>;

    /// How many buffers the job touches.
    fn buffers(&self) -> usize;

    /// Whether [`Self::in_one_pass`] can do the whole job, and is the best way to.
    fn is_one_pass<L: XorLoop>(&self) -> bool;

    /// Returns `false` only for a check that found a mismatch.
    ///
    /// # Safety
    ///
    /// [`Self::is_one_pass`] must hold, the job must be `L::MIN_LEN` long, and `L` must be usable.
    unsafe fn in_one_pass<L: XorLoop>(&self) -> bool;

    /// Does `span` of the job, whatever its shape. A check returns where its first bad piece starts.
    ///
    /// # Safety
    ///
    /// `span` must lie within the job's and be long enough for the loop, which must be usable.
    unsafe fn in_pieces(&self, span: Span, loops: &LoopTable) -> Option<usize>;

    #[inline(always)]
    fn touched_bytes(&self) -> usize {
        self.span().len().saturating_mul(self.buffers())
    }

    /// How many buffers it reads, which is what scalar code's time goes by.
    #[inline(always)]
    fn inputs(&self) -> usize {
        self.buffers()
    }
}

/// The buffer to align pieces to: `own`, unless the last two sources agree on another alignment.
#[inline]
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
