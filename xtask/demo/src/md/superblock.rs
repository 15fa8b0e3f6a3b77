//! What a superblock says, whatever its format. Sizes and offsets are in bytes.

use std::fmt;

use anyhow::{Result, ensure};

/// The first word of every superblock.
pub const MAGIC: u32 = 0xA92B_4EFC;

/// No superblock is longer.
pub const MAX_LEN: usize = 4096;

pub struct Superblock {
    pub version: &'static str,
    pub array: ArrayId,
    /// In seconds since 1970.
    pub created: u64,
    pub level: Level,
    /// How many members the array has when none is missing.
    pub slots: u16,
    pub chunk: u64,
    /// How much of each member the array uses.
    pub data_len: u64,
    /// Rises each time md updates the superblocks, so a member that dropped out falls behind.
    pub events: u64,
    pub is_reshaping: bool,
    /// Where md stops vouching for parity, if it does.
    pub unsynced_from: Option<u64>,
    /// The role of each device that the array knows, by number.
    pub roles: Vec<Role>,

    // The rest is about this device alone.
    pub number: usize,
    pub data_start: u64,
    /// How far a rebuild onto it has come, if one has not finished.
    pub rebuilt_to: Option<u64>,
    pub has_bad_blocks: bool,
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

#[derive(Clone, Copy)]
pub struct Level(pub i32);

impl Level {
    /// Whether the members XOR to zero, as they do in every layout of these two levels.
    pub fn is_xor_parity(self) -> bool {
        matches!(self.0, 4 | 5)
    }
}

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

/// Both formats store the sum of their other words, with the carries added back once.
pub fn verify_checksum(words: impl Iterator<Item = u32>, stored: u32) -> Result<()> {
    let sum = words.map(u64::from).sum::<u64>() - u64::from(stored);
    ensure!((sum + (sum >> 32)) as u32 == stored, "it is damaged (its checksum is wrong)");
    Ok(())
}
