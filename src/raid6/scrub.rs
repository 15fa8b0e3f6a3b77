//! Finds a stripe's bad bytes and sectors, and the member to blame.

use core::num::NonZeroUsize;

use super::field::{double, log_of_quotient};
use super::int::INT;
use super::job::{Job, Stripe};
use super::{Mismatch, active};
use crate::error::XorError;
use crate::pass::Span;
use crate::search::{BadFrom, BadSectors};

/// The first bad byte of `span`, at whose start a check has stopped. A vector loop stops within a few
/// vectors of it, and integer code finds the byte itself.
///
/// Faulty memory may read right the second time. Then the answer is the span's start.
///
/// # Safety
///
/// `check` must be a check that is valid over `span`.
#[inline]
pub(super) unsafe fn first_bad_byte(check: &Job<'_>, span: Span) -> usize {
    // SAFETY: the check is valid over the span.
    unsafe { INT.run(check, span) }.map_or_else(|BadFrom(offset)| offset, |()| span.start)
}

/// A scrub under way.
pub(super) struct Scrub {
    sectors: BadSectors,
    /// A failing disk spoils many sectors, so the last suspect is worth trying first.
    last_suspect: Option<usize>,
}

impl Scrub {
    #[inline]
    pub(super) fn new(len: usize, sector: usize) -> Result<Self, XorError> {
        let sector = NonZeroUsize::new(sector).ok_or(XorError::ZeroSectorSize)?;
        Ok(Self { sectors: BadSectors { left: Span::whole(len), sector }, last_suspect: None })
    }

    /// Goes on until it finds a bad sector.
    ///
    /// # Safety
    ///
    /// Each member must be readable for the `len` bytes that the scrub was made with.
    #[inline(always)]
    pub(super) unsafe fn next(&mut self, stripe: Stripe<'_>) -> Option<Mismatch> {
        // SAFETY: the search keeps within those bytes, and ends just past the bad sector.
        unsafe {
            let offset = next_bad_sector(stripe, &mut self.sectors)?;
            let sector = Span { start: offset, end: self.sectors.left.start };
            self.last_suspect = suspect_in(stripe, sector, self.last_suspect);
            Some(Mismatch { offset, suspect: self.last_suspect })
        }
    }
}

/// # Safety
///
/// Each member must be readable over what `sectors` has left.
#[inline(never)]
unsafe fn next_bad_sector(stripe: Stripe<'_>, sectors: &mut BadSectors) -> Option<usize> {
    let check = Job::check(stripe);
    // SAFETY: a check writes nothing, and each part lies within what is left.
    sectors.next(|part| unsafe { active().run(&check, part) })
}

/// The one member that explains all the errors in `sector`, which is bad.
///
/// # Safety
///
/// Each member must be readable over `sector`, which must not be empty.
#[inline(never)]
unsafe fn suspect_in(stripe: Stripe<'_>, sector: Span, likely: Option<usize>) -> Option<usize> {
    let mut job = Job::check(stripe);
    // SAFETY: these jobs write nothing, and a test that fails names an offset within its span.
    unsafe {
        if likely.is_some_and(|member| active().run(job.blaming(member), sector).is_ok()) {
            return likely;
        }
        // Any bad byte names the only member that could explain them all.
        let BadFrom(start) = active().run(job.checking(), sector).err()?;
        let residues = residues_at(stripe, first_bad_byte(&job, Span { start, ..sector }));
        let suspect = blamed_by(residues, job.list().len())?;
        active().run(job.blaming(suspect), sector).is_ok().then_some(suspect)
    }
}

/// How far the stored P and Q are from the data's, at one byte.
///
/// # Safety
///
/// That byte must be readable in each member.
unsafe fn residues_at(stripe: Stripe<'_>, at: usize) -> (u8, u8) {
    // SAFETY: this is called only for members.
    let read = |member: *const u8| unsafe { member.add(at).read_volatile() };
    let (data, stored_p, stored_q) = stripe.parts();
    let bytes = data.iter().rev().map(|&block| read(block));
    let (p, q) = bytes.fold((0, 0), |(p, q), byte| (p ^ byte, double(q) ^ byte));
    (p ^ read(stored_p), q ^ read(stored_q))
}

/// The member whose error would give these residues, if there is one.
fn blamed_by(residues: (u8, u8), data_blocks: usize) -> Option<usize> {
    match residues {
        // Faulty memory has read right this time.
        (0, 0) => None,
        (_, 0) => Some(data_blocks),
        (0, _) => Some(data_blocks + 1),
        (dp, dq) => Some(log_of_quotient(dq, dp)).filter(|&block| block < data_blocks),
    }
}
