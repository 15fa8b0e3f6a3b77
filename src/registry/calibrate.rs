//! Measures templates, as Linux does at boot.

use core::fmt;

use crate::template::XorBlockTemplate;
use crate::template::self_test::noise;

const BLOCK: usize = 4096;
const SOURCES: usize = 4;

/// Candidates take turns, and each is judged by its median round, so that one interrupt or one
/// jump of the clock changes nothing. The 800 calls are also the cap on work.
const ROUNDS: usize = 5;
const CALLS_PER_ROUND: usize = 160;

/// The most templates that a registry can hold, and so a report.
pub(crate) const MAX_TEMPLATES: usize = 25;

/// The scratch bytes that [`calibrate_xor_blocks`](crate::calibrate_xor_blocks) needs: five pages.
/// Align them as your stripes are aligned.
pub const CALIBRATION_SCRATCH: usize = (SOURCES + 1) * BLOCK;

/// What calibration found out about one candidate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Speed {
    /// Source bytes a second, in decimal megabytes.
    MbPerSec(u32),
    /// The clock did not advance during most rounds.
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
    results: [Option<(&'static XorBlockTemplate, Speed)>; MAX_TEMPLATES],
    chosen: &'static XorBlockTemplate,
}

impl Calibration {
    /// A report with no measurements.
    pub(crate) fn skipped(chosen: &'static XorBlockTemplate) -> Self {
        Self { results: [None; MAX_TEMPLATES], chosen }
    }

    /// Measures `candidates`. `current` stays chosen if the clock cannot rank them.
    pub(crate) fn measure(
        candidates: impl Iterator<Item = &'static XorBlockTemplate>,
        current: &'static XorBlockTemplate,
        mut now_ns: impl FnMut() -> u64,
        scratch: &mut [u8; CALIBRATION_SCRATCH],
    ) -> Self {
        scratch.iter_mut().enumerate().for_each(|(at, byte)| *byte = noise(at));
        let (dest, sources) = scratch.split_at_mut(BLOCK);
        let mut blocks = sources.chunks_exact(BLOCK);
        let srcs: [&[u8]; SOURCES] = core::array::from_fn(|_| blocks.next().unwrap_or_default());

        let mut report = Self::skipped(current);
        for (result, template) in report.results.iter_mut().zip(candidates) {
            // The self-test has no room for whole pages, which is what will be timed.
            let tested = template.self_test().and_then(|()| template.test_gen(dest, &srcs));
            *result = Some((template, tested.map_or(Speed::Failed, |()| Speed::Unmeasured)));
        }

        let mut elapsed = [[0; ROUNDS]; MAX_TEMPLATES];
        for round in 0..ROUNDS {
            for (result, times) in report.results.iter().zip(&mut elapsed) {
                let Some((template, Speed::Unmeasured)) = result else { continue };
                let start = now_ns();
                for _ in 0..CALLS_PER_ROUND {
                    // The lengths are equal.
                    _ = template.xor_gen(core::hint::black_box(dest), &srcs);
                }
                times[round] = nanoseconds_between(start, now_ns());
            }
        }
        for (result, times) in report.results.iter_mut().zip(elapsed) {
            if let Some((_, speed @ Speed::Unmeasured)) = result {
                *speed = median_speed(times);
            }
        }
        report.chosen = report.winner(current);
        report
    }

    fn winner(&self, current: &'static XorBlockTemplate) -> &'static XorBlockTemplate {
        let mut sound = self.results().filter(|&(_, speed)| speed != Speed::Failed);
        // A candidate too quick for the clock may be the best, so then none is ranked.
        let ranked = self.results().all(|(_, speed)| speed != Speed::Unmeasured);
        let winner = if ranked {
            // The last of equals wins, as in Linux.
            sound.max_by_key(|&(_, speed)| speed.mb_per_sec())
        } else {
            let last = sound.clone().last();
            sound.find(|(template, _)| template.name() == current.name()).or(last)
        };
        winner.map_or(&crate::template::generic::XOR_BLOCK_32REGS, |(template, _)| template)
    }

    pub(crate) fn overruled_by(self, chosen: &'static XorBlockTemplate) -> Self {
        Self { chosen, ..self }
    }

    /// Each candidate and its speed, in order of registration. Empty if a template was forced.
    pub fn results(&self) -> impl Iterator<Item = (&'static XorBlockTemplate, Speed)> + Clone {
        self.results.iter().flatten().copied()
    }

    /// The template in use when calibration ended.
    pub fn chosen(&self) -> &'static XorBlockTemplate {
        self.chosen
    }
}

/// Zero if the clock went backwards; a clock that wraps at 2^64 is fine.
fn nanoseconds_between(start: u64, end: u64) -> u32 {
    let elapsed = (end.wrapping_sub(start) as i64).max(0);
    u32::try_from(elapsed).unwrap_or(u32::MAX)
}

fn median_speed(mut times: [u32; ROUNDS]) -> Speed {
    // It fits 32 bits, so 32-bit kernels need no 64-bit division.
    const MB_PER_SEC_AT_1_NS: u32 = (CALLS_PER_ROUND * SOURCES * BLOCK) as u32 * 1000;
    times.sort_unstable();
    MB_PER_SEC_AT_1_NS.checked_div(times[ROUNDS / 2]).map_or(Speed::Unmeasured, Speed::MbPerSec)
}

impl Speed {
    fn mb_per_sec(self) -> Option<u32> {
        match self {
            Self::MbPerSec(speed) => Some(speed),
            Self::Unmeasured | Self::Failed => None,
        }
    }
}

impl fmt::Display for Calibration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let chosen = self.chosen.name();
        if self.results().next().is_none() {
            return write!(f, "xor: automatically using best checksumming function   {chosen}");
        }
        writeln!(f, "xor: measuring software checksum speed")?;
        for (template, speed) in self.results() {
            write!(f, "   {:<16}: ", template.name())?;
            match speed {
                Speed::MbPerSec(speed) => writeln!(f, "{speed:5} MB/sec")?,
                Speed::Unmeasured => writeln!(f, "not measured: the clock did not advance")?,
                Speed::Failed => writeln!(f, "failed its self-test")?,
            }
        }
        write!(f, "xor: using function: {chosen}")?;
        match self.results().find(|(template, _)| template.name() == chosen) {
            Some((_, Speed::MbPerSec(speed))) => write!(f, " ({speed} MB/sec)"),
            _ => Ok(()),
        }
    }
}
