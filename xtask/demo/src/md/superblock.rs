//! What a superblock says, whatever its format. Sizes and offsets are in bytes.

use std::fmt;

use anyhow::{Result, ensure};

/// The first word of every superblock.
pub const MAGIC: u32 = 0xA92B_4EFC;

/// No superblock is longer.
pub const MAX_LEN: usize = 4096;

pub struct Superblock {
    pub array: ArrayId,
    /// In seconds since 1970.
    pub created: u64,
    pub shape: Shape,
    /// Rises each time md updates the superblocks, so a member that dropped out falls behind.
    pub events: u64,
    /// Where md stops vouching for parity, if it does.
    pub unsynced_from: Option<u64>,
    pub has_journal: bool,
    /// The role of each device that the array knows, by number.
    pub roles: Vec<Role>,

    // The rest is about this device alone.
    pub number: usize,
    /// Where this superblock is.
    pub position: u64,
    pub data_start: u64,
    pub bitmap_position: Option<u64>,
    /// How far a rebuild onto it has come, if one has not finished.
    pub rebuilt_to: Option<u64>,
    pub has_bad_blocks: bool,
}

/// What all the members of an array must agree on.
#[derive(Clone, Copy, PartialEq)]
pub struct Shape {
    pub version: &'static str,
    pub level: Level,
    /// md's number for the way in which parity moves among the members.
    pub layout: u32,
    /// How many members the array has when none is missing.
    pub slots: u16,
    pub chunk: u64,
    /// How much of each member the array uses.
    pub data_len: u64,
    pub is_reshaping: bool,
}

impl Shape {
    /// Whether md would take a member that is one event behind, and has the shape `older`.
    pub fn can_follow(self, older: Self) -> bool {
        let fixed = |it: Self| (it.version, it.level, it.layout, it.chunk);
        self == older || (self.version != "0.90" && fixed(self) == fixed(older))
    }

    /// Refuses an array that has no parity to check, or that md would not start.
    pub fn require_checkable(self) -> Result<()> {
        let Self { level, layout, slots, chunk, is_reshaping, .. } = self;
        ensure!(
            matches!(level.0, 4..=6),
            "the array is {level}, and only RAID 4, 5 and 6 have parity"
        );
        ensure!(
            !is_reshaping,
            "a reshape is under way, so the members hold two layouts: let md finish it first"
        );
        ensure!(level.0 != 5 || layout <= 5, "md has no layout {layout} for {level}");
        ensure!(slots >= if level.0 == 6 { 4 } else { 2 }, "md has no {level} of {slots} members");
        ensure!(chunk >= 4096 && chunk.is_power_of_two(), "md has no chunks of {chunk} bytes");
        Ok(())
    }

    /// The first thing in which two shapes differ, as each has it.
    pub fn difference(self, other: Self) -> Option<(String, String)> {
        let parts = |it: Self| {
            [
                format!("superblock {}", it.version),
                it.level.to_string(),
                format!("layout {}", it.layout),
                format!("{} members", it.slots),
                format!("chunks of {} bytes", it.chunk),
                format!("a size of {} bytes", it.data_len),
                (if it.is_reshaping { "a reshape" } else { "no reshape" }).to_owned(),
            ]
        };
        parts(self).into_iter().zip(parts(other)).find(|(ours, theirs)| ours != theirs)
    }
}

impl Superblock {
    /// The role that this superblock gives device `number`.
    pub fn role_of(&self, number: usize) -> Role {
        self.roles.get(number).copied().unwrap_or(Role::Spare)
    }

    pub fn own_role(&self) -> Role {
        self.role_of(self.number)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Role {
    Slot(u16),
    Spare,
    Faulty,
    Journal,
}

impl Role {
    pub fn slot(self) -> Option<u16> {
        if let Self::Slot(slot) = self { Some(slot) } else { None }
    }
}

/// Prints as mdadm prints an array's UUID, after its name if it has one.
#[derive(Clone)]
pub struct ArrayId {
    pub uuid: [u32; 4],
    pub name: String,
}

impl fmt::Display for ArrayId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.name.is_empty() {
            write!(f, "{:?} ", self.name)?;
        }
        let [a, b, c, d] = self.uuid;
        write!(f, "{a:08x}:{b:08x}:{c:08x}:{d:08x}")
    }
}

#[derive(Clone, Copy, PartialEq)]
pub struct Level(pub i32);

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            -1 => f.write_str("linear"),
            -4 => f.write_str("multipath"),
            level @ 0.. => write!(f, "RAID {level}"),
            level => write!(f, "level {level}"),
        }
    }
}

pub const WRONG_CHECKSUM: &str = "it is damaged (its checksum is wrong)";

/// Both formats store the sum of their other words, with the carries added back once. `words`
/// include the `stored` sum.
pub fn checksum(words: impl Iterator<Item = u32>, stored: u32) -> u32 {
    let sum = words.map(u64::from).sum::<u64>() - u64::from(stored);
    (sum + (sum >> 32)) as u32
}
