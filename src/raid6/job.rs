//! The mathematics of each job, as a [recipe](super::recipe) and its operands. Nothing here touches a
//! buffer. H. Peter Anvin's "The mathematics of RAID-6" derives the formulas.
//!
//! The comments write `dp` and `dq` for the stored P and Q plus the sums over the surviving data.

use core::marker::PhantomData;
use core::ptr::{null, null_mut};

use super::field::{ORDER, divide, power};
use super::recipe::Kind;
use crate::error::XorError;

/// The fewest members: one data block, P and Q.
const FEWEST_MEMBERS: usize = 3;
/// Every data block that Q can tell apart, and P and Q.
pub(super) const MOST_MEMBERS: usize = ORDER + 2;

/// Everything that a loop needs but the span. Assembly reads the fields where they lie.
///
/// A job is *valid* over a span if the buffers that its recipe reads can be read there, and those that
/// it writes can be written and overlap no other. `out_p` may be `stored_p`, and `out_q` `stored_q`.
// Invariant: `list_start..list_end` is a list of one address or more, borrowed for `'a`. An update's
// has exactly two.
pub(crate) struct Job<'a> {
    pub(crate) kind: Kind,
    pub(crate) list_start: *const *const u8,
    pub(crate) list_end: *const *const u8,
    /// The places in the list of the lost buffers, or null.
    pub(crate) lost: [*const *const u8; 2],
    pub(crate) stored_p: *const u8,
    pub(crate) stored_q: *const u8,
    pub(crate) out_p: *mut u8,
    pub(crate) out_q: *mut u8,
    pub(crate) p_factor: u8,
    pub(crate) q_factor: u8,
    list: PhantomData<&'a [*const u8]>,
}

/// Where a stripe's members start.
// Invariant: there are from `FEWEST_MEMBERS` to `MOST_MEMBERS`.
#[derive(Clone, Copy)]
pub(super) struct Stripe<'a>(&'a [*const u8]);

/// An error unless a stripe may have `count` members, where the interface takes at most `most`.
#[inline(always)]
pub(super) fn require_count(count: usize, most: usize) -> Result<(), XorError> {
    if (FEWEST_MEMBERS..=most).contains(&count) {
        Ok(())
    } else {
        Err(XorError::MemberCount { count, most })
    }
}

impl<'a> Stripe<'a> {
    /// `most` may not be more than [`MOST_MEMBERS`].
    #[inline(always)]
    pub(super) fn of(members: &'a [*const u8], most: usize) -> Result<Self, XorError> {
        require_count(members.len(), most).map(|()| Self(members))
    }

    /// The data blocks, P and Q.
    #[inline(always)]
    pub(super) fn parts(self) -> (&'a [*const u8], *const u8, *const u8) {
        // SAFETY: by the invariant there are more than two members.
        let (data, &[p, q]) = unsafe { self.0.split_last_chunk().unwrap_unchecked() };
        (data, p, q)
    }
}

impl<'a> Job<'a> {
    /// A job that walks `list`, which must not be empty, and has the parity `p` and `q`.
    #[inline(always)]
    fn new(kind: Kind, list: &'a [*const u8], p: *const u8, q: *const u8) -> Self {
        let places = list.as_ptr_range();
        Self {
            kind,
            list_start: places.start,
            list_end: places.end,
            lost: [null(); 2],
            stored_p: p,
            stored_q: q,
            out_p: p.cast_mut(),
            out_q: q.cast_mut(),
            p_factor: 0,
            q_factor: 0,
            list: PhantomData,
        }
    }

