//! Versions 1.0, 1.1 and 1.2: one little-endian format, in three places.

use std::ops::Range;

use anyhow::{Context, Result, ensure};

use super::superblock::{
    ArrayId, Level, MAGIC, MAX_LEN, Role, Shape, Superblock, WRONG_CHECKSUM, checksum,
};

// Where each field is, in bytes. Sizes and offsets in the fields are in 512-byte sectors.
const MAJOR_VERSION: usize = 4;
const FEATURES: usize = 8;
const UUID: usize = 16;
const NAME: usize = 32;
const CREATED: usize = 64;
const LEVEL: usize = 72;
const LAYOUT: usize = 76;
const DATA_LEN: usize = 80;
const CHUNK: usize = 88;
const SLOTS: usize = 92;
const BITMAP_OFFSET: usize = 96;
const DATA_START: usize = 128;
const ROOM_FOR_DATA: usize = 136;
const OWN_POSITION: usize = 144;
const REBUILT_TO: usize = 152;
const OWN_NUMBER: usize = 160;
const BAD_BLOCKS_SHIFT: usize = 185;
const BAD_BLOCKS_LEN: usize = 186;
const BAD_BLOCKS_OFFSET: usize = 188;
const EVENTS: usize = 200;
const UNSYNCED_FROM: usize = 208;
const CHECKSUM: usize = 216;
const ROLE_COUNT: usize = 220;
const ROLES: usize = 256;
/// A newer md may put a field in these, so md refuses a superblock that has anything there.
const PADDING: [Range<usize>; 2] = [12..16, 228..256];

const FEATURE_BITMAP: u32 = 1 << 0;
const FEATURE_REBUILDING: u32 = 1 << 1;
const FEATURE_RESHAPING: u32 = 1 << 2;
const FEATURE_BAD_BLOCKS: u32 = 1 << 3;
const FEATURE_JOURNAL: u32 = 1 << 9;
const FEATURE_PARITY_LOG: u32 = 1 << 10;
const FEATURE_PARITY_LOGS: u32 = 1 << 11;
const FEATURE_RAID0_LAYOUT: u32 = 1 << 12;
/// The ways to recover from a crash, of which an array may have one.
const CRASH_FEATURES: u32 =
    FEATURE_BITMAP | FEATURE_JOURNAL | FEATURE_PARITY_LOG | FEATURE_PARITY_LOGS;
/// All that Linux 7.3 has. The others among them do not move the data area.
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
    member_len: u64,
) -> Option<Result<Superblock>> {
    let fields = Fields(bytes);
    (fields.word(0) == MAGIC).then(|| {
        fields.require_sound()?;
        fields.require_in_place(version, position, member_len)?;
        fields.to_superblock(version)
    })
}

#[derive(Clone, Copy)]
struct Fields<'a>(&'a [u8; MAX_LEN]);

impl<'a> Fields<'a> {
    /// Refuses what md refuses wherever it finds it.
    fn require_sound(self) -> Result<()> {
        // An odd role at the end is summed as a word of its own.
        let mut summed = self.0[..self.len()?].to_vec();
        summed.extend([0; 2]);
        let words = summed.as_chunks().0.iter().copied().map(u32::from_le_bytes);
        ensure!(checksum(words, self.word(CHECKSUM)) == self.word(CHECKSUM), WRONG_CHECKSUM);

        let (major, features) = (self.word(MAJOR_VERSION), self.word(FEATURES));
        ensure!(major == 1, "version {major} is unknown");
        let unknown = features & !KNOWN_FEATURES;
        ensure!(unknown == 0, "it has unknown features ({unknown:#x})");
        ensure!(
            PADDING.into_iter().flatten().all(|at| self.0[at] == 0),
            "its padding is not zero, so it may have unknown features"
        );
        ensure!(
            (features & CRASH_FEATURES).count_ones() <= 1
                && (!self.has(FEATURE_RAID0_LAYOUT) || self.word(LEVEL) == 0),
            "it has features that do not go together ({features:#x})"
        );

        // md keeps the list in one page.
        let fits = u16::from_le_bytes([self.0[BAD_BLOCKS_LEN], self.0[BAD_BLOCKS_LEN + 1]]) <= 8;
        let has_place = self.word(BAD_BLOCKS_OFFSET) != 0;
        let is_list_sound = if self.has(FEATURE_BAD_BLOCKS) {
            has_place && fits && self.0[BAD_BLOCKS_SHIFT] < 64
        } else {
            !has_place || fits
        };
        ensure!(is_list_sound, "it is damaged (its list of bad blocks cannot be read)");
        Ok(())
    }

