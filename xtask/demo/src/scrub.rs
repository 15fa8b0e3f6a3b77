//! Reads the areas once, piece by piece, checking parity and rebuilding each from the others.

use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use raid_xor::XorError;

use crate::areas::{Area, Areas};

/// The unit in which damage is counted.
pub const SECTOR: usize = 512;

/// How much of each member is in memory at once: a whole number of sectors.
const PIECE: usize = 128 * SECTOR;

/// Shorter runs end before anyone could read a progress bar.
const PROGRESS_FROM: u64 = 256 << 20;

/// In a wider array, rebuilds share the sums of the members that they have in common.
const MAX_REBUILT_DIRECTLY: usize = 16;

pub enum Verdict {
    /// Parity is right, and every member was rebuilt as it is.
    Right { rebuilding: Duration },
    /// `first_bad_byte` counts from the start of the areas.
    Wrong { first_bad_byte: u64, bad_sectors: u64 },
}

pub fn run(areas: &Areas<'_>) -> Result<Verdict> {
    let (len, count) = (areas.bytes_each(), areas.each().len());
    let long = len.saturating_mul(count as u64) >= PROGRESS_FROM;
    let progress = if long { ProgressBar::new(len) } else { ProgressBar::hidden() }
        .with_style(ProgressStyle::with_template("{wide_bar} {bytes}/{total_bytes}, {eta} left")?)
        .with_finish(ProgressFinish::AndClear);

    let mut buffer = vec![0; count * PIECE];
    let mut rebuilder = Rebuilder { rebuilt: vec![0xFF; PIECE], elapsed: Duration::ZERO };
    let (mut first_bad_byte, mut bad_sectors) = (None, 0);
    for start in (0..len).step_by(PIECE) {
        let piece_len = (len - start).min(PIECE as u64) as usize;
        let mut stripe = Vec::new();
        for (area, piece) in areas.each().iter().zip(buffer.chunks_mut(piece_len)) {
            area.member.read_at(area.start + start, piece)?;
            stripe.push(&*piece);
        }

        if first_bad_byte.is_none() {
            match raid_xor::xor_check(&stripe) {
                Ok(()) => rebuilder.rebuild_each(areas.each(), start, &stripe, None)?,
                Err(XorError::ParityMismatch { offset }) => {
                    first_bad_byte = Some(start + offset as u64);
                }
                Err(other) => bail!(other),
            }
        }
        if first_bad_byte.is_some() {
            bad_sectors += raid_xor::xor_mismatches(&stripe, SECTOR)?.count() as u64;
        }
        progress.inc(piece_len as u64);
    }
    Ok(match first_bad_byte {
        None => Verdict::Right { rebuilding: rebuilder.elapsed },
        Some(first_bad_byte) => Verdict::Wrong { first_bad_byte, bad_sectors },
    })
}

struct Rebuilder {
    rebuilt: Vec<u8>,
    /// The time spent in raid-xor.
    elapsed: Duration,
}

impl Rebuilder {
    /// Rebuilds each of `pieces`, which are at `start` in `areas`, and compares it with the
    /// original. `rest` is the XOR of the stripe's other pieces, if it has any.
    ///
    /// Halving a wide stripe takes n log n steps, where reading all the others for each piece would
    /// take n squared.
    fn rebuild_each(
        &mut self,
        areas: &[Area<'_>],
        start: u64,
        pieces: &[&[u8]],
        rest: Option<&[u8]>,
    ) -> Result<()> {
        let (count, len) = (pieces.len(), pieces[0].len());
        let part_len = if count > MAX_REBUILT_DIRECTLY { count.div_ceil(2) } else { 1 };
        for first in (0..count).step_by(part_len) {
            let part = first..count.min(first + part_len);
            let others = pieces[..part.start].iter().chain(&pieces[part.end..]).copied();
            let timer = Instant::now();
            raid_xor::xor_parity_from(&mut self.rebuilt[..len], others.chain(rest))?;
            self.elapsed += timer.elapsed();

            let sum = &self.rebuilt[..len];
            if part.len() > 1 {
                let rest = sum.to_vec();
                self.rebuild_each(&areas[part.clone()], start, &pieces[part], Some(&rest))?;
            } else if sum != pieces[first] {
                let same = sum.iter().zip(pieces[first]).take_while(|(ours, its)| ours == its);
                let offset = areas[first].start + start + same.count() as u64;
                bail!("{} was rebuilt wrongly at byte {offset}", areas[first].member);
            }
        }
        Ok(())
    }
}
