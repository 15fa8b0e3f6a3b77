//! RAID 6, in which the demo names the member that is wrong.

use crate::run::{Run, demo};
use crate::sets::*;

// The array in raid6-whole-disks.tar.xz.
const DATA: usize = 65_536;
const CHUNK_BYTES: usize = 16_384;

fn disks() -> [Vec<u8>; 6] {
    [0, 1, 2, 3, 4, 5].map(|slot| file("raid6-6x16k", &format!("disk{slot}.img")).to_vec())
}

/// Fails unless the run names these disks, and no other.
#[track_caller]
fn assert_names(run: &Run, expected: &[usize]) {
    let named: Vec<_> = (0..6).filter(|disk| run.text.contains(&format!("disk {disk}"))).collect();
    assert_eq!(named, expected, "{}", run.text);
}

#[test]
fn a_healthy_array_passes_in_any_order() {
    let mut disks = disks();
    disks.swap(0, 4);
    demo(&disks).passes_with(&["RAID 6, 6 members", "6 members of 98304 bytes", "disk 0: slot 4"]);
    demo_on("raid6", "dbca").passes_with(&["RAID 6, 4 members"]);
}

#[test]
fn one_changed_byte_names_its_disk_whether_it_was_data_p_or_q() {
    // Stripe 0 has each kind of member, and in the six stripes one disk holds each kind.
    let places = (0..6).map(|slot| (slot, 0)).chain((1..6).map(|stripe| (2, stripe)));
    for (slot, stripe) in places {
        let (mut disks, byte) = (disks(), DATA + stripe * CHUNK_BYTES + 1023);
        disks[slot][byte] ^= 0x40;
        // So that a disk's name is not its slot.
        disks.reverse();
        let (run, disk) = (demo(&disks), 5 - slot);
        run.fails_with(&[
            "sectors: 1 of 192\n",
            &format!("  1 where P and Q blame disk {disk}\n"),
            &format!("which is byte {byte} of disk {disk}\n"),
        ]);
        assert_names(&run, &[disk]);
    }
}

#[test]
fn every_layout_and_superblock_is_read() {
    for (set, start, chunk) in [
        ("left-asymmetric", 0, 4096),
        ("right-asymmetric", 0, 131_072),
        ("right-symmetric", 65_536, 16_384),
    ] {
        let mut disks = ["a", "b", "c", "d", "e"].map(|name| file(set, name).to_vec());
        demo(&disks).passes_with(&["RAID 6, 5 members"]);
        // In five stripes a disk holds each kind of member.
        (1..=5).for_each(|stripe| disks[3][start + stripe * chunk - 1] ^= 1);
        let run = demo(&disks);
        run.fails_with(&["sectors: 5 of", "  5 where P and Q blame disk 3\n"]);
        assert_names(&run, &[3]);
    }
}

#[test]
fn sectors_are_counted_for_each_suspect() {
    let mut disks = disks();
    disks[4][DATA + 4 * CHUNK_BYTES - 512..][..3 * 512].fill(0);
    disks[1][DATA + 6 * CHUNK_BYTES - 1] ^= 1;
    let run = demo(&disks);
    run.fails_with(&["4 of 192\n  1 where P and Q blame disk 1\n  3 where P and Q blame disk 4\n"]);
    assert_names(&run, &[1, 4]);
}

#[test]
fn two_bad_members_in_one_sector_name_neither() {
    let mut disks = disks();
    disks[1][DATA] ^= 1;
    disks[2][DATA + 511] ^= 1;
    let run = demo(&disks);
    run.fails_with(&["  1 where no single member explains"]);
    assert_names(&run, &[]);
}

#[test]
fn nobody_is_blamed_where_md_has_yet_to_resync() {
    let mut disks = disks();
    for disk in &mut disks {
        // From all ones to sector 32.
        add_to_word(disk, 208, 33);
        add_to_word(disk, 212, 1);
    }
    disks[3][DATA + CHUNK_BYTES - 1] ^= 1;
    disks[4][DATA + CHUNK_BYTES] ^= 1;
    let run = demo(&disks);
    run.fails_with(&["1 where md has yet to resync from byte 16384"]);
    assert_names(&run, &[3]);
}

#[test]
fn any_other_layout_is_refused() {
    for layout in [4, 5, 8, 18, 99] {
        let mut disks = disks();
        disks.iter_mut().for_each(|disk| add_to_word(disk, LAYOUT, layout - 2));
        demo(&disks).fails_with(&[&format!("layout {layout}")]);
    }
}

#[test]
fn a_missing_member_is_named() {
    demo(&disks()[1..]).fails_with(&["all 6 members, and none is given for slot 0"]);
}

#[test]
fn with_no_arguments_it_recovers_two_members_and_finds_a_spoiled_one() {
    demo(&[[0; 0]; 0]).passes_with(&["raid6: ", "recovered both", "blamed that member"]);
}
