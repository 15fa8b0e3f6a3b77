//! Tests and times the candidates, as Linux does at boot.

use super::MAX_TEMPLATES;
use super::calibration::{Calibration, Speed};
use crate::error::XorError;
use crate::template::{XorBlockTemplate, noise};

const BLOCK: usize = 4096;
const SOURCES: usize = 4;

/// Candidates take turns, and each is judged by its median round, so that one interrupt or one
/// jump of the clock changes nothing.
const ROUNDS: usize = 5;
const CALLS_PER_ROUND: usize = 160;

/// A round of fewer ticks of the clock than this is too short to compare with another.
const MIN_TICKS: u32 = 8;

/// The scratch bytes that [`calibrate_xor_blocks`](crate::calibrate_xor_blocks) needs: five pages.
/// Align them as your stripes are aligned.
pub const CALIBRATION_SCRATCH: usize = (SOURCES + 1) * BLOCK;

/// The caller's clock, and the job that is timed.
struct Stopwatch<'a> {
    now_ns: &'a mut dyn FnMut() -> u64,
    last_reading: Option<u64>,
    dest: &'a mut [u8],
    srcs: [&'a [u8]; SOURCES],
}

impl Stopwatch<'_> {
    /// Makes some calls, and returns the nanoseconds since the last reading. That is zero if the
    /// clock went backwards; a clock that wraps at 2^64 is fine.
    #[inline(never)]
    fn lap(&mut self, template: &XorBlockTemplate, calls: usize) -> u32 {
        for _ in 0..calls {
            // The lengths are equal.
            _ = template.xor_gen(core::hint::black_box(self.dest), &self.srcs);
        }
        let now = (self.now_ns)();
        let elapsed = now.wrapping_sub(self.last_reading.replace(now).unwrap_or(now));
        u32::try_from((elapsed as i64).max(0)).unwrap_or(u32::MAX)
    }

    /// The smallest step that the clock takes during one more round.
    fn tick(&mut self, template: &XorBlockTemplate) -> u32 {
        let steps = (0..CALLS_PER_ROUND).map(|_| self.lap(template, 1));
        steps.filter(|&step| step > 0).min().unwrap_or(u32::MAX)
    }
}

impl Calibration {
    /// Marks each candidate that fails its self-test, and tells `failed`.
    pub(super) fn self_test(
        &mut self,
        scratch: &mut [u8],
        failed: &dyn Fn(&XorBlockTemplate, &XorError),
    ) {
        for (candidate, speed) in self.candidates.iter().zip(&mut self.speeds) {
            let Some(template) = candidate else { continue };
            if let Err(error) = template.self_test_in(scratch) {
                *speed = Speed::Failed;
                failed(template, &error);
            }
        }
    }

    /// Times each candidate that has not failed.
    #[inline(never)]
    pub(super) fn measure(
        &mut self,
        now_ns: &mut dyn FnMut() -> u64,
        scratch: &mut [u8; CALIBRATION_SCRATCH],
    ) {
        scratch.iter_mut().enumerate().for_each(|(at, byte)| *byte = noise(at));
        let Some((dest, sources)) = scratch.split_first_chunk_mut::<BLOCK>() else { return };
        let block = |index: usize| sources.get(index * BLOCK..(index + 1) * BLOCK);
        let srcs = core::array::from_fn(|index| block(index).unwrap_or_default());
        let mut watch = Stopwatch { now_ns, last_reading: None, dest, srcs };
        let timed = |place: usize| match self.speeds.get(place) {
            Some(Speed::Unmeasured) => *self.candidates.get(place)?,
            _ => None,
        };

        let mut rounds = [[0; ROUNDS]; MAX_TEMPLATES];
        // How often the clock moved, less how often it did not, with nothing between two readings.
        let mut moved_at_once = 0_i32;
        for round in 0..ROUNDS {
            for (place, times) in rounds.iter_mut().enumerate() {
                let Some(template) = timed(place) else { continue };
                moved_at_once += if watch.lap(template, 0) > 0 { 1 } else { -1 };
                times[round] = watch.lap(template, CALLS_PER_ROUND);
            }
        }

        // A clock that moves between two readings is as fine as it can be. Others have to be watched.
        let mut tick = if moved_at_once > 0 { 0 } else { u32::MAX };
        for ((candidate, speed), times) in self.candidates.iter().zip(&mut self.speeds).zip(&rounds)
        {
            let (Some(template), time @ 1..) = (candidate, median(times)) else { continue };
            if time / MIN_TICKS < tick {
                tick = tick.min(watch.tick(template));
            }
            if time / MIN_TICKS >= tick {
                // It fits 32 bits, so 32-bit kernels need no 64-bit division.
                const MB_PER_SEC_AT_1_NS: u32 = (CALLS_PER_ROUND * SOURCES * BLOCK) as u32 * 1000;
                *speed = Speed::MbPerSec(MB_PER_SEC_AT_1_NS / time);
            }
        }
    }
}

/// The least time that most rounds are within.
#[inline(never)]
fn median(times: &[u32]) -> u32 {
    let covers_most =
        |&time: &u32| times.iter().filter(|&&other| other <= time).count() > ROUNDS / 2;
    times.iter().copied().filter(covers_most).min().unwrap_or(0)
}