    /// Refuses a superblock that does not describe the member on which it was found.
    fn require_in_place(self, version: &str, position: u64, member_len: u64) -> Result<()> {
        ensure!(
            self.sectors(OWN_POSITION) == position,
            "it belongs at byte {}, so the member does not start where this file does: \
             if it is a partition, name that",
            self.sectors(OWN_POSITION)
        );
        let (start, room) = (self.sectors(DATA_START), self.sectors(ROOM_FOR_DATA));
        ensure!(room >= 10 * 512, "it is damaged (it leaves only {room} bytes for data)");
        let is_apart = if version == "1.0" {
            room <= position && start.saturating_add(self.sectors(DATA_LEN)) <= position
        } else {
            start >= position + self.len()? as u64
        };
        ensure!(is_apart, "it is damaged (the data overlaps it)");
        let end = start.saturating_add(room);
        ensure!(
            version == "1.0" || end <= member_len,
            "the member is truncated: it had {end} bytes, and has {member_len}"
        );
        Ok(())
    }

    fn to_superblock(self, version: &'static str) -> Result<Superblock> {
        let name = self.0[NAME..CREATED].split(|&byte| byte == 0).next().unwrap_or_default();
        let position = self.sectors(OWN_POSITION);
        let bitmap_offset = i64::from(self.word(BITMAP_OFFSET).cast_signed()) * 512;
        Ok(Superblock {
            array: ArrayId {
                uuid: [0, 4, 8, 12].map(|at| self.word(UUID + at).swap_bytes()),
                name: String::from_utf8_lossy(name).into_owned(),
            },
            created: self.double(CREATED) & SECONDS,
            shape: Shape {
                version,
                level: Level(self.word(LEVEL).cast_signed()),
                layout: self.word(LAYOUT),
                slots: self
                    .word(SLOTS)
                    .try_into()
                    .ok()
                    .context("it is damaged (too many members)")?,
                chunk: u64::from(self.word(CHUNK)) * 512,
                data_len: self.sectors(DATA_LEN),
                is_reshaping: self.has(FEATURE_RESHAPING),
            },
            events: self.double(EVENTS),
            unsynced_from: (self.double(UNSYNCED_FROM) != u64::MAX)
                .then(|| self.sectors(UNSYNCED_FROM)),
            has_journal: self.has(FEATURE_JOURNAL),
            roles: self.roles()?.iter().copied().map(u16::from_le_bytes).map(role).collect(),
            number: self.word(OWN_NUMBER) as usize,
            position,
            data_start: self.sectors(DATA_START),
            bitmap_position: position
                .checked_add_signed(bitmap_offset)
                .filter(|_| self.has(FEATURE_BITMAP)),
            rebuilt_to: self.has(FEATURE_REBUILDING).then(|| self.sectors(REBUILT_TO)),
            has_bad_blocks: self.has(FEATURE_BAD_BLOCKS),
        })
    }

    fn roles(self) -> Result<&'a [[u8; 2]]> {
        let roles = self.0[ROLES..].as_chunks().0.get(..self.word(ROLE_COUNT) as usize);
        roles.context("it is damaged (its list of devices is too long)")
    }

    fn len(self) -> Result<usize> {
        Ok(ROLES + size_of_val(self.roles()?))
    }

    fn has(self, feature: u32) -> bool {
        self.word(FEATURES) & feature != 0
    }

    fn word(self, at: usize) -> u32 {
        u32::from_le_bytes(self.0.as_chunks().0[at / 4])
    }

    fn double(self, at: usize) -> u64 {
        u64::from_le_bytes(self.0.as_chunks().0[at / 8])
    }

    /// A field that counts sectors, in bytes.
    fn sectors(self, at: usize) -> u64 {
        self.double(at).saturating_mul(512)
    }
}

fn role(code: u16) -> Role {
    match code {
        0xFFFF => Role::Spare,
        0xFFFE => Role::Faulty,
        0xFFFD => Role::Journal,
        slot => Role::Slot(slot),
    }
}
