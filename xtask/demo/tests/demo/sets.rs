//! The whole members in tests/data, whose README describes each set, and ways to change them.

use std::collections::HashMap;
use std::io::Read;
use std::path::PathBuf;
use std::sync::LazyLock;

use crate::run::{Run, demo};

/// The two formats that differ in more than their place.
pub const FORMATS: [&str; 2] = ["0.90", "1.2"];

// Where some fields of a version 1 superblock are, in bytes.
pub const FEATURES: usize = 8;
pub const LEVEL: usize = 72;
pub const LAYOUT: usize = 76;
pub const SIZE: usize = 80;
pub const CHUNK: usize = 88;
pub const SLOTS: usize = 92;
pub const EVENTS: usize = 200;

/// Where a 1.2 superblock is.
pub const SUPERBLOCK: usize = 4096;

pub fn file(set: &str, name: &str) -> &'static [u8] {
    static FILES: LazyLock<HashMap<PathBuf, Vec<u8>>> = LazyLock::new(|| {
        let mut files = HashMap::new();
        for packed in [
            &include_bytes!("../../../../tests/data/raid5-whole-disks.tar.xz")[..],
            include_bytes!("../../../../tests/data/raid6-whole-disks.tar.xz"),
            include_bytes!("../../../../tests/data/raid6-layouts.tar.xz"),
            include_bytes!("../../../../tests/data/whole-members.tar.xz"),
        ] {
            let mut archive = tar::Archive::new(lzma_rust2::XzReader::new(packed, false));
            for entry in archive.entries().unwrap() {
                let (mut entry, mut bytes) = (entry.unwrap(), Vec::new());
                entry.read_to_end(&mut bytes).unwrap();
                files.insert(entry.path().unwrap().into_owned(), bytes);
            }
        }
        files
    });
    &FILES[&PathBuf::from(set).join(name)]
}

/// Runs the demo on one member for each letter.
pub fn demo_on(set: &str, letters: &str) -> Run {
    demo(&letters.chars().map(|letter| file(set, &letter.to_string())).collect::<Vec<_>>())
}

/// Runs it on members a, b and c, with b changed.
pub fn demo_with_b(set: &str, change: impl FnOnce(&mut Vec<u8>)) -> Run {
    let mut b = file(set, "b").to_vec();
    change(&mut b);
    demo(&[file(set, "a"), &b, file(set, "c")])
}

/// The first value that `mdadm --examine` gave for a field whose name ends like this.
pub fn examined(set: &str, field: &str) -> &'static str {
    let text = str::from_utf8(file(set, "examine.txt")).unwrap();
    let (_, rest) = text.split_once(&format!("{field} : ")).unwrap();
    rest.split_whitespace().next().unwrap()
}

/// Runs it on members a, b and c, each changed alike.
pub fn demo_with_all(set: &str, change: impl Fn(&mut Vec<u8>)) -> Run {
    let mut members = members(set);
    members.iter_mut().for_each(change);
    demo(&members)
}

pub fn members(set: &str) -> [Vec<u8>; 3] {
    ["a", "b", "c"].map(|name| file(set, name).to_vec())
}

/// Where a 0.90 superblock is.
pub fn position_0_90(member: &[u8]) -> usize {
    member.len() / 65_536 * 65_536 - 65_536
}

/// Adds to a word of a 1.2 superblock, and mends its checksum.
pub fn add_to_word(member: &mut [u8], field: usize, amount: i32) {
    let superblock = &mut member[SUPERBLOCK..];
    let role_count = u32::from_le_bytes(*superblock[220..].first_chunk().unwrap());
    add_and_sum(&mut superblock[..256 + 2 * role_count as usize], field, amount, 216);
}

/// Adds to a word of a 0.90 superblock, given by its index, and mends its checksum.
pub fn add_to_word_0_90(member: &mut [u8], word: usize, amount: i32) {
    let position = position_0_90(member);
    add_and_sum(&mut member[position..][..4096], 4 * word, amount, 4 * 38);
}

fn add_and_sum(superblock: &mut [u8], field: usize, amount: i32, checksum: usize) {
    let words = superblock.as_chunks_mut::<4>().0;
    words[field / 4] =
        u32::from_le_bytes(words[field / 4]).wrapping_add_signed(amount).to_le_bytes();
    words[checksum / 4] = [0; 4];
    let sum: u64 = words.iter().map(|&word| u64::from(u32::from_le_bytes(word))).sum();
    words[checksum / 4] = ((sum + (sum >> 32)) as u32).to_le_bytes();
}
