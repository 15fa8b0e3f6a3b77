//! RAID 6: two parity blocks, P and Q, which survive the loss of any two disks and can tell which one
//! is wrong. They are byte for byte those of Linux's md.
//!
//! A *stripe* is some blocks of equal length, one from each disk. Its *members* are its data blocks,
//! then P, then Q. P is the XOR of the data. Q is a weighted sum, in which data block `i` has the
//! coefficient 2<sup>`i`</sup> in GF(2<sup>8</sup>), with the polynomial 0x11D. So pass members in the
//! stripe's order, and not the disks'. Every index is a place in that order.
//!
//! ```
//! use raid_xor::{Cpu, KernelFpu, raid6};
//!
//! raid6::init::<KernelFpu>(Cpu::detect()); // optional; a user program needs shim::HostFpu
//!
//! let mut stripe = [[0x11; 512], [0x22; 512], [0x33; 512], [0; 512], [0; 512]];
//! let [data @ .., p, q] = &mut stripe;
//! raid6::generate(p, q, &*data)?;
//!
//! (stripe[0], stripe[2]) = ([0; 512], [0; 512]); // two disks fail
//! raid6::recover(&mut stripe, &[0, 2])?;
//! assert_eq!((stripe[0], stripe[2]), ([0x11; 512], [0x33; 512]));
//! # Ok::<(), raid_xor::XorError>(())
//! ```
//!
//! | To | Call |
//! |---|---|
//! | write a whole stripe | [`generate`] |
//! | write one block | [`update`] |
//! | read or rebuild with one or two disks lost | [`recover`] |
//! | verify a stripe | [`check`] |
//! | scrub: find each bad sector, and the disk to blame | [`mismatches`] |
//!
//! The jobs take any length and alignment, and 1 to 62 data blocks. [`raw`] takes pointers, and up to
//! 255. They use no heap and no lock, never panic, and work before [`init`] and in interrupt handlers.
//! An iterator is walked once, and a bad argument is found before any byte is written.

// A job goes from here through raw.rs, job.rs and template.rs to a loop: int.rs or arch/*/raid6.s.
// The functions that list their buffers are not inlined, so that the list leaves the stack with them.
mod choice;
#[forbid(unsafe_code)]
pub(crate) mod field;
mod int;
pub(crate) mod job;
mod members;
pub mod raw;
#[forbid(unsafe_code)]
pub(crate) mod recipe;
mod scrub;
pub(crate) mod template;

use core::marker::PhantomData;
use core::ptr;

pub use choice::{Report, active, force, init, init_unguarded, templates};
pub use template::Template;

use self::job::{Stripe, require_count};
use self::members::{EMPTY, KeptList, Members};
use self::scrub::Scrub;
use crate::error::{Buffer, XorError};

/// The most members in a stripe, P and Q included. Their addresses are listed on the stack. [`raw`]
/// takes all 257 that RAID 6 allows.
pub const MAX_MEMBERS: usize = 64;

/// Sets P and Q from a stripe's data blocks.
///
/// ```
/// let (mut p, mut q) = ([0], [0]);
/// raid_xor::raid6::generate(&mut p, &mut q, [0x01, 0x02, 0x04, 0x80, 0xFF].chunks(1))?;
/// assert_eq!((p, q), ([0x78], [0x2A]));
/// # Ok::<(), raid_xor::XorError>(())
/// ```
///
/// # Errors
///
/// [`XorError::LengthMismatch`] or [`XorError::MemberCount`], with nothing written.
#[inline(never)]
pub fn generate<'a, B: AsRef<[u8]> + ?Sized + 'a>(
    p: &mut [u8],
    q: &mut [u8],
    data: impl IntoIterator<Item = &'a B>,
) -> Result<(), XorError> {
    Buffer::Q.require_length(q.len(), p.len())?;
    let mut room = EMPTY;
    let blocks = Members::gather(&mut room, shared(data), Some(p.len()), Buffer::Block)?.starts;
    require_count(blocks.len() + 2, MAX_MEMBERS)?;
    // SAFETY: the lengths are equal, and the borrows keep P and Q apart.
    unsafe { raw::generate(p.as_mut_ptr(), q.as_mut_ptr(), blocks, p.len()) }
}

/// Changes P and Q to match the new contents of the data block at `index`, without the other blocks.
///
/// This is the middle step of a read-modify-write: read the old block, P and Q, call this, and write the
/// new block, P and Q. Unlike [`xor_update`](crate::xor_update), it copies nothing.
///
/// ```
/// use raid_xor::raid6;
///
/// let (d0, old, new, mut p, mut q) = ([1; 8], [2; 8], [7; 8], [0; 8], [0; 8]);
/// raid6::generate(&mut p, &mut q, [&d0, &old])?;
/// raid6::update(&mut p, &mut q, 1, &old, &new)?;
/// raid6::check([&d0, &new, &p, &q])?;
/// # Ok::<(), raid_xor::XorError>(())
/// ```
///
/// # Errors
///
/// [`XorError::LengthMismatch`], or [`XorError::NoSuchBlock`] if `index` is over 254, with nothing
/// written. It cannot know how many blocks your stripe has.
#[inline]
pub fn update(
    p: &mut [u8],
    q: &mut [u8],
    index: usize,
    old: &[u8],
    new: &[u8],
) -> Result<(), XorError> {
    Buffer::Q.require_length(q.len(), p.len())?;
    Buffer::Old.require_length(old.len(), p.len())?;
    Buffer::New.require_length(new.len(), p.len())?;
    // SAFETY: the lengths are equal, and the borrows keep P and Q apart.
    unsafe {
        raw::update(p.as_mut_ptr(), q.as_mut_ptr(), index, old.as_ptr(), new.as_ptr(), p.len())
    }
}

