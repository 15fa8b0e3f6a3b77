//! What calibration found, and who won.

use core::fmt;

use super::{MAX_TEMPLATES, Snapshot};
use crate::template::XorBlockTemplate;

/// What calibration found out about one candidate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Speed {
    /// Source bytes a second, in decimal megabytes.
    MbPerSec(u32),
    /// The clock is too coarse to time it, or did not advance.
    Unmeasured,
    /// It did not pass its self-test, and was not timed.
    Failed,
}

/// The results of [`calibrate_xor_blocks`](crate::calibrate_xor_blocks). It prints like Linux's
/// boot log:
///
/// ```text
/// xor: measuring software checksum speed
///    sse             : 104240 MB/sec
///    prefetch64-sse  : 95599 MB/sec
/// xor: using function: sse (104240 MB/sec)
/// ```
#[derive(Clone, Debug)]
pub struct Calibration {
    pub(super) candidates: Snapshot,
    /// Each in its candidate's place.
    pub(super) speeds: [Speed; MAX_TEMPLATES],
    pub(super) chosen: &'static XorBlockTemplate,
}

impl Calibration {
    /// A report with no candidates.
    #[inline]
    pub(super) fn skipped(chosen: &'static XorBlockTemplate) -> Self {
        Self {
            candidates: [None; MAX_TEMPLATES],
            speeds: [Speed::Unmeasured; MAX_TEMPLATES],
            chosen,
        }
    }

    /// Each candidate and its speed, in order of registration. Empty if a template was forced.
    pub fn results(&self) -> impl Iterator<Item = (&'static XorBlockTemplate, Speed)> + Clone {
        let places = self.candidates.iter().zip(&self.speeds);
        places.filter_map(|(&candidate, &speed)| Some((candidate?, speed)))
    }

    /// The active template when calibration ended.
    pub fn chosen(&self) -> &'static XorBlockTemplate {
        self.chosen
    }

    /// A candidate too quick for the clock may be the best, so then none is ranked.
    fn is_ranked(&self) -> bool {
        self.results().all(|(_, speed)| speed != Speed::Unmeasured)
    }

    /// The fastest candidate, or `current` if they cannot be ranked.
    pub(super) fn winner(&self, current: &'static XorBlockTemplate) -> &'static XorBlockTemplate {
        let (mut winner, mut best) = (current, 0);
        for (template, speed) in self.results() {
            match speed {
                // The last of equals wins, as in Linux.
                Speed::MbPerSec(speed) if speed >= best => (winner, best) = (template, speed),
                Speed::MbPerSec(_) | Speed::Failed => {}
                Speed::Unmeasured => return current,
            }
        }
        winner
    }
}

impl fmt::Display for Calibration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (chosen, mut chosen_speed) = (self.chosen.name(), None);
        if self.results().next().is_none() {
            return write!(f, "xor: automatically using best checksumming function   {chosen}");
        }
        f.write_str("xor: measuring software checksum speed\n")?;
        if !self.is_ranked() {
            f.write_str("xor: the clock is too coarse to rank templates, so the choice stays\n")?;
        }
        for (template, speed) in self.results() {
            write!(f, "   {:<16}: ", template.name())?;
            match speed {
                Speed::MbPerSec(speed) => {
                    chosen_speed = chosen_speed.or((template.name() == chosen).then_some(speed));
                    writeln!(f, "{speed:5} MB/sec")?;
                }
                Speed::Unmeasured => {
                    f.write_str("not measured: the clock is too coarse, or did not advance\n")?;
                }
                Speed::Failed => f.write_str("failed its self-test\n")?,
            }
        }
        write!(f, "xor: using function: {chosen}")?;
        chosen_speed.map_or(Ok(()), |speed| write!(f, " ({speed} MB/sec)"))
    }
}
