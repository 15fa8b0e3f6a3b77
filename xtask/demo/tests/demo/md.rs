//! Whole members that mdadm and Linux wrote.

use crate::run::{demo, demo_in, write};
use crate::sets::*;

#[test]
fn a_default_array_is_read_in_any_order() {
    let disks = [2, 0, 3, 1].map(|n| file("raid5-whole-disks", &format!("disk{n}.img")));
    demo(&disks).passes_with(&[
        "RAID 5, 4 members, 16 KiB chunks, superblock 1.2",
        "disk 0: slot 2, data from byte 1048576",
        "4 members of 2097152 bytes",
    ]);
}

#[test]
fn every_format_is_read_as_mdadm_reads_it() {
    for (set, version) in [("0.90", "0.90"), ("1.0", "1.0"), ("1.1", "1.1"), ("spare-1.2", "1.2")] {
        let unit = if version == "0.90" { 1024 } else { 512 };
        let len = examined(set, "Used Dev Size").parse::<u64>().unwrap() * unit;
        for (order, first_slot) in [("abc", 0), ("cab", 2)] {
            demo_on(set, order).passes_with(&[
                &format!("{}: RAID 5, 3 members", examined(set, "UUID")),
                &format!("superblock {version}\n  disk 0: slot {first_slot},"),
                &format!("3 members of {len} bytes"),
            ]);
        }
    }
}

#[test]
fn each_member_has_its_own_data_offset() {
    demo_on("offsets", "abc").passes_with(&[
        "\"test:demo\"",
        "RAID 4",
        "disk 0: slot 0, data from byte 524288",
        "disk 2: slot 2, data from byte 786432",
    ]);
    demo_with_b("offsets", |b| b[655_360 + 1000..][..100].iter_mut().for_each(|byte| *byte ^= 1))
        .fails_with(&[
            "sectors: 2 of ",
            "at byte 1000 of the data, which is byte 525288 of disk 0\n",
        ]);
}

#[test]
fn a_big_endian_machines_superblock_is_read() {
    let swapped = ["a", "b", "c"].map(|name| {
        let mut member = file("0.90", name).to_vec();
        let position = position_0_90(&member);
        let words = member[position..][..4096].as_chunks_mut::<4>().0;
        words.iter_mut().for_each(|word| word.reverse());
        // The halves of the two 64-bit event counts.
        words.swap(39, 40);
        words.swap(41, 42);
        member
    });
    demo(&swapped).passes_with(&[examined("0.90", "UUID")]);
}

#[test]
fn an_array_inside_the_array_does_not_mislead() {
    demo_on("nested", "abc").passes_with(&["\"test:demo\"", "superblock 1.0"]);
}

#[test]
fn raw_ignores_superblocks() {
    let a = file("1.1", "a");
    demo(&[a, a]).fails_with(&["disk 0 and disk 1 both fill slot 0"]);
    let (folder, _) = write(&[a, a]);
    demo_in(folder.path(), &["--raw", "disk 0", "disk 1"]).passes_with(&["--raw ignores md"]);
}

#[test]
fn a_missing_member_is_named() {
    for set in ["0.90", "1.0", "1.1"] {
        demo_on(set, "ca").fails_with(&["all 3 members, and none is given for slot 1\n"]);
        demo_on(set, "b").fails_with(&["none is given for slots 0, 2\n"]);
    }
}

#[test]
fn a_spare_is_left_out() {
    for set in FORMATS.map(|format| format!("spare-{format}")) {
        demo_on(&set, "dabc").passes_with(&["disk 0: left out, as it is a spare", "3 members of"]);
        demo_on(&set, "adc").fails_with(&["none is given for slot 1; disk 1 is a spare"]);
    }
}

#[test]
fn a_stale_member_is_left_out() {
    for set in FORMATS.map(|format| format!("replaced-{format}")) {
        demo_on(&set, "abcd").passes_with(&["disk 1: left out, as it is stale", "disk 3: slot 1"]);
        demo_on(&set, "abc").fails_with(&["none is given for slot 1; disk 1 is stale"]);
    }
}

#[test]
fn one_event_behind_is_not_stale() {
    demo_with_b("spare-1.2", |b| add_to_word(b, EVENTS, -1)).passes_with(&[]);
    demo_with_b("spare-1.2", |b| add_to_word(b, EVENTS, -2)).fails_with(&["disk 1 is stale"]);
}

#[test]
fn an_unfinished_rebuild_is_named() {
    demo_on("rebuilding-1.2", "adc")
        .fails_with(&["disk 1 is only partly rebuilt for slot 1: 131072"]);
    demo_on("rebuilding-0.90", "adc").fails_with(&["the array is degraded; disk 1 is a spare"]);
}

#[test]
fn a_reshape_is_named() {
    for format in FORMATS {
        demo_on(&format!("reshaping-{format}"), "abcd").fails_with(&["a reshape is under way"]);
    }
}

#[test]
fn members_of_different_arrays_are_named() {
    let uuids = [examined("1.1", "UUID"), examined("0.90", "UUID")];
    demo(&[file("1.1", "a"), file("0.90", "b"), file("1.1", "c")]).fails_with(&[
        "different arrays: disk 0 of",
        uuids[0],
        &format!("disk 1 of {}", uuids[1]),
    ]);
}

#[test]
fn a_level_with_no_parity_is_named() {
    demo_with_all("spare-1.2", |member| add_to_word(member, LEVEL, 5))
        .fails_with(&["the array is RAID 10, and only RAID 4, 5 and 6"]);
}

#[test]
fn firmware_raid_is_named() {
    for (name, format) in [("ddf", "a DDF"), ("imsm", "an IMSM")] {
        demo(&[file("containers", name); 2]).fails_with(&[&format!("part of {format} container")]);
    }
}

#[test]
fn a_damaged_superblock_is_named() {
    let flip = |at: usize| move |b: &mut Vec<u8>| b[at] ^= 0x10;
    // The UUID, the data's offset, the number of roles and a role.
    for field in [16, 129, 222, 256] {
        demo_with_b("spare-1.2", flip(SUPERBLOCK + field))
            .fails_with(&["superblock at byte 4096 of disk 1: it is damaged"]);
    }
    demo_with_b("spare-1.2", flip(SUPERBLOCK)).fails_with(&["disk 1 has no md superblock"]);
    demo_with_b("0.90", flip(file("0.90", "b").len() - 65_536 + 4095)).fails_with(&["is damaged"]);
    demo_with_b("spare-1.2", |b| add_to_word(b, FEATURES, 1 << 20))
        .fails_with(&["unknown features"]);
}

#[test]
fn a_truncated_member_is_named() {
    for set in ["0.90", "1.0", "1.1", "spare-1.2"] {
        for len in [0, 100, 4200, 1_200_000, 1_560_000] {
            demo_with_b(set, |b| b.truncate(len)).fails_with(&["truncated"]);
        }
    }
}

#[test]
fn copies_that_have_lost_their_superblocks_are_said_to_be_plain_files() {
    for set in ["0.90", "1.0"] {
        demo_with_all(set, |member| member.truncate(100_000))
            .passes_with(&["found no md superblock", "3 members of 100000 bytes"]);
    }
}
