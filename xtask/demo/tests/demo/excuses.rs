//! md's own reasons for a mismatch.

use crate::run::{Run, demo};
use crate::sets::*;

/// Where the bitmap of the set `offsets` is, and member b's data.
const BITMAP: usize = 8192;
const B_DATA: usize = 655_360;

/// What one state of the lockless bitmap covers.
const REGION: usize = 65_536;

/// Makes the bitmap of `offsets` a lockless one with these flags and first states, and spoils a byte
/// in each of the regions `spoiled`. Later regions are clean.
fn demo_with_lockless_bitmap(flags: u8, states: &[u8], spoiled: &[usize]) -> Run {
    let mut members = members("offsets");
    for member in &mut members {
        let bitmap = &mut member[BITMAP..];
        (bitmap[4], bitmap[48]) = (6, flags);
        bitmap[52..56].copy_from_slice(&(REGION as u32 / 512).to_le_bytes());
        bitmap[1024..2048].fill(1);
        bitmap[1024..][..states.len()].copy_from_slice(states);
    }
    spoiled.iter().for_each(|region| members[1][B_DATA + region * REGION + 7] ^= 1);
    demo(&members)
}

#[test]
fn an_unfinished_resync_is_named() {
    for format in FORMATS {
        demo_on(&format!("unsynced-{format}"), "abc").fails_with(&["yet to resync from byte 0:"]);
    }
}

#[test]
fn a_lockless_bitmap_excuses_the_regions_that_have_no_parity() {
    demo_with_lockless_bitmap(0, &[0, 1, 2, 3, 4, 5, 6, 7], &[0, 1, 2, 3, 4, 5, 6, 7]).fails_with(
        &[
            "  2 where XOR cannot tell",
            "  3 where md's lockless bitmap says that this was never written",
            "  3 where md's lockless bitmap says that md has yet to resync",
        ],
    );
    let run = demo_with_lockless_bitmap(0, &[1, 0], &[1]);
    assert!(run.fails_with(&[]).contains("never written"));
}

#[test]
fn an_excuse_does_not_hide_damage_elsewhere() {
    let run = demo_with_lockless_bitmap(0, &[0, 1], &[0, 1]);
    let error = run.fails_with(&["never written"]);
    assert!(error.contains("at byte 65543 of the data") && !error.contains("bitmap"), "{error}");
}

#[test]
fn a_new_lockless_bitmap_has_no_states_yet() {
    let (first_use, assumed_clean) = (1 << 3, 1 << 4);
    demo_with_lockless_bitmap(first_use, &[1], &[0]).fails_with(&["never written"]);
    demo_with_lockless_bitmap(first_use | assumed_clean, &[0], &[0]).fails_with(&["1 where XOR"]);
}

#[test]
fn a_write_journal_is_named() {
    demo_on("journal", "abcdef").passes_with(&["disk 5: left out, as it is the write journal"]);
    let mut members = ["a", "b", "c", "d", "e"].map(|name| file("journal", name).to_vec());
    members[1][65_536] ^= 1;
    demo(&members).fails_with(&["; the array has a write journal"]);
}

#[test]
fn bad_blocks_are_named_whether_or_not_parity_is_right() {
    let with_bad_blocks = |flip: u8| {
        demo_with_b("offsets", |b| {
            add_to_word(b, FEATURES, 8);
            b[B_DATA] ^= flip;
        })
    };
    with_bad_blocks(1).fails_with(&["; md lists bad blocks on disk 1"]);
    with_bad_blocks(0).passes_with(&["but md lists bad blocks on disk 1"]);
}
