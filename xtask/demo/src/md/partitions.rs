//! Reads a partition table, to tell a whole disk from a member that lies at its end.

use std::ops::Range;

use anyhow::Result;

use crate::member::Member;

/// A table counts in sectors, and a copy of a disk does not say how long they were.
const SECTOR_SIZES: [u64; 2] = [512, 4096];

/// The type of the one entry in a GPT disk's MBR.
const PROTECTIVE: u8 = 0xEE;

/// The bytes of each partition that an MBR or a GPT at the start of `disk` lists, at each sector
/// size. An extended partition stands for those inside it.
pub fn list(disk: &Member) -> Result<Vec<Range<u64>>> {
    let mut partitions = Vec::new();
    let mbr = disk.peek(0, 512)?;
    if mbr.get(510..) != Some(&[0x55, 0xAA]) {
        return Ok(partitions);
    }
    for sector in SECTOR_SIZES {
        let mut add = |first: u64, end: u64| {
            partitions.push(first.saturating_mul(sector)..end.saturating_mul(sector));
        };
        for entry in mbr[446..510].chunks(16).filter(|entry| entry[4] != PROTECTIVE) {
            let (first, count) = (number(&entry[8..12]), number(&entry[12..16]));
            add(first, first + count);
        }

        let header = disk.peek(sector, 88)?;
        if header.len() == 88 && header.starts_with(b"EFI PART") {
            let table = number(&header[72..80]).saturating_mul(sector);
            // Tools write 128 entries of 128 bytes. The limits keep a damaged header harmless.
            let count = number(&header[80..84]).min(1024) as usize;
            let size = number(&header[84..88]).clamp(128, 4096) as usize;
            for entry in disk.peek(table, count * size)?.chunks_exact(size) {
                add(number(&entry[32..40]), number(&entry[40..48]).saturating_add(1));
            }
        }
    }
    Ok(partitions)
}

fn number(little_endian: &[u8]) -> u64 {
    little_endian.iter().rfold(0, |high, &byte| high << 8 | u64::from(byte))
}
