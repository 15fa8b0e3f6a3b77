//! Counts bad sectors by their cause.

use std::collections::BTreeMap;
use std::fmt::Write;

use anyhow::{Result, bail};
use raid_xor::XorError;

use crate::areas::{Area, Areas};
use crate::md::{Array, Excuse};

/// The unit in which damage is counted.
pub const SECTOR: usize = 512;

/// What is known of a bad sector.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cause {
    /// RAID 6 blames the member in this slot.
    Slot(usize),
    /// RAID 6 finds no single member to blame.
    SeveralMembers,
    /// XOR parity never knows more.
    AnyMember,
    /// It is no damage.
    Expected(Excuse),
}

/// The first bad byte of the sector at `offset`, from a `check` of that sector alone.
pub fn first_bad_byte(offset: u64, check: Result<(), XorError>) -> Result<u64> {
    match check {
        Err(XorError::ParityMismatch { offset: within }) => Ok(offset + within as u64),
        other => bail!("a second check of the bad sector at byte {offset} gave {other:?}"),
    }
}

struct Tally {
    sectors: u64,
    first_byte: u64,
}

/// The bad sectors of some areas. Offsets count from the start of the areas.
pub struct Damage<'a> {
    areas: &'a Areas<'a>,
    array: Option<&'a Array<'a>>,
    tallies: BTreeMap<Cause, Tally>,
}

impl<'a> Damage<'a> {
    pub fn none(areas: &'a Areas<'a>, array: Option<&'a Array<'a>>) -> Self {
        Self { areas, array, tallies: BTreeMap::new() }
    }

    pub fn is_none(&self) -> bool {
        self.tallies.is_empty()
    }

    /// Counts the sector whose first bad byte is `first_byte`. Sectors must come in rising order.
    pub fn add(&mut self, first_byte: u64, cause: Cause) {
        // Where md expects a mismatch, no member is to blame.
        let excuse = self.array.and_then(|array| array.excuse_for(first_byte));
        let cause = excuse.map_or(cause, Cause::Expected);
        self.tallies.entry(cause).or_insert(Tally { sectors: 0, first_byte }).sectors += 1;
    }

    /// The count of all bad sectors, and a line for each cause.
    pub fn counts(&self) -> Result<String> {
        let bad: u64 = self.tallies.values().map(|tally| tally.sectors).sum();
        let all = self.areas.bytes_each().div_ceil(SECTOR as u64);
        let mut text = format!("bad {SECTOR}-byte sectors: {bad} of {all}");
        for (cause, Tally { sectors, .. }) in &self.tallies {
            write!(text, "\n  {sectors} where ")?;
            match cause {
                Cause::Slot(slot) => {
                    write!(text, "P and Q blame {}", self.areas.each()[*slot].member)
                }
                Cause::SeveralMembers => write!(text, "no single member explains the mismatch"),
                Cause::AnyMember => write!(text, "XOR cannot tell which member is wrong"),
                Cause::Expected(excuse) => write!(text, "{excuse}"),
            }?;
        }
        Ok(text)
    }

    /// Says where the first bad byte is, and gives any reason that the members themselves suggest.
    /// A mismatch that md expects does not hide a later one that it does not.
    pub fn first_mismatch(&self) -> Result<Option<String>> {
        let firsts = self.tallies.iter().map(|(&cause, tally)| (cause, tally.first_byte));
        let first = firsts.min_by_key(|&(cause, byte)| (matches!(cause, Cause::Expected(_)), byte));
        let Some((cause, byte)) = first else { return Ok(None) };

        let mut text = format!("parity mismatch at byte {byte}");
        if let Some(array) = self.array {
            text += " of the data";
            let place_on = |slot: usize| {
                let Area { member, start } = self.areas.each()[slot];
                format!(", which is byte {} of {member}", start + byte)
            };
            match cause {
                Cause::Slot(slot) => text += &place_on(slot),
                Cause::AnyMember => text += &place_on(0),
                Cause::SeveralMembers => text += "; no single member explains it",
                Cause::Expected(excuse) => write!(text, "; {excuse}")?,
            }
            for reason in array.possible_reasons_for_a_mismatch() {
                write!(text, "; {reason}")?;
            }
        }
        if self.areas.all_start_with_a_partition_table()? {
            text += "; each file has a partition table: if the members are partitions, name those";
        }
        Ok(Some(text))
    }
}
