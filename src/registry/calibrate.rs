//! Times the candidates, as Linux does at boot. Their self-tests have left noise in the scratch.

use core::num::NonZeroU32;

use super::Snapshot;
use super::calibration::{Speed, Speeds};
use crate::pass::keep_rolled;
use crate::template::XorBlockTemplate;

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

/// The caller's clock, and the memory that it times jobs in.
struct Stopwatch<'a> {
    now_ns: &'a mut dyn FnMut() -> u64,
    last_reading: Option<u64>,
    scratch: &'a mut [u8; CALIBRATION_SCRATCH],
}

impl Stopwatch<'_> {
    /// Makes some calls, and returns the nanoseconds since the last reading. That is zero if the
    /// clock went backwards; a clock that wraps at 2^64 is fine.
    #[inline(never)]
    fn lap(&mut self, template: &XorBlockTemplate, calls: usize) -> u32 {
        let Some((sources, dest)) = self.scratch.split_last_chunk_mut::<BLOCK>() else { return 0 };
        let block =
            |index: usize| sources.get(index * BLOCK..(index + 1) * BLOCK).unwrap_or_default();
        let srcs: [&[u8]; SOURCES] = [block(0), block(1), block(2), block(3)];
        for _ in 0..calls {
            // The lengths are equal.
            _ = template.xor_gen(core::hint::black_box(dest), &srcs);
        }
        let now = (self.now_ns)();
        let elapsed = now.wrapping_sub(self.last_reading.replace(now).unwrap_or(now));
        u32::try_from((elapsed as i64).max(0)).unwrap_or(u32::MAX)
    }

    /// The smallest step that the clock takes during one more round.
    fn tick(&mut self, template: &XorBlockTemplate) -> u32 {
        let mut tick = u32::MAX;
        for _ in 0..keep_rolled(CALLS_PER_ROUND) {
            if let step @ 1.. = self.lap(template, 1) {
                tick = tick.min(step);
            }
        }
        tick
    }

    /// Where a round's time is kept. To spare the stack it is in a source, which may hold anything.
    fn record(&mut self, place: usize, round: usize) -> Option<&mut [u8; 4]> {
        self.scratch.get_mut((place * ROUNDS + round) * 4..)?.first_chunk_mut()
    }

    /// The least time that most of a candidate's rounds are within.
    #[inline(never)]
    fn median(&mut self, place: usize) -> u32 {
        let mut times = [0; ROUNDS];
        for (round, time) in times.iter_mut().enumerate() {
            *time = self.record(place, round).map_or(0, |bytes| u32::from_ne_bytes(*bytes));
        }
        let times = keep_rolled(&times[..]);
        let covers_most =
            |&time: &u32| times.iter().filter(|&&other| other <= time).count() > ROUNDS / 2;
        times.iter().copied().filter(covers_most).min().unwrap_or(0)
    }
}

/// Times each candidate, except those whose place has a bit in `failed`.
#[inline(never)]
pub(super) fn measure(
    candidates: &Snapshot,
    failed: u32,
    speeds: &mut Speeds,
    now_ns: &mut dyn FnMut() -> u64,
    scratch: &mut [u8; CALIBRATION_SCRATCH],
) {
    let timed = |place: usize| candidates.get(place)?.filter(|_| failed & (1 << place) == 0);
    let mut watch = Stopwatch { now_ns, last_reading: None, scratch };

    // How often the clock moved, less how often it did not, with nothing between two readings.
    let mut moved_at_once = 0_i32;
    for round in 0..keep_rolled(ROUNDS) {
        for place in 0..keep_rolled(candidates.len()) {
            let Some(template) = timed(place) else { continue };
            moved_at_once += if watch.lap(template, 0) > 0 { 1 } else { -1 };
            let time = watch.lap(template, CALLS_PER_ROUND);
            if let Some(record) = watch.record(place, round) {
                *record = time.to_ne_bytes();
            }
        }
    }

    // If back-to-back readings differ, the tick is too short to matter. Otherwise measure it.
    let mut tick = if moved_at_once > 0 { 0 } else { u32::MAX };
    for (place, speed) in keep_rolled(&mut speeds[..]).iter_mut().enumerate() {
        let Some(template) = timed(place) else {
            *speed = Speed::Failed;
            continue;
        };
        let Some(time) = NonZeroU32::new(watch.median(place)) else { continue };
        if time.get() / MIN_TICKS < tick {
            tick = tick.min(watch.tick(template));
        }
        if time.get() / MIN_TICKS >= tick {
            // It fits 32 bits, so 32-bit kernels need no 64-bit division.
            const MB_PER_SEC_AT_1_NS: u32 = (CALLS_PER_ROUND * SOURCES * BLOCK) as u32 * 1000;
            *speed = Speed::MbPerSec(MB_PER_SEC_AT_1_NS / time);
        }
    }
}
