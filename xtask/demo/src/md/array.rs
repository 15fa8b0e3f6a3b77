//! Puts members together as an array, or says why they are none.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt;

use anyhow::{Context, Error, Result, anyhow, bail, ensure};

use super::Excuse;
use super::bitmap::LocklessBitmap;
use super::probe::{Findings, probe};
use super::superblock::{Role, Shape, Superblock};
use super::v0_90;
use crate::areas::{Area, Areas};
use crate::member::Member;
use crate::raid6::Layout;

/// Devices of one array. It prints as what the array is.
pub struct Array<'a> {
    devices: Vec<Device<'a>>,
    /// The device that md updated last, whose superblock overrules the others.
    newest: usize,
    bitmap: Option<LocklessBitmap>,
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
        let (id, data_len) = (model.array.clone(), model.shape.data_len);

        let mut devices = Vec::new();
        for Findings { member, superblocks, fault } in all {
            let (ours, others): (Vec<_>, Vec<_>) =
                superblocks.into_iter().partition(|found| found.array.uuid == id.uuid);
            let Some(superblock) = ours.into_iter().max_by_key(|it| (it.created, it.events)) else {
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
        Self::assemble(devices).map(Some)
    }

    /// Lets the newest superblock rule, and refuses if others as new contradict it. So the order of
    /// the devices does not matter.
    fn assemble(devices: Vec<Device<'a>>) -> Result<Self> {
        let rank = |Device { superblock: it, .. }: &Device<'_>| {
            // As in md, a spare's superblock never overrules a member's.
            (matches!(it.own_role(), Role::Slot(_) | Role::Journal), it.events)
        };
        // Of equals, believe the one that vouches for the least parity.
        let doubt =
            |device: &Device<'_>| Reverse(device.superblock.unsynced_from.unwrap_or(u64::MAX));
        let newest = (0..devices.len()).max_by_key(|&it| (rank(&devices[it]), doubt(&devices[it])));
        let newest = newest.context("an array has two members or more")?;

        let Device { member, superblock } = &devices[newest];
        for other in devices.iter().filter(|other| rank(other) == rank(&devices[newest])) {
            let both =
                format!("{member} and {} are both at event {}", other.member, superblock.events);
            if let Some((ours, theirs)) = superblock.shape.difference(other.superblock.shape) {
                bail!("{both}, but the first records {ours} and the second {theirs}");
            }
            let mut numbers = devices.iter().map(|device| device.superblock.number);
            ensure!(
                numbers
                    .all(|it| superblock.role_of(it).slot() == other.superblock.role_of(it).slot()),
                "{both}, but disagree about which devices are members: they may have run apart"
            );
        }

        let bitmap = match superblock.bitmap_position {
            Some(position) => LocklessBitmap::read(member, position, superblock.shape.data_len)?,
            None => None,
        };
        Ok(Self { devices, newest, bitmap })
    }

    /// The data areas, in the order of their slots.
    pub fn areas(&self) -> Result<Areas<'a>> {
        let shape @ Shape { slots, chunk, data_len, .. } = self.newest().shape;
        shape.require_checkable()?;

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
        let len = data_len - data_len % chunk;
        Areas::new(filled.into_values().collect(), len)
    }

    /// `None` if the array is not a RAID 6.
    pub fn raid6_layout(&self) -> Result<Option<Layout>> {
        let Shape { level, layout, slots, chunk, .. } = self.newest().shape;
        (level.0 == 6).then(|| Layout::new(layout, slots.into(), chunk)).transpose()
    }

    /// A line for each device, which gives its part in the array.
    pub fn roll_call(&self) -> String {
        let line = |device @ Device { member, superblock }: &Device<'_>| match self.slot_of(device)
        {
            Ok(slot) => {
                format!("  {member}: slot {slot}, data from byte {}", superblock.data_start)
            }
            Err(why) => format!("  {member}: left out, as it is {why}"),
        };
        self.devices.iter().map(line).collect::<Vec<_>>().join("\n")
    }

    /// Why md does not expect parity to be right at this byte of the data, if it does not.
    pub fn excuse_for(&self, byte: u64) -> Option<Excuse> {
        let unsynced = self.newest().unsynced_from.filter(|&from| from <= byte);
        let in_bitmap = self.bitmap.as_ref().and_then(|bitmap| bitmap.excuse_for(byte));
        in_bitmap.or(unsynced.map(|from| Excuse::Unsynced { from }))
    }

    /// What md knows that could explain a mismatch anywhere.
    pub fn possible_reasons_for_a_mismatch(&self) -> impl Iterator<Item = String> {
        // With a journal, md marks the array as in sync even while it is being written.
        let journal = self.newest().has_journal.then(|| {
            "the array has a write journal, which md has yet to replay if it is in use or crashed".into()
        });
        journal.into_iter().chain(self.bad_block_lists())
    }

    /// What right parity does not prove about this array.
    pub fn caveats(&self) -> impl Iterator<Item = String> {
        let worn = self.bad_block_lists().map(|list| {
            format!("{list}: it will not read those, so their stripes have less redundancy or none")
        });
        // mdadm fills the smallest member, unless it is given a size.
        let Shape { version, chunk, data_len, .. } = self.newest().shape;
        let unused = self.members().map(|it| it.superblock.position.saturating_sub(data_len)).min();
        let unused = unused.filter(|&bytes| version == "0.90" && bytes >= chunk.max(v0_90::BLOCK));
        worn.chain(unused.map(|bytes| {
            format!(
                "{bytes} bytes or more before each superblock were not checked: version 0.90 does \
                 not record where a member starts, so if the members lie inside these files, name those"
            )
        }))
    }

    fn bad_block_lists(&self) -> impl Iterator<Item = String> {
        let worn = self.members().filter(|device| device.superblock.has_bad_blocks);
        worn.map(|device| format!("md lists bad blocks on {}", device.member))
    }

    /// The devices that fill slots.
    fn members(&self) -> impl Iterator<Item = &Device<'a>> {
        self.devices.iter().filter(|device| self.slot_of(device).is_ok())
    }

    fn newest(&self) -> &Superblock {
        &self.devices[self.newest].superblock
    }

    /// The slot whose data the device holds, whole and current; or else what the device is.
    fn slot_of(&self, Device { superblock: own, .. }: &Device<'_>) -> Result<u16, String> {
        let newest = self.newest();
        // A crash while md updates the superblocks leaves some of them one event behind.
        let is_current = newest.events.saturating_sub(own.events) <= 1
            && newest.role_of(own.number) == own.own_role()
            && newest.shape.can_follow(own.shape);
        match (own.own_role(), own.rebuilt_to) {
            (Role::Spare, _) => Err("a spare".into()),
            (Role::Faulty, _) => Err("marked faulty".into()),
            (Role::Journal, _) => Err("the write journal".into()),
            (Role::Slot(slot), _) if !is_current || slot >= newest.shape.slots => Err(format!(
                "stale: it left slot {slot} at event {}, and the array is at event {}",
                own.events, newest.events
            )),
            (Role::Slot(slot), Some(done)) => Err(format!(
                "only partly rebuilt for slot {slot}: {done} of {} bytes",
                own.shape.data_len
            )),
            (Role::Slot(slot), None) => Ok(slot),
        }
    }
}

impl fmt::Display for Array<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Superblock { array, shape: Shape { level, slots, chunk, version, .. }, .. } =
            self.newest();
        write!(f, "md array {array}: {level}, {slots} members, ")?;
        if *chunk > 0 {
            write!(f, "{} KiB chunks, ", chunk / 1024)?;
        }
        write!(f, "superblock {version}")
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
    found.rev().max_by_key(|(_, it)| (numbers[&it.array.uuid].len(), it.created, it.array.uuid))
}

/// Versions 0.90 and 1.0 are at a member's end, so a truncated member has no superblock.
fn lacks_superblock(member: &Member, witness: &Member, data_len: u64) -> Error {
    let cause = match member.len {
        len if len < data_len => &format!("at {len} bytes it is truncated, or no member"),
        _ => "it is damaged, truncated, or no member",
    };
    anyhow!("{member} has no md superblock, but {witness} has: {cause} (--raw ignores superblocks)")
}
