//! What can go wrong.

use core::fmt;

/// Why a call failed.
///
/// A job finds bad arguments before it writes anything. The one exception is an iterator that
/// changes its answers only after it has repeated them: see [`UnstableIterator`](Self::UnstableIterator).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum XorError {
    /// A buffer's length differs from that of the job's first buffer.
    LengthMismatch {
        /// The first buffer that differs.
        buffer: Buffer,
        /// Its length.
        len: usize,
        /// The length of `dest`, `parity`, `p`, the first member, or the member to rebuild.
        expected: usize,
    },
    /// A check has found that a stripe's parity disagrees with its data.
    ParityMismatch {
        /// The first bad byte.
        offset: usize,
    },
    /// The registry already holds [`Registry::CAPACITY`](crate::Registry::CAPACITY) registered
    /// templates.
    RegistryFull,
    /// Calibration was given too little scratch memory.
    ScratchTooSmall {
        /// The bytes given.
        len: usize,
        /// The bytes needed.
        needed: usize,
    },
    /// A template gave a wrong answer in its [self-test](crate::XorBlockTemplate::self_test).
    ///
    /// If registration or calibration finds this of a template that is already listed, it is
    /// withdrawn. If it was active and not forced, `32regs` takes its place.
    SelfTestFailed {
        /// The template's name.
        template: &'static str,
        /// The job that went wrong, such as `"xor_parity"`.
        job: &'static str,
    },
    /// A SIMD loop could not be self-tested, because its guard declined.
    GuardDeclined {
        /// The template's name.
        template: &'static str,
    },
    /// A rebuild or a recovery was asked for a member past the last.
    NoSuchMember {
        /// The index given.
        lost: usize,
        /// How many members there are.
        count: usize,
    },
    /// A scrub was given a sector size of zero.
    ZeroSectorSize,
    /// A job had to walk an iterator more than once, and its clones gave different buffers. Clones
    /// that share a cursor do that, such as those that read from a channel. Collect the buffers first.
    ///
    /// Two walks are compared before anything is written. If only a later one differs, `dest` may
    /// have changed.
    UnstableIterator,
    /// Another self-test holds the scratch memory, and is making no progress. It has probably made
    /// this call itself, from a template, a guard or an interrupt.
    SelfTestBusy,
    /// A RAID 6 stripe has fewer than three members, or more than the function takes.
    MemberCount {
        /// How many it has, P and Q included. An iterator is not counted far beyond `most`.
        count: usize,
        /// [`raid6::MAX_MEMBERS`](crate::raid6::MAX_MEMBERS), or 257 for
        /// [`raid6::raw`](crate::raid6::raw).
        most: usize,
    },
    /// A data block's index is over 254, which no RAID 6 can have.
    NoSuchBlock {
        /// The index given.
        index: usize,
    },
    /// [`raid6::recover`](crate::raid6::recover) was asked for more than two members.
    TooManyLost {
        /// How many were named.
        count: usize,
    },
    /// [`raid6::recover`](crate::raid6::recover) was given the same index twice.
    LostTwice {
        /// That index.
        lost: usize,
    },
}

/// One of a job's arguments. It prints as the parameter's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Buffer {
    /// `srcs[i]` of [`xor_gen`](crate::xor_gen) or [`xor_parity`](crate::xor_parity).
    Source(usize),
    /// `data` of [`xor_update`](crate::xor_update).
    Data,
    /// `new` of [`xor_update`](crate::xor_update) or [`raid6::update`](crate::raid6::update).
    New,
    /// `bufs[i]` of [`xor_check`](crate::xor_check), or member `i` of a RAID 6 stripe.
    Member(usize),
    /// `members[i]` of [`xor_rebuild`](crate::xor_rebuild).
    Survivor(usize),
    /// `q` of [`raid6::generate`](crate::raid6::generate) or [`raid6::update`](crate::raid6::update).
    Q,
    /// `data[i]` of [`raid6::generate`](crate::raid6::generate).
    Block(usize),
    /// `old` of [`raid6::update`](crate::raid6::update).
    Old,
}

impl Buffer {
    /// An error that names this buffer, unless its length is the expected one.
    #[inline]
    pub(crate) fn require_length(self, len: usize, expected: usize) -> Result<(), XorError> {
        if len == expected {
            Ok(())
        } else {
            Err(XorError::LengthMismatch { buffer: self, len, expected })
        }
    }
}

impl fmt::Display for Buffer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Source(index) => write!(f, "srcs[{index}]"),
            Self::Data => f.write_str("data"),
            Self::New => f.write_str("new"),
            Self::Member(index) => write!(f, "bufs[{index}]"),
            Self::Survivor(index) => write!(f, "members[{index}]"),
            Self::Q => f.write_str("q"),
            Self::Block(index) => write!(f, "data[{index}]"),
            Self::Old => f.write_str("old"),
        }
    }
}

impl fmt::Display for XorError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::LengthMismatch { buffer, len, expected } => {
                let first = match buffer {
                    Buffer::Source(_) => "dest",
                    Buffer::Data | Buffer::New => "parity",
                    Buffer::Member(_) => "bufs[0]",
                    Buffer::Survivor(_) => "the lost member",
                    Buffer::Q | Buffer::Block(_) | Buffer::Old => "p",
                };
                write!(f, "{buffer} is {len} bytes long, but {first} is {expected}")
            }
            Self::ParityMismatch { offset } => write!(f, "parity mismatch at byte {offset}"),
            Self::RegistryFull => f.write_str("the template registry is full"),
            Self::ScratchTooSmall { len, needed } => {
                write!(f, "calibration needs {needed} bytes of scratch, but got {len}")
            }
            Self::SelfTestFailed { template, job } => {
                write!(f, "template {template} failed its self-test in {job}")
            }
            Self::GuardDeclined { template } => {
                write!(f, "template {template} was not tested: its FPU guard declined")
            }
            Self::NoSuchMember { lost, count } => {
                write!(f, "cannot rebuild members[{lost}]: there are {count} members")
            }
            Self::ZeroSectorSize => f.write_str("the sector size is zero"),
            Self::UnstableIterator => f.write_str("clones of the iterator give different buffers"),
            Self::SelfTestBusy => {
                f.write_str("another self-test is stalled, or has called this one")
            }
            Self::MemberCount { count, most } if count > most => {
                write!(f, "the RAID 6 stripe has more than {most} members, P and Q included")
            }
            Self::MemberCount { count, .. } => {
                write!(f, "a RAID 6 stripe needs data, P and Q, but this has only {count} members")
            }
            Self::NoSuchBlock { index } => {
                write!(f, "no RAID 6 has a data block {index}: the last is 254")
            }
            Self::TooManyLost { count } => {
                write!(f, "RAID 6 can recover two members, but {count} are lost")
            }
            Self::LostTwice { lost } => write!(f, "members[{lost}] is named twice among the lost"),
        }
    }
}

impl core::error::Error for XorError {}
