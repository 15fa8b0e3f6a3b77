//! Finds bad bytes and sectors by checking ever shorter spans, since a check's loop does not say
//! exactly where a mismatch is. XOR and RAID 6 share it. The search runs outside any section.
//!
//! A `probe` is a function that checks one span.

use core::num::NonZeroUsize;

use crate::pass::Span;

/// A span is bad, and its first bad byte is at this offset or after it.
#[derive(Clone, Copy)]
pub(crate) struct BadFrom(pub(crate) usize);

/// A bad span is checked again in this many parts.
const PARTS: usize = 8;

/// After a clean span, a scrub tries one this many times as long.
const GROWTH: usize = 16;

/// Where the first bad `unit` starts in `bad`, a span that a probe has rejected.
/// Units are counted from the span's start.
///
/// Faulty memory may read right the second time. A mismatch once seen is still reported, at the
/// start of the shortest span that showed it.
#[inline(always)]
pub(crate) fn first_bad_unit(
    mut bad: Span,
    BadFrom(mut clean_until): BadFrom,
    unit: NonZeroUsize,
    mut probe: impl FnMut(Span) -> Result<(), BadFrom>,
) -> usize {
    'narrowing: loop {
        // A user's template may answer with any offset at all.
        let clean = clean_until.saturating_sub(bad.start).min(bad.len().saturating_sub(1));
        bad.take(clean - clean % unit);
        if bad.len() <= unit.get() {
            return bad.start;
        }
        let part_len = (bad.len() / unit).div_ceil(PARTS).saturating_mul(unit.get());
        let mut left = bad;
        while let Some(part) = left.take_up_to(part_len) {
            if let Err(BadFrom(offset)) = probe(part) {
                (bad, clean_until) = (part, offset);
                continue 'narrowing;
            }
        }
        return bad.start;
    }
}

/// What a scrub has still to look at.
pub(crate) struct BadSectors {
    pub(crate) left: Span,
    pub(crate) sector: NonZeroUsize,
}

impl BadSectors {
    /// Where the next bad sector starts.
    ///
    /// It tries one sector, and then ever more at once. So a run of bad sectors is read only once,
    /// and a clean stripe takes only a few probes.
    #[inline(always)]
    pub(crate) fn next(
        &mut self,
        mut probe: impl FnMut(Span) -> Result<(), BadFrom>,
    ) -> Option<usize> {
        let (sector, mut reach) = (self.sector, self.sector.get());
        loop {
            let span = self.left.take_up_to(reach)?;
            match probe(span) {
                Ok(()) => reach = reach.saturating_mul(GROWTH),
                Err(_) if span.len() <= sector.get() => return Some(span.start),
                Err(bad_from) => {
                    let found = first_bad_unit(span, bad_from, sector, probe);
                    self.left.start = found.saturating_add(sector.get()).min(self.left.end);
                    return Some(found);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mismatch_that_is_gone_at_a_second_look_is_still_reported() {
        for faulty_reads in 0..=3 {
            let mut faults = 0..faulty_reads;
            let probe = |span: Span| faults.next().map_or(Ok(()), |_| Err(BadFrom(span.start)));
            assert_eq!(
                first_bad_unit(Span::whole(1500), BadFrom(64), NonZeroUsize::MIN, probe),
                64
            );
        }
    }

    #[test]
    fn a_probe_that_answers_out_of_range_cannot_lead_the_search_out_of_it() {
        for (answer, expected) in [(0, 100), (usize::MAX, 199)] {
            let (bad, answer) = (Span { start: 100, end: 200 }, BadFrom(answer));
            assert_eq!(first_bad_unit(bad, answer, NonZeroUsize::MIN, |_| Err(answer)), expected);
        }
    }

    #[test]
    fn a_clean_stripe_takes_few_probes_and_a_ruined_one_is_read_once() {
        let sector = NonZeroUsize::new(512).unwrap();
        for (ruined, bad_sectors, probes) in [(false, 0, 3), (true, 128, 128)] {
            let (mut scrub, mut asked) = (BadSectors { left: Span::whole(65536), sector }, 0);
            let mut probe = |span: Span| {
                asked += 1;
                if ruined { Err(BadFrom(span.start)) } else { Ok(()) }
            };
            assert_eq!(core::iter::from_fn(|| scrub.next(&mut probe)).count(), bad_sectors);
            assert_eq!(asked, probes);
        }
    }
}