/// Rewrites the members whose indices are in `lost` from the others. Any one or two may be lost, in
/// either order. With none lost, it does nothing.
///
/// A lost member's old contents are ignored. If one data block is lost and nothing else, Q's contents
/// are ignored too: give a buffer of the right length, but there is no need to read it from the disk.
///
/// ```
/// let mut stripe = [[1; 8], [0; 8], [3; 8], [0; 8]]; // two data blocks, P and Q
/// raid_xor::raid6::recover(&mut stripe, &[3, 1])?;
/// assert_eq!((stripe[1], stripe[3]), ([2; 8], [5; 8]));
/// # Ok::<(), raid_xor::XorError>(())
/// ```
///
/// # Errors
///
/// [`XorError::LengthMismatch`], [`XorError::MemberCount`], [`XorError::TooManyLost`],
/// [`XorError::LostTwice`] or [`XorError::NoSuchMember`], with nothing written.
#[inline(never)]
pub fn recover<'a, B: AsMut<[u8]> + ?Sized + 'a>(
    members: impl IntoIterator<Item = &'a mut B>,
    lost: &[usize],
) -> Result<(), XorError> {
    let buffers = members.into_iter().map(|member| ptr::from_mut(member.as_mut()).cast_const());
    let mut room = EMPTY;
    let Members { starts, len } = Members::gather(&mut room, buffers, None, Buffer::Member)?;
    if let Some(job) = job::Job::recover(Stripe::of(starts, MAX_MEMBERS)?, lost)? {
        // SAFETY: the lengths are equal, and each member is borrowed mutably, apart from the others.
        unsafe { raw::write(&job, len) };
    }
    Ok(())
}

/// Checks a stripe's P and Q against its data. It writes nothing.
///
/// ```
/// use raid_xor::{XorError, raid6};
///
/// assert_eq!(raid6::check(&[[1, 1], [2, 2], [3, 3], [5, 5]]), Ok(()));
/// let spoiled = [[1, 1], [2, 2], [3, 3], [5, 0]];
/// assert_eq!(raid6::check(&spoiled), Err(XorError::ParityMismatch { offset: 1 }));
/// ```
///
/// # Errors
///
/// [`XorError::ParityMismatch`] with the first bad byte, [`XorError::LengthMismatch`] or
/// [`XorError::MemberCount`].
#[inline(never)]
pub fn check<'a, B: AsRef<[u8]> + ?Sized + 'a>(
    members: impl IntoIterator<Item = &'a B>,
) -> Result<(), XorError> {
    let mut room = EMPTY;
    let Members { starts, len } =
        Members::gather(&mut room, shared(members), None, Buffer::Member)?;
    require_count(starts.len(), MAX_MEMBERS)?;
    // SAFETY: the lengths are equal, and a check writes nothing.
    unsafe { raw::check(starts, len) }
}

/// A sector in which P or Q disagrees with the data.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mismatch {
    /// Where the sector starts in each member, in bytes.
    pub offset: usize,
    /// The index of the one member that every bad byte of the sector blames. `None` means that several
    /// members are wrong.
    ///
    /// It is a suspect, and not proof: two bad members can imitate a third. That is likeliest where
    /// only a few bytes are bad. After a crash it may also be the one member that was written.
    pub suspect: Option<usize>,
}

/// Each sector of a stripe whose parity is wrong, in rising order, with the member to blame. The last
/// sector may be short. The checking is done as the result is iterated.
///
/// It repairs nothing. If you trust the suspect, [`recover`] that member's sector. Do not trust it
/// if a member was itself recovered: the suspect is then P or Q, whichever member is wrong.
///
/// The iterator holds the members' addresses, and so is nearly 600 bytes on a 64-bit target. Rust may
/// copy it when it is moved, as by `?` or `for`. On a tight stack, avoid the move:
/// `if let Ok(found) = &mut raid6::mismatches(&stripe, 512) { found.next() }`.
///
/// ```
/// use raid_xor::raid6::{self, Mismatch};
///
/// let mut stripe = [[0; 2048]; 5];
/// stripe[1][700] = 1;
/// assert!(raid6::mismatches(&stripe, 512)?.eq([Mismatch { offset: 512, suspect: Some(1) }]));
/// # Ok::<(), raid_xor::XorError>(())
/// ```
///
/// # Errors
///
/// [`XorError::LengthMismatch`], [`XorError::MemberCount`] or [`XorError::ZeroSectorSize`].
#[inline(never)]
pub fn mismatches<'a, B: AsRef<[u8]> + ?Sized + 'a>(
    members: impl IntoIterator<Item = &'a B>,
    sector: usize,
) -> Result<impl Iterator<Item = Mismatch>, XorError> {
    let mut room = EMPTY;
    let Members { starts, len } =
        Members::gather(&mut room, shared(members), None, Buffer::Member)?;
    let (count, mut scrub) = (starts.len(), Scrub::new(len, sector)?);
    require_count(count, MAX_MEMBERS)?;
    let list = KeptList::<'a>(room, PhantomData);
    Ok(core::iter::from_fn(move || {
        // SAFETY: the list has `count` members, each `len` long and borrowed for `'a`.
        unsafe { scrub.next(Stripe::of(list.first(count), MAX_MEMBERS).ok()?) }
    }))
}

#[inline(always)]
fn shared<'a, B: AsRef<[u8]> + ?Sized + 'a>(
    buffers: impl IntoIterator<Item = &'a B>,
) -> impl Iterator<Item = *const [u8]> {
    buffers.into_iter().map(|buffer| ptr::from_ref(buffer.as_ref()))
}
