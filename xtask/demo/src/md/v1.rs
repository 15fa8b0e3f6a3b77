//! Versions 1.0, 1.1 and 1.2: one little-endian format, in three places.

use anyhow::{Context, Result, ensure};

use super::superblock::{ArrayId, Level, MAGIC, MAX_LEN, Role, Superblock, verify_checksum};

// Where each field is, in bytes. Sizes and offsets in the fields are in 512-byte sectors.
const MAJOR_VERSION: usize = 4;
const FEATURES: usize = 8;
const UUID: usize = 16;
const NAME: usize = 32;
const CREATED: usize = 64;
const LEVEL: usize = 72;
const DATA_LEN: usize = 80;
const CHUNK: usize = 88;
const SLOTS: usize = 92;
const DATA_START: usize = 128;
const OWN_POSITION: usize = 144;
const REBUILT_TO: usize = 152;
const OWN_NUMBER: usize = 160;
const EVENTS: usize = 200;
const UNSYNCED_FROM: usize = 208;
const CHECKSUM: usize = 216;
const ROLE_COUNT: usize = 220;
const ROLES: usize = 256;

const FEATURE_REBUILDING: u32 = 1 << 1;
const FEATURE_RESHAPING: u32 = 1 << 2;
const FEATURE_BAD_BLOCKS: u32 = 1 << 3;
/// All that Linux 6.12 has. The others among them do not move the data area.
const KNOWN_FEATURES: u32 = (1 << 13) - 1;

/// The rest of a time is microseconds.
const SECONDS: u64 = (1 << 40) - 1;

/// Each version, and where it has the superblock on a member of this length.
pub fn positions(member_len: u64) -> [(&'static str, Option<u64>); 3] {
    let near_end = (member_len / 4096).checked_sub(2).map(|block| block * 4096);
    [("1.2", Some(4096)), ("1.1", Some(0)), ("1.0", near_end)]
}

/// `None` if `bytes`, which were found at `position`, do not start as a superblock does.
pub fn parse(
    bytes: &[u8; MAX_LEN],
    version: &'static str,
    position: u64,
) -> Option<Result<Superblock>> {
    bytes.starts_with(&MAGIC.to_le_bytes()).then(|| parse_fields(bytes, version, position))
}

fn parse_fields(bytes: &[u8; MAX_LEN], version: &'static str, position: u64) -> Result<Superblock> {
    let word = |at: usize| u32::from_le_bytes(bytes.as_chunks().0[at / 4]);
    let double = |at: usize| u64::from_le_bytes(bytes.as_chunks().0[at / 8]);
    let sectors = |at| double(at).saturating_mul(512);

    let roles = bytes[ROLES..].as_chunks().0.get(..word(ROLE_COUNT) as usize);
    let roles = roles.context("it is damaged (its list of devices is too long)")?;
    // An odd role at the end is summed as a word of its own.
    let mut summed = bytes[..ROLES + size_of_val(roles)].to_vec();
    summed.extend([0; 2]);
    verify_checksum(summed.as_chunks().0.iter().copied().map(u32::from_le_bytes), word(CHECKSUM))?;

    let (major, features) = (word(MAJOR_VERSION), word(FEATURES));
    ensure!(major == 1, "version {major} is unknown");
    let unknown = features & !KNOWN_FEATURES;
    ensure!(unknown == 0, "it has unknown features ({unknown:#x})");
    ensure!(
        sectors(OWN_POSITION) == position,
        "it belongs at byte {}, so the member does not start where this file does: \
         if it is a partition, name that",
        sectors(OWN_POSITION)
    );

    let name = bytes[NAME..CREATED].split(|&byte| byte == 0).next().unwrap_or_default();
    Ok(Superblock {
        version,
        array: ArrayId {
            uuid: [0, 4, 8, 12].map(|at| word(UUID + at).swap_bytes()),
            name: String::from_utf8_lossy(name).into_owned(),
        },
        created: double(CREATED) & SECONDS,
        level: Level(word(LEVEL).cast_signed()),
        slots: word(SLOTS).try_into().ok().context("it is damaged (too many members)")?,
        chunk: u64::from(word(CHUNK)) * 512,
        data_len: sectors(DATA_LEN),
        events: double(EVENTS),
        is_reshaping: features & FEATURE_RESHAPING != 0,
        unsynced_from: (double(UNSYNCED_FROM) != u64::MAX).then(|| sectors(UNSYNCED_FROM)),
        roles: roles.iter().copied().map(u16::from_le_bytes).map(role).collect(),
        number: word(OWN_NUMBER) as usize,
        data_start: sectors(DATA_START),
        rebuilt_to: (features & FEATURE_REBUILDING != 0).then(|| sectors(REBUILT_TO)),
        has_bad_blocks: features & FEATURE_BAD_BLOCKS != 0,
    })
}

fn role(code: u16) -> Role {
    match code {
        0xFFFF => Role::Spare,
        0xFFFE => Role::Faulty,
        0xFFFD => Role::Journal,
        slot => Role::Slot(slot),
    }
}
