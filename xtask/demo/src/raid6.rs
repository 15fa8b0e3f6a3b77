//! Checks RAID 6 members in md's layouts, and finds the one that is wrong.

use anyhow::{Result, bail, ensure};
use raid_xor::raid6::{self, MAX_MEMBERS};

use crate::areas::Areas;
use crate::damage::{Cause, Damage, SECTOR, first_bad_byte};

/// Where md puts each member of each stripe.
#[derive(Clone, Copy)]
pub struct Layout {
    slots: usize,
    chunk: u64,
    /// Whether P moves to the slot before with each stripe, or to the one after.
    moves_left: bool,
}

impl Layout {
    /// md's layout `number`. `chunk` must be a power of two, of a sector or more.
    pub fn new(number: u32, slots: usize, chunk: u64) -> Result<Self> {
        // Symmetric or not changes only the order in which the array's data fills the chunks.
        let moves_left = match number {
            0 | 2 => true,
            1 | 3 => false,
            _ => bail!("the array has layout {number}, and the demo knows only RAID 6's 0 to 3"),
        };
        ensure!(slots <= MAX_MEMBERS, "the demo checks a RAID 6 of up to {MAX_MEMBERS} members");
        Ok(Self { slots, chunk, moves_left })
    }

    /// The slot that has the first data block of the stripe at `offset`. The other blocks, P and Q
    /// follow it in the library's order, wrapping round from the last slot to the first.
    pub fn first_slot(self, offset: u64) -> usize {
        let turn = (offset / self.chunk % self.slots as u64) as usize;
        let slot_of_p = if self.moves_left { self.slots - 1 - turn } else { turn };
        (slot_of_p + 2) % self.slots
    }

    /// Finds the bad sectors of `pieces`, which are each slot's bytes from `start`, and start a chunk
    /// or lie inside one. `found` gets the first bad byte of each, and the slot that it blames.
    pub fn find_bad_sectors(
        self,
        start: u64,
        pieces: &[&[u8]],
        mut found: impl FnMut(u64, Option<usize>),
    ) -> Result<()> {
        let len = pieces[0].len();
        let step = self.chunk.min(len as u64) as usize;
        for at in (0..len).step_by(step) {
            let offset = start + at as u64;
            let first_slot = self.first_slot(offset);
            let mut stripe: Vec<_> = pieces.iter().map(|piece| &piece[at..][..step]).collect();
            stripe.rotate_left(first_slot);
            for bad in raid6::mismatches(&stripe, SECTOR)? {
                let check = raid6::check(stripe.iter().map(|it| &it[bad.offset..][..SECTOR]));
                let suspect = bad.suspect.map(|member| (first_slot + member) % self.slots);
                found(first_bad_byte(offset + bad.offset as u64, check)?, suspect);
            }
        }
        Ok(())
    }
}

/// Adds each bad sector to `damage`.
pub fn scrub(areas: &Areas<'_>, layout: Layout, damage: &mut Damage<'_>) -> Result<()> {
    areas.read_in_pieces(|start, pieces| {
        layout.find_bad_sectors(start, pieces, |byte, suspect| {
            damage.add(byte, suspect.map_or(Cause::SeveralMembers, Cause::Slot));
        })
    })
}
