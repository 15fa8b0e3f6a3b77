//! Whole disks whose last partitions are the members.

use crate::run::demo;
use crate::sets::*;

const START: usize = 1 << 20;

fn put(disk: &mut [u8], at: usize, number: usize) {
    disk[at..][..4].copy_from_slice(&u32::try_from(number).unwrap().to_le_bytes());
}

/// Writes an MBR with one partition of this type, from sector `first` up to sector `end`.
fn write_mbr(disk: &mut [u8], kind: u8, first: usize, end: usize) {
    disk[446..510].fill(0);
    disk[446 + 4] = kind;
    put(disk, 446 + 8, first);
    put(disk, 446 + 12, end - first);
    disk[510..512].copy_from_slice(&[0x55, 0xAA]);
}

/// Writes a GPT whose second partition is from `START` to the end.
fn write_gpt(disk: &mut [u8], sector: usize) {
    let end = disk.len() / sector;
    write_mbr(disk, 0xEE, 1, end);
    disk[sector..][..8].copy_from_slice(b"EFI PART");
    for (at, number) in [(72, 2), (80, 128), (84, 128)] {
        put(disk, sector + at, number);
    }
    put(disk, 2 * sector + 128 + 32, START / sector);
    put(disk, 2 * sector + 128 + 40, end - 1);
}

/// Four disks, each with a member of a 0.90 array at `START`. The bytes before the members cancel
/// out, so a check from the disks' start would pass, and miss the damage at the end of the data.
fn damaged_disks(write_table: impl Fn(&mut [u8])) -> [Vec<u8>; 4] {
    let data_len = examined("0.90", "Used Dev Size").parse::<usize>().unwrap() * 1024;
    let [a, b, c] = members("0.90");
    // A fourth member of zeros, which is device 3 in slot 3.
    let mut d = a.clone();
    d[..data_len].fill(0);
    d[data_len - 1] = 1;
    add_to_word_0_90(&mut d, 992, 3);
    [a, b, c, d].map(|mut member| {
        for (word, amount) in [(10, 1), (128 + 3 * 32 + 3, 3), (128 + 3 * 32 + 4, 6)] {
            add_to_word_0_90(&mut member, word, amount);
        }
        let position = position_0_90(&member);
        let mut disk =
            [&vec![0; START], &member[..data_len], &member[position..][..65_536]].concat();
        write_table(&mut disk);
        disk
    })
}

#[test]
fn a_partitions_0_90_superblock_is_not_taken_for_the_disks() {
    let refusal = ["inside the partition at byte 1048576"];
    for sector in [512, 4096] {
        let mbr = |disk: &mut [u8]| write_mbr(disk, 0xFD, START / sector, disk.len() / sector);
        demo(&damaged_disks(mbr)).fails_with(&refusal);
        demo(&damaged_disks(|disk| write_gpt(disk, sector))).fails_with(&refusal);
    }
    let partitions = damaged_disks(|_| {}).map(|disk| disk[START..].to_vec());
    demo(&partitions).fails_with(&["sectors: 1 of"]);
}

#[test]
fn with_no_table_to_go_by_it_says_what_it_did_not_check() {
    demo(&damaged_disks(|_| {}))
        .passes_with(&["but 1048576 bytes or more before each superblock were not checked"]);
    assert!(!demo_on("0.90", "abc").passes_with(&[]).contains("not checked"));
}

#[test]
fn a_table_inside_the_array_does_not_mislead() {
    // Member a starts with the array's first sector, and c with its parity. The second partition
    // ends where a does.
    let [a, ..] = members("0.90");
    for (kind, first, end) in [(0xEE, 1, 5888), (0x83, 2048, a.len() / 512)] {
        let [mut a, b, mut c] = members("0.90");
        write_mbr(&mut a, kind, first, end);
        (0..512).for_each(|at| c[at] = a[at] ^ b[at]);
        demo(&[a, b, c]).passes_with(&[]);
    }
}

#[test]
fn a_partitions_1_0_superblock_is_not_taken_for_the_disks() {
    demo_with_b("1.0", |b| drop(b.splice(..0, vec![0; START])))
        .fails_with(&["the member does not start where this file does"]);
}
