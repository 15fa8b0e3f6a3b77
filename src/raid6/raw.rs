//! RAID 6's jobs on pointers, for C, Linux and DMA: for memory that Rust may not make a slice of, and
//! for stripes of up to 255 data blocks.
//!
//! They check counts and indices, before writing anything, but cannot check pointers.
//!
//! ```
//! use raid_xor::raid6::raw;
//!
//! let (d0, d1, mut p, mut q) = ([1_u8; 512], [2_u8; 512], [0_u8; 512], [0_u8; 512]);
//! // SAFETY: each buffer is 512 bytes, and `p` and `q` are apart from the others.
//! unsafe { raw::generate(p.as_mut_ptr(), q.as_mut_ptr(), &[d0.as_ptr(), d1.as_ptr()], 512) }?;
//! assert_eq!((p, q), ([3; 512], [5; 512]));
//! # Ok::<(), raid_xor::XorError>(())
//! ```
//!
//! # Safety
//!
//! For every function here:
//!
//! - Each pointer must lead to `len` bytes, at any alignment. They must be initialised if the job reads
//!   them. MemorySanitizer cannot see assembly's stores, so under it initialise the others too.
//! - A buffer that the job writes must overlap no other argument. Buffers that it only reads may
//!   overlap, as when one page of zeros stands for several blocks.
//!
//! The jobs make no reference to a buffer, and suit memory that is under I/O:
//!
//! - An input may change during a job. P and Q then agree on one of the values that each byte had.
//! - [`generate`], [`update`] and [`accumulate`] never derive P from Q, or Q from P. So if only one is
//!   wanted, the other may be a scratch page that other CPUs write too.

use super::job::{Job, MOST_MEMBERS, Stripe};
use super::scrub::{Scrub, first_bad_byte};
use super::{Mismatch, active};
use crate::error::XorError;
use crate::pass::Span;
use crate::search::BadFrom;

/// Runs a job that writes, and so cannot fail.
///
/// # Safety
///
/// The job must be valid for `len` bytes.
#[inline(always)]
pub(super) unsafe fn write(job: &Job<'_>, len: usize) {
    // SAFETY: the job is valid over this span.
    _ = unsafe { active().run(job, Span::whole(len)) };
}

/// Sets P and Q from the data: see [`generate`](super::generate). It is Linux's `gen_syndrome`.
///
/// # Errors
///
/// [`XorError::MemberCount`], unless there are 1 to 255 data blocks.
///
/// # Safety
///
/// Each buffer must be `len` bytes, with `p` and `q` apart from all others: see
/// [the module](self#safety).
#[inline]
pub unsafe fn generate(
    p: *mut u8,
    q: *mut u8,
    data: &[*const u8],
    len: usize,
) -> Result<(), XorError> {
    let job = Job::generate(p, q, data)?;
    // SAFETY: the buffers are `len` long, and those written are apart.
    unsafe { write(&job, len) };
    Ok(())
}

/// Adds some neighbouring data blocks to P and Q, where `data[0]` is block `first_index` of the stripe.
/// Adding the same blocks again takes them out. It is Linux's `xor_syndrome`.
///
/// # Errors
///
/// [`XorError::NoSuchBlock`], if the last block's index is over 254.
///
/// # Safety
///
/// Each buffer must be `len` bytes, with `p` and `q` apart from all others: see
/// [the module](self#safety).
#[inline]
pub unsafe fn accumulate(
    p: *mut u8,
    q: *mut u8,
    first_index: usize,
    data: &[*const u8],
    len: usize,
) -> Result<(), XorError> {
    if let Some(job) = Job::accumulate(p, q, first_index, data)? {
        // SAFETY: the buffers are `len` long, and those written are apart.
        unsafe { write(&job, len) };
    }
    Ok(())
}

/// Changes P and Q to match a new data block: see [`update`](super::update).
///
/// # Errors
///
/// [`XorError::NoSuchBlock`], if `index` is over 254.
///
/// # Safety
///
/// Each buffer must be `len` bytes, with `p` and `q` apart from all others: see
/// [the module](self#safety).
#[inline]
pub unsafe fn update(
    p: *mut u8,
    q: *mut u8,
    index: usize,
    old: *const u8,
    new: *const u8,
    len: usize,
) -> Result<(), XorError> {
    let old_and_new = [old, new];
    let job = Job::update(p, q, index, &old_and_new)?;
    // SAFETY: the buffers are `len` long, and those written are apart.
    unsafe { write(&job, len) };
    Ok(())
}

/// Rewrites one or two lost members: see [`recover`](super::recover). It writes no other member.
///
/// # Errors
///
/// [`XorError::MemberCount`] unless there are 3 to 257 members, [`XorError::TooManyLost`],
/// [`XorError::LostTwice`] or [`XorError::NoSuchMember`].
///
/// # Safety
///
/// Each member must be `len` bytes, with the lost ones apart from all others: see
/// [the module](self#safety).
#[inline]
pub unsafe fn recover(members: &[*mut u8], lost: &[usize], len: usize) -> Result<(), XorError> {
    // SAFETY: the two kinds of pointer have the same layout.
    let members = unsafe { core::slice::from_raw_parts(members.as_ptr().cast(), members.len()) };
    if let Some(job) = Job::recover(Stripe::of(members, MOST_MEMBERS)?, lost)? {
        // SAFETY: the members are `len` long, and the job writes only the lost ones, which are apart.
        unsafe { write(&job, len) };
    }
    Ok(())
}

/// Checks P and Q against the data: see [`check`](super::check).
///
/// # Errors
///
/// [`XorError::ParityMismatch`] with the first bad byte, or [`XorError::MemberCount`] unless there are 3
/// to 257 members.
///
/// # Safety
///
/// Each member must be `len` bytes: see [the module](self#safety).
#[inline]
pub unsafe fn check(members: &[*const u8], len: usize) -> Result<(), XorError> {
    let job = Job::check(Stripe::of(members, MOST_MEMBERS)?);
    // SAFETY: the members are `len` long, and a check writes nothing.
    unsafe {
        active().run(&job, Span::whole(len)).map_err(|BadFrom(start)| XorError::ParityMismatch {
            offset: first_bad_byte(&job, Span { start, end: len }),
        })
    }
}

/// [`mismatches`](super::mismatches), for the C interface.
///
/// # Safety
///
/// Each member must be `len` bytes for as long as the result is in use.
#[doc(hidden)]
#[inline]
pub unsafe fn mismatches(
    members: &[*const u8],
    len: usize,
    sector: usize,
) -> Result<impl Iterator<Item = Mismatch>, XorError> {
    let (mut scrub, stripe) = (Scrub::new(len, sector)?, Stripe::of(members, MOST_MEMBERS)?);
    // SAFETY: the members are `len` long, and a scrub writes nothing.
    Ok(core::iter::from_fn(move || unsafe { scrub.next(stripe) }))
}
