//! Finds a stripe's bad bytes and sectors, and the member to blame.

use core::num::NonZeroUsize;

use super::field::{double, log_of_quotient};
use super::job::{Job, Stripe};
use super::{Mismatch, Template};
use crate::pass::Span;
use crate::search::{BadFrom, BadSectors, first_bad_unit};

/// The first bad byte in `span`, which a check has rejected.
///
/// # Safety
///
/// `check` must be a check that is valid over `span`.
#[cold]
#[inline(never)]
pub(super) unsafe fn first_bad_byte(
    template: &Template,
    check: &Job<'_>,
    span: Span,
    bad: BadFrom,
) -> usize {
    // SAFETY: the search keeps within the span that it is given.
    first_bad_unit(span, bad, NonZeroUsize::MIN, |part| unsafe { template.run(check, part) })
}

/// Goes on with a scrub until it finds a bad sector.
///
/// # Safety
///
/// Each member must be readable over the span that `sectors` has left.
#[inline(never)]
pub(super) unsafe fn next_mismatch(
    template: &Template,
    stripe: Stripe<'_>,
    sectors: &mut BadSectors,
) -> Option<Mismatch> {
    let check = Job::check(stripe);
    // SAFETY: checks write nothing. The search keeps within what is left, and ends just past the bad
    // sector, which is not empty.
    unsafe {
        let offset = sectors.next(|part| template.run(&check, part))?;
        let sector = Span { start: offset, end: sectors.left.start };

        // Any bad byte names the only member that could explain them all. In a ruined sector the
        // first will do, which saves a search.
        let mut residues = residues_at(stripe, offset);
        if residues == (0, 0) {
            residues =
                residues_at(stripe, first_bad_byte(template, &check, sector, BadFrom(offset)));
        }
        let suspect = blamed_by(residues, stripe.data.len())
            .filter(|&member| template.run(&Job::blame(stripe, member), sector).is_ok());
        Some(Mismatch { offset, suspect })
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
    let data = stripe.data.iter().rev().map(|&block| read(block));
    let (p, q) = data.fold((0, 0), |(p, q), byte| (p ^ byte, double(q) ^ byte));
    (p ^ read(stripe.p), q ^ read(stripe.q))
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
