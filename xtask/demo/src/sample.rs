//! What the demo shows when it is given no members. The paths start at the project's root.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use raid_xor::raid6;

use crate::raid6::Layout;
use crate::say;

const LEFT_SYMMETRIC: u32 = 2;
const RAID6_CHUNK: usize = 16 * 1024;

/// The data areas of a RAID 5 that Linux md wrote.
pub fn raid5_paths() -> Vec<PathBuf> {
    paths("raid5-4x64k", 4)
}

/// Loses two members of a RAID 6 that Linux md wrote, and then spoils one. It changes no file.
pub fn show_raid6() -> Result<()> {
    let paths = paths("raid6-6x16k", 6);
    let read = |path: &PathBuf| fs::read(path).with_context(|| format!("cannot read {path:?}"));
    let original = paths.iter().map(read).collect::<Result<Vec<_>>>()?;
    let layout = Layout::new(LEFT_SYMMETRIC, original.len(), RAID6_CHUNK as u64)?;
    let name = |slot: usize| paths[slot].display();

    let (mut members, lost) = (original.clone(), [1, 4]);
    lost.iter().for_each(|&slot| members[slot].fill(0));
    recover(layout, &mut members, lost)?;
    ensure!(members == original, "RAID 6 recovered other bytes than md wrote");
    say(format!("erased {} and {} in memory", name(lost[0]), name(lost[1])))?;
    say("recovered both from the other four: every byte is as md wrote it")?;

    let (slot, byte) = (3, 50_000);
    members[slot][byte] ^= 1;
    say(format!("flipped a bit at byte {byte} of {} in memory", name(slot)))?;
    let (members, mut found) = (members.iter().map(Vec::as_slice).collect::<Vec<_>>(), Vec::new());
    layout.find_bad_sectors(0, &members, |byte, suspect| found.push((byte, suspect)))?;
    ensure!(found == [(byte as u64, Some(slot))], "the scrub found {found:?}");
    say("a scrub found that byte, and blamed that member")
}

fn recover(layout: Layout, members: &mut [Vec<u8>], lost_slots: [usize; 2]) -> Result<()> {
    let count = members.len();
    for at in (0..members[0].len()).step_by(RAID6_CHUNK) {
        let first_slot = layout.first_slot(at as u64);
        let mut stripe: Vec<_> =
            members.iter_mut().map(|it| &mut it[at..][..RAID6_CHUNK]).collect();
        stripe.rotate_left(first_slot);
        raid6::recover(stripe, &lost_slots.map(|slot| (slot + count - first_slot) % count))?;
    }
    Ok(())
}

fn paths(set: &str, count: usize) -> Vec<PathBuf> {
    (0..count).map(|slot| format!("tests/data/{set}/member{slot}.bin").into()).collect()
}