    /// The buffers that the loop walks.
    #[inline(always)]
    pub(super) fn list(&self) -> &'a [*const u8] {
        // SAFETY: by the invariant, these are the two ends of one slice that lives for `'a`.
        unsafe {
            let len = self.list_end.offset_from(self.list_start);
            core::hint::assert_unchecked(len > 0);
            core::slice::from_raw_parts(self.list_start, len as usize)
        }
    }

    /// About how many buffers the job touches, for sizing its sections.
    #[inline(always)]
    pub(super) fn buffers(&self) -> usize {
        self.list().len() + 2
    }

    /// The sums are P and Q.
    #[inline(always)]
    pub(super) fn generate(
        p: *mut u8,
        q: *mut u8,
        data: &'a [*const u8],
    ) -> Result<Self, XorError> {
        require_count(data.len().saturating_add(2), MOST_MEMBERS)?;
        Ok(Self::new(Kind::Generate, data, p, q))
    }

    /// The walk gives `data[0]` the coefficient 1, so `q` is scaled up to that of `first_index`. With no
    /// data there is no job.
    #[inline(always)]
    pub(super) fn accumulate(
        p: *mut u8,
        q: *mut u8,
        first_index: usize,
        data: &'a [*const u8],
    ) -> Result<Option<Self>, XorError> {
        let Some(others) = data.len().checked_sub(1) else { return Ok(None) };
        require_index(first_index.saturating_add(others))?;
        Ok(Some(Self { q_factor: power(first_index), ..Self::new(Kind::Accumulate, data, p, q) }))
    }

    /// `p` is the change in the block. P changes by that, and Q by that times the block's coefficient.
    #[inline(always)]
    pub(super) fn update(
        p: *mut u8,
        q: *mut u8,
        index: usize,
        old_and_new: &'a [*const u8; 2],
    ) -> Result<Self, XorError> {
        require_index(index)?;
        Ok(Self { p_factor: power(index), ..Self::new(Kind::Update, old_and_new, p, q) })
    }

    /// With nothing lost there is no job.
    #[inline]
    pub(super) fn recover(stripe: Stripe<'a>, lost: &[usize]) -> Result<Option<Self>, XorError> {
        let (data, p, q) = stripe.parts();
        let (p_index, count) = (data.len(), data.len() + 2);
        let (x, y) = match *lost {
            [] => return Ok(None),
            [only] => (only, only),
            [first, second] if first == second => return Err(XorError::LostTwice { lost: first }),
            [first, second] => (first.min(second), first.max(second)),
            _ => return Err(XorError::TooManyLost { count: lost.len() }),
        };
        if y >= count {
            return Err(XorError::NoSuchMember { lost: y, count });
        }
        let member =
            |index: usize| stripe.0.get(index).map_or(null_mut(), |start| start.cast_mut());
        let lost = [x, y].map(|index| data.as_ptr().wrapping_add(index));
        let job = |kind, list| Self { lost, ..Self::new(kind, list, p, q) };

        Ok(Some(if x > p_index {
            job(Kind::RecoverQ, data)
        } else if x == y {
            // The data and P sum to zero, so any one of them is the sum of the others.
            Self {
                out_p: member(x),
                ..job(Kind::RecoverByXor, stripe.0.get(..=p_index).unwrap_or(data))
            }
        } else if x == p_index {
            job(Kind::Generate, data)
        } else if y > p_index {
            // D_x = dp, and Q lacks only 2^x D_x.
            Self { out_p: member(x), p_factor: power(x), ..job(Kind::RecoverDataAndQ, data) }
        } else if y == p_index {
            // D_x = dq / 2^x, and P lacks only D_x.
            Self {
                out_q: member(x),
                q_factor: power(ORDER - x),
                ..job(Kind::RecoverDataAndP, data)
            }
        } else {
            // D_x = (2^y dp + dq) / (2^x + 2^y), and D_y = D_x + dp.
            let divisor = power(x) ^ power(y);
            Self {
                out_q: member(x),
                out_p: member(y),
                p_factor: divide(power(y), divisor),
                q_factor: divide(1, divisor),
                ..job(Kind::RecoverTwoData, data)
            }
        }))
    }

    /// The stripe is clean where dp and dq are both zero.
    #[inline(always)]
    pub(super) fn check(stripe: Stripe<'a>) -> Self {
        let (data, p, q) = stripe.parts();
        Self::new(Kind::Check, data, p, q)
    }

    /// Turns what [`Self::blaming`] made back into a check.
    #[inline(always)]
    pub(super) fn checking(&mut self) -> &Self {
        self.kind = Kind::Check;
        self
    }

    /// Turns a check into a test of whether errors in the member `suspect` alone explain every bad byte.
    #[inline(always)]
    pub(super) fn blaming(&mut self, suspect: usize) -> &Self {
        (self.p_factor, self.q_factor) = match suspect.checked_sub(self.list().len()) {
            // An error e in data block z gives dp = e and dq = 2^z e, so 2^z dp + dq is zero.
            None => (power(suspect), 1),
            // One in P leaves dq zero, and one in Q leaves dp zero.
            Some(0) => (0, 1),
            Some(_) => (1, 0),
        };
        self.kind = Kind::Blame;
        self
    }
}

#[inline(always)]
fn require_index(index: usize) -> Result<(), XorError> {
    if index < ORDER { Ok(()) } else { Err(XorError::NoSuchBlock { index }) }
}
