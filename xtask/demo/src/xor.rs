//! Checks members that should XOR to zero, and rebuilds each from the others.

use std::time::{Duration, Instant};

use anyhow::{Result, bail};

use crate::areas::{Area, Areas, PIECE};
use crate::damage::{Cause, Damage, SECTOR, first_bad_byte};

/// In a wider array, rebuilds share the sums of the members that they have in common.
const MAX_REBUILT_DIRECTLY: usize = 16;

/// Adds each bad sector to `damage`, and rebuilds until the first. Returns the time spent rebuilding.
pub fn scrub(areas: &Areas<'_>, damage: &mut Damage<'_>) -> Result<Duration> {
    let mut rebuilder = Rebuilder { rebuilt: vec![0xFF; PIECE], elapsed: Duration::ZERO };
    areas.read_in_pieces(|start, pieces| {
        for offset in raid_xor::xor_mismatches(pieces, SECTOR)? {
            let check = raid_xor::xor_check_from(pieces.iter().map(|piece| &piece[offset..]));
            damage.add(first_bad_byte(start + offset as u64, check)?, Cause::AnyMember);
        }
        if damage.is_none() {
            rebuilder.rebuild_each(areas.each(), start, pieces, None)?;
        }
        Ok(())
    })?;
    Ok(rebuilder.elapsed)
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
