//! Looks in every place where mdadm keeps metadata.

use anyhow::{Error, Result, anyhow, bail};

use super::superblock::{MAX_LEN, Superblock};
use super::{partitions, v0_90, v1};
use crate::member::Member;

/// The formats of firmware RAID: a name, a signature, and how far from the end it is. IMSM's is two
/// sectors from the end, of either size.
const CONTAINERS: [(&str, &[u8], u64); 3] = [
    ("a DDF", b"\xDE\x11\xDE\x11", 512),
    ("an IMSM", b"Intel Raid ISM Cfg Sig. ", 2 * 512),
    ("an IMSM", b"Intel Raid ISM Cfg Sig. ", 2 * 4096),
];

/// What one member has.
pub struct Findings<'a> {
    pub member: &'a Member,
    /// There may be several: left by an earlier array, or part of an array inside this one.
    pub superblocks: Vec<Superblock>,
    /// The first piece of metadata that cannot be used.
    pub fault: Option<Error>,
}

pub fn probe(member: &Member) -> Result<Findings<'_>> {
    let mut findings = Findings { member, superblocks: Vec::new(), fault: None };
    for (version, position) in v1::positions(member.len) {
        if let Some(position) = position {
            findings.look_at(position, |bytes| v1::parse(bytes, version, position, member.len))?;
        }
    }
    if let Some(position) = v0_90::position(member.len) {
        findings.look_at(position, |bytes| {
            Some(
                v0_90::parse(bytes, position)?
                    .and_then(|found| unless_in_a_partition(found, member)),
            )
        })?;
    }
    for (format, signature, from_end) in CONTAINERS {
        if let Some(position) = member.len.checked_sub(from_end)
            && member.peek(position, signature.len())? == signature
        {
            findings.fault.get_or_insert(anyhow!(
                "{member} is part of {format} container, and the demo reads only md's own superblocks"
            ));
        }
    }
    Ok(findings)
}

/// Version 0.90 does not record where its member starts. So the superblock of a disk's last partition
/// also looks like the whole disk's, and a check from the disk's start would miss the end of the data.
fn unless_in_a_partition(found: Superblock, disk: &Member) -> Result<Superblock> {
    // The table may instead be left from an earlier use, or be the array's own contents. Then it has
    // no partition that ends here and could hold all the data.
    for partition in partitions::list(disk)? {
        if partition.start > 0
            && partition.start.saturating_add(found.shape.data_len) <= found.position
            && (found.position + v0_90::BLOCK..=disk.len).contains(&partition.end)
        {
            bail!(
                "it is inside the partition at byte {}, so the member does not start where this \
                 file does: name the partition",
                partition.start
            );
        }
    }
    Ok(found)
}

impl Findings<'_> {
    fn look_at(
        &mut self,
        position: u64,
        parse: impl FnOnce(&[u8; MAX_LEN]) -> Option<Result<Superblock>>,
    ) -> Result<()> {
        let mut bytes = [0; MAX_LEN];
        let present = self.member.peek(position, MAX_LEN)?;
        bytes[..present.len()].copy_from_slice(&present);
        match parse(&bytes) {
            Some(Ok(superblock)) => self.superblocks.push(superblock),
            Some(Err(_)) if present.len() < MAX_LEN => {
                let member = self.member;
                self.fault.get_or_insert(anyhow!("{member} is truncated inside its md superblock"));
            }
            Some(Err(cause)) => {
                let failure =
                    format!("cannot use the md superblock at byte {position} of {}", self.member);
                self.fault.get_or_insert(cause.context(failure));
            }
            None => {}
        }
        Ok(())
    }
}
