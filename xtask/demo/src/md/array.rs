//! Puts members together as an array, or says why they are none.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt;

use anyhow::{Error, Result, anyhow, bail, ensure};

use super::probe::{Findings, probe};
use super::superblock::{Role, Superblock};
use crate::areas::{Area, Areas};
use crate::member::Member;

/// Devices of one array. It prints what the array is, and each device's part in it.
pub struct Array<'a> {
    devices: Vec<Device<'a>>,
    /// The device that md updated last, whose superblock overrules the others.
    newest: usize,
}

struct Device<'a> {
    member: &'a Member,
    superblock: Superblock,
}

impl<'a> Array<'a> {
    /// `None` if no member has metadata. Otherwise all must be devices of one array.
    pub fn find(members: &'a [Member]) -> Result<Option<Self>> {
        let all = members.iter().map(probe).collect::<Result<Vec<_>>>()?;
        let Some((witness, model)) = likeliest_array(&all) else {
            return all.into_iter().find_map(|findings| findings.fault).map_or(Ok(None), Err);
        };
        let (id, data_len) = (model.array.clone(), model.data_len);

        let mut devices = Vec::new();
        for Findings { member, superblocks, fault } in all {
            let (ours, others): (Vec<_>, Vec<_>) =
                superblocks.into_iter().partition(|found| found.array.uuid == id.uuid);
            let Some(superblock) = ours.into_iter().next() else {
                return Err(fault.unwrap_or_else(|| match others.first() {
                    Some(other) => anyhow!(
                        "these are members of different arrays: {witness} of {id}, and {member} of {}",
                        other.array
                    ),
                    None => lacks_superblock(member, witness, data_len),
                }));
            };
            devices.push(Device { member, superblock });
        }
        let newest = (0..devices.len()).max_by_key(|&index| devices[index].superblock.events);
        Ok(newest.map(|newest| Self { devices, newest }))
    }

    /// The data areas, in the order of their slots.
    pub fn areas(&self) -> Result<Areas<'a>> {
        let Superblock { level, slots, chunk, data_len, is_reshaping, .. } = *self.newest();
        ensure!(level.is_xor_parity(), "the array is {level}, and only RAID 4 and 5 XOR to zero");
        ensure!(
            !is_reshaping,
            "a reshape is under way, so the members hold two layouts: let md finish it first"
        );

        let (mut filled, mut left_out) = (BTreeMap::new(), String::new());
        for device @ Device { member, superblock } in &self.devices {
            match self.slot_of(device) {
                Ok(slot) => {
                    let area = Area { member, start: superblock.data_start };
                    if let Some(Area { member: twin, .. }) = filled.insert(slot, area) {
                        bail!("{twin} and {member} both fill slot {slot}: one is a copy");
                    }
                }
                Err(why) => left_out += &format!("; {member} is {why}"),
            }
        }

        let empty: Vec<_> = (0..slots).filter(|slot| !filled.contains_key(slot)).collect();
        if !empty.is_empty() {
            let is_lost = |&slot| !self.newest().roles.contains(&Role::Slot(slot));
            bail!(
                "the check needs all {slots} members, and none is given for {} {}{}{left_out}",
                if empty.len() == 1 { "slot" } else { "slots" },
                empty.iter().map(u16::to_string).collect::<Vec<_>>().join(", "),
                if empty.iter().any(is_lost) { "; the array is degraded" } else { "" },
            );
        }
        // md uses only whole chunks.
        let len = data_len - data_len.checked_rem(chunk).unwrap_or(0);
        Areas::new(filled.into_values().collect(), len)
    }

    /// What md knows that would explain a mismatch at this byte of the data.
    pub fn excuses_for(&self, byte: u64) -> Vec<String> {
        let unsynced = self.newest().unsynced_from.filter(|&from| from <= byte).map(|from| {
            format!("md has yet to resync from byte {from}: the array is new, in use, or crashed")
        });
        let worn = self.devices.iter().filter(|device| device.superblock.has_bad_blocks);
        let worn = worn.map(|device| format!("md lists bad blocks on {}", device.member));
        unsynced.into_iter().chain(worn).collect()
    }

    fn newest(&self) -> &Superblock {
        &self.devices[self.newest].superblock
    }

    /// The slot whose data the device holds, whole and current; or else what the device is.
    fn slot_of(&self, Device { superblock: own, .. }: &Device<'_>) -> Result<u16, String> {
        let newest = self.newest();
        // A crash while md updates the superblocks leaves some of them one event behind.
        let is_current =
            newest.events - own.events <= 1 && newest.role_of(own.number) == own.own_role();
        match (own.own_role(), own.rebuilt_to) {
            (Role::Spare, _) => Err("a spare".into()),
            (Role::Faulty, _) => Err("marked faulty".into()),
            (Role::Journal, _) => Err("the write journal".into()),
            (Role::Slot(slot), _) if !is_current || slot >= newest.slots => Err(format!(
                "stale: it left slot {slot} at event {}, and the array is at event {}",
                own.events, newest.events
            )),
            (Role::Slot(slot), Some(done)) => Err(format!(
                "only partly rebuilt for slot {slot}: {done} of {} bytes",
                own.data_len
            )),
            (Role::Slot(slot), None) => Ok(slot),
        }
    }
}

impl fmt::Display for Array<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Superblock { array, level, slots, chunk, version, .. } = self.newest();
        write!(f, "md array {array}: {level}, {slots} members, ")?;
        if *chunk > 0 {
            write!(f, "{} KiB chunks, ", chunk / 1024)?;
        }
        write!(f, "superblock {version}")?;
        for device @ Device { member, superblock } in &self.devices {
            match self.slot_of(device) {
                Ok(slot) => {
                    write!(f, "\n  {member}: slot {slot}, data from byte {}", superblock.data_start)
                }
                Err(why) => write!(f, "\n  {member}: left out, as it is {why}"),
            }?;
        }
        Ok(())
    }
}

/// A superblock of the array that has the most distinct devices here, and the member that it is on.
/// Of two such arrays the later one overwrote the other.
fn likeliest_array<'a, 'b>(all: &'b [Findings<'a>]) -> Option<(&'a Member, &'b Superblock)> {
    let found = all.iter().flat_map(|it| it.superblocks.iter().map(|found| (it.member, found)));
    let mut numbers = HashMap::<_, HashSet<_>>::new();
    for (_, superblock) in found.clone() {
        numbers.entry(superblock.array.uuid).or_default().insert(superblock.number);
    }
    found.rev().max_by_key(|(_, it)| (numbers[&it.array.uuid].len(), it.created))
}

/// Versions 0.90 and 1.0 are at a member's end, so a truncated member has no superblock.
fn lacks_superblock(member: &Member, witness: &Member, data_len: u64) -> Error {
    let cause = match member.len {
        len if len < data_len => &format!("at {len} bytes it is truncated, or no member"),
        _ => "it is damaged, truncated, or no member",
    };
    anyhow!("{member} has no md superblock, but {witness} has: {cause} (--raw ignores superblocks)")
}
