//! What calibration found, and who won.

use core::fmt;

use super::{MAX_TEMPLATES, Snapshot};
use crate::error::XorError;
use crate::pass::keep_rolled;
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

/// Each in its candidate's place.
pub(super) type Speeds = [Speed; MAX_TEMPLATES];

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
    candidates: Snapshot,
    speeds: Speeds,
    chosen: &'static XorBlockTemplate,
}

impl Calibration {
    /// It never fails. Returning the caller's own type lets it be built in place.
    #[inline(never)]
    pub(super) fn report(
        candidates: &Snapshot,
        speeds: &Speeds,
        chosen: &'static XorBlockTemplate,
    ) -> Result<Self, XorError> {
        Ok(Self { candidates: *candidates, speeds: *speeds, chosen })
    }

    /// Each candidate and its speed, in order of registration. Empty if a template was forced.
    pub fn results(&self) -> impl Iterator<Item = (&'static XorBlockTemplate, Speed)> + Clone {
        let places = keep_rolled(&self.candidates[..]).iter().zip(&self.speeds);
        places.filter_map(|(&candidate, &speed)| Some((candidate?, speed)))
    }

    /// The active template when calibration ended.
    pub fn chosen(&self) -> &'static XorBlockTemplate {
        self.chosen
    }
}

/// The fastest candidate. One too quick for the clock may be the best, so then there is none.
pub(super) fn winner(candidates: &Snapshot, speeds: &Speeds) -> Option<&'static XorBlockTemplate> {
    let (mut winner, mut best) = (None, 0);
    for (&candidate, &speed) in keep_rolled(&candidates[..]).iter().zip(speeds) {
        match (candidate, speed) {
            // The last of equals wins, as in Linux.
            (Some(_), Speed::MbPerSec(speed)) if speed >= best => {
                (winner, best) = (candidate, speed)
            }
            (Some(_), Speed::Unmeasured) => return None,
            _ => {}
        }
    }
    winner
}

impl fmt::Display for Calibration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (chosen, mut chosen_speed) = (self.chosen.name(), None);
        if self.results().next().is_none() {
            return write!(f, "xor: automatically using best checksumming function   {chosen}");
        }
        f.write_str("xor: measuring software checksum speed\n")?;
        if self.results().any(|(_, speed)| speed == Speed::Unmeasured) {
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
