//! Version 0.90: 1024 words near the member's end, in the byte order of the machine that wrote them.

use anyhow::{Result, ensure};

use super::superblock::{
    ArrayId, Level, MAGIC, MAX_LEN, Role, Shape, Superblock, WRONG_CHECKSUM, checksum,
};

// Where each field is, in words.
const MAJOR_VERSION: usize = 1;
const MINOR_VERSION: usize = 2;
const UUID: [usize; 4] = [5, 13, 14, 15];
const CREATED: usize = 6;
const LEVEL: usize = 7;
const DATA_KIB: usize = 8;
const SLOTS: usize = 10;
const STATE: usize = 33;
const CHECKSUM: usize = 38;
const EVENTS: usize = 39;
const CHECKPOINT_EVENTS: usize = 41;
const CHECKPOINT_SECTOR: usize = 43;
const LAYOUT: usize = 64;
const CHUNK: usize = 65;
const DEVICE_TABLE: usize = 128;
const OWN_NUMBER: usize = 992;

const STATE_CLEAN: u32 = 1 << 0;
const STATE_HAS_BITMAP: u32 = 1 << 8;

const MAX_DEVICES: u32 = 27;

// Each entry of the device table.
const DEVICE_WORDS: usize = 32;
const DEVICE_SLOT: usize = 3;
const DEVICE_STATE: usize = 4;
const DEVICE_FAULTY: u32 = 1 << 0;
const DEVICE_IN_SYNC: u32 = 1 << 2;

/// The minor version is 91 during a reshape, so that old kernels keep away.
const RESHAPING: u32 = 91;

/// The superblock starts the member's last whole, aligned block of this size.
pub const BLOCK: u64 = 64 * 1024;

/// Where the superblock is on a member of this length.
pub fn position(member_len: u64) -> Option<u64> {
    Some((member_len / BLOCK).checked_sub(1)? * BLOCK)
}

/// `None` if `bytes`, which were found at `position`, do not start as a superblock does.
pub fn parse(bytes: &[u8; MAX_LEN], position: u64) -> Option<Result<Superblock>> {
    let is_big_endian = bytes.starts_with(&MAGIC.to_be_bytes());
    let decode = if is_big_endian { u32::from_be_bytes } else { u32::from_le_bytes };
    let words: Vec<_> = bytes.as_chunks().0.iter().copied().map(decode).collect();
    (words[0] == MAGIC).then(|| parse_words(&words, is_big_endian, position))
}

fn parse_words(words: &[u32], is_big_endian: bool, position: u64) -> Result<Superblock> {
    let stored = words[CHECKSUM];
    ensure!(fold(checksum(words.iter().copied(), stored)) == fold(stored), WRONG_CHECKSUM);
    let (major, minor) = (words[MAJOR_VERSION], words[MINOR_VERSION]);
    ensure!(major == 0 && matches!(minor, 90 | RESHAPING), "version {major}.{minor} is unknown");
    let (slots, data_len) = (words[SLOTS], u64::from(words[DATA_KIB]) * 1024);
    ensure!((1..=MAX_DEVICES).contains(&slots), "it is damaged (it counts {slots} members)");
    ensure!(
        data_len <= position,
        "its {data_len} bytes of data do not fit before it, so the member's start is cut off"
    );

    let double = |at: usize| {
        let (first, second) = (u64::from(words[at]), u64::from(words[at + 1]));
        if is_big_endian { first << 32 | second } else { second << 32 | first }
    };
    // A checkpoint counts only if nothing has happened since.
    let is_checkpoint_current = double(CHECKPOINT_EVENTS) == double(EVENTS);
    let checkpoint = if is_checkpoint_current { words[CHECKPOINT_SECTOR] } else { 0 };
    Ok(Superblock {
        array: ArrayId { uuid: UUID.map(|at| words[at]), name: String::new() },
        created: words[CREATED].into(),
        shape: Shape {
            version: "0.90",
            level: Level(words[LEVEL].cast_signed()),
            layout: words[LAYOUT],
            slots: slots as u16,
            chunk: words[CHUNK].into(),
            data_len,
            is_reshaping: minor == RESHAPING,
        },
        events: double(EVENTS),
        unsynced_from: (words[STATE] & STATE_CLEAN == 0).then_some(u64::from(checkpoint) * 512),
        has_journal: false,
        roles: words[DEVICE_TABLE..OWN_NUMBER].chunks(DEVICE_WORDS).map(role).collect(),
        number: words[OWN_NUMBER] as usize,
        position,
        data_start: 0,
        bitmap_position: (words[STATE] & STATE_HAS_BITMAP != 0)
            .then_some(position + MAX_LEN as u64),
        // This format calls a device a spare until its rebuild has finished.
        rebuilt_to: None,
        has_bad_blocks: false,
    })
}

/// md compares checksums in 16 bits, because old kernels stored different forms on different CPUs.
fn fold(sum: u32) -> u32 {
    let once = (sum >> 16) + (sum & 0xFFFF);
    (once >> 16) + (once & 0xFFFF)
}

fn role(device: &[u32]) -> Role {
    match (device[DEVICE_STATE], u16::try_from(device[DEVICE_SLOT])) {
        (state, _) if state & DEVICE_FAULTY != 0 => Role::Faulty,
        (state, Ok(slot)) if state & DEVICE_IN_SYNC != 0 => Role::Slot(slot),
        _ => Role::Spare,
    }
}
