//! The lockless bitmap of Linux 6.18 and later, with which md builds no parity for a region until
//! something is written there. Older bitmaps matter only while the superblock asks for a resync.

use anyhow::Result;

use super::Excuse;
use crate::member::Member;

const MAGIC: u32 = 0x6D74_6962;
const LOCKLESS: u32 = 6;

// Where each field of the header is, in bytes.
const VERSION: usize = 4;
const FLAGS: usize = 48;
const REGION_SECTORS: usize = 52;
const STATES: usize = 1024;

/// mdadm has made the bitmap, and md has yet to fill in its states.
const FLAG_FIRST_USE: u32 = 1 << 3;
const FLAG_ASSUMED_CLEAN: u32 = 1 << 4;

/// mdadm leaves room for 127 Ki regions. This bounds what a damaged header can make us read.
const MAX_REGIONS: u64 = 1 << 20;

const UNWRITTEN: u8 = 0;
const CLEAN: u8 = 1;

pub struct LocklessBitmap {
    /// How many bytes of each member's data one state covers.
    region: u64,
    states: Vec<u8>,
}

impl LocklessBitmap {
    /// The bitmap at `position`, if it is of this kind.
    pub fn read(member: &Member, position: u64, data_len: u64) -> Result<Option<Self>> {
        let header = member.peek(position, STATES)?;
        let word =
            |at: usize| header.as_chunks().0.get(at / 4).map_or(0, |it| u32::from_le_bytes(*it));
        let region = u64::from(word(REGION_SECTORS)) * 512;
        if word(0) != MAGIC || word(VERSION) != LOCKLESS || !region.is_power_of_two() {
            return Ok(None);
        }
        let count = data_len.div_ceil(region).min(MAX_REGIONS) as usize;
        let states = match word(FLAGS) {
            flags if flags & FLAG_FIRST_USE == 0 => member.peek(position + STATES as u64, count)?,
            flags if flags & FLAG_ASSUMED_CLEAN == 0 => vec![UNWRITTEN; count],
            _ => vec![CLEAN; count],
        };
        Ok(Some(Self { region, states }))
    }

    /// Why md does not expect parity to be right at this byte of the data, if it does not.
    pub fn excuse_for(&self, byte: u64) -> Option<Excuse> {
        match *self.states.get(usize::try_from(byte / self.region).ok()?)? {
            // In 5 and 6, md has been asked to build parity ahead of time. In 7 it has done so.
            UNWRITTEN | 5 | 6 => Some(Excuse::NeverWritten),
            // Being written, waiting for a resync, and in one.
            2..=4 => Some(Excuse::MarkedForResync),
            _ => None,
        }
    }
}
