//! The demo takes the superblocks that md takes, and the order of its arguments does not matter.

use crate::run::demo;
use crate::sets::*;

/// A healthy RAID 5 with superblock 1.2, in members a, b and c.
const SET: &str = "spare-1.2";

#[test]
fn members_at_one_event_that_disagree_are_refused_in_any_order() {
    // The last makes b call device 0 a spare.
    for (field, amount, says) in [
        (SIZE, -32, "a size of"),
        (CHUNK, 32, "chunks of 32768 bytes"),
        (LEVEL, -1, "RAID 4"),
        (LAYOUT, 1, "layout 3"),
        (SLOTS, 1, "4 members"),
        (FEATURES, 4, "a reshape"),
        (256, 0xFFFF, "which devices are members"),
    ] {
        let mut members = members(SET);
        add_to_word(&mut members[1], field, amount);
        for _ in 0..3 {
            members.rotate_left(1);
            let run = demo(&members);
            let error = run.fails_with(&["are both at event"]);
            assert!(error.contains(says), "{error}");
        }
    }
    demo_with_b("0.90", |b| add_to_word_0_90(b, 8, -64)).fails_with(&["a size of"]);
}

#[test]
fn a_member_one_event_behind_may_have_another_size_but_not_another_layout() {
    let behind = |field, amount| {
        demo_with_b(SET, |b| {
            add_to_word(b, EVENTS, -1);
            add_to_word(b, field, amount);
        })
    };
    behind(SIZE, -32).passes_with(&[]);
    behind(LAYOUT, 1).fails_with(&["disk 1 is stale"]);
}

#[test]
fn a_spare_never_overrules_the_members() {
    let mut spare = file(SET, "d").to_vec();
    add_to_word(&mut spare, EVENTS, 100);
    demo(&[file(SET, "a"), file(SET, "b"), file(SET, "c"), &spare]).passes_with(&[]);
}

#[test]
fn what_md_refuses_is_refused() {
    let room = examined(SET, "Avail Dev Size").parse::<i32>().unwrap();
    let start = examined(SET, "Data Offset").parse::<i32>().unwrap();
    for (field, amount, says) in [
        (12, 1, "padding"),
        (228, 1, "padding"),
        (252, 1, "padding"),
        (FEATURES, 1 << 12, "do not go together"),
        (FEATURES, 1 << 10 | 1 << 11, "do not go together"),
        (FEATURES, 1 << 10 | 1, "do not go together"),
        (FEATURES, 1 << 9 | 1, "do not go together"),
        (128, 8 - start, "the data overlaps it"),
        (136, 9 - room, "only 4608 bytes for data"),
        (136, 1, "truncated"),
        (184, 1 << 16, "its list of bad blocks"),
        (LAYOUT, 4, "no layout 6 for RAID 5"),
        (CHUNK, 16, "no chunks of 24576 bytes"),
        (CHUNK, -28, "no chunks of 2048 bytes"),
        (CHUNK, -32, "no chunks of 0 bytes"),
    ] {
        demo_with_all(SET, |member| add_to_word(member, field, amount)).fails_with(&[says]);
    }
    demo_with_all("0.90", |member| add_to_word_0_90(member, 10, 25)).fails_with(&["counts 28"]);
    demo_with_all("0.90", |member| drop(member.drain(..65_536))).fails_with(&["start is cut off"]);
}

#[test]
fn what_md_takes_is_taken() {
    // The logical block size of newer kernels, where older ones have padding.
    demo_with_all(SET, |member| add_to_word(member, 224, 4096)).passes_with(&[]);
    // A checksum folded to 16 bits, as Linux writes it on Alpha.
    demo_with_all("0.90", |member| {
        let checksum = position_0_90(member) + 4 * 38;
        let checksum = member[checksum..].first_chunk_mut().unwrap();
        *checksum = (u32::from_le_bytes(*checksum) % 0xFFFF).to_le_bytes();
    })
    .passes_with(&[]);
}
