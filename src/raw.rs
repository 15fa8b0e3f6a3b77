//! The jobs on pointers, for C, Linux and DMA: for memory that Rust may not make a slice of.
//!
//! They use the [active](crate::xor_active) template, and check nothing. A built-in template makes
//! no reference to a buffer. So a source may change during the job, as a page under I/O does. The
//! result is then unspecified at the bytes that changed, and right everywhere else.
//!
//! ```
//! use core::mem::MaybeUninit;
//! use raid_xor::raw;
//!
//! let (d0, d1) = ([0x0F_u8; 512], [0x55_u8; 512]);
//! let mut parity = MaybeUninit::<[u8; 512]>::uninit();
//! // SAFETY: each buffer is 512 bytes, and `parity` is apart from the others.
//! let parity = unsafe {
//!     raw::xor_parity(parity.as_mut_ptr().cast(), &[d0.as_ptr(), d1.as_ptr()], 512);
//!     parity.assume_init()
//! };
//! assert_eq!(parity, [0x5A; 512]);
//! ```
//!
//! MemorySanitizer cannot see assembly's stores. Under it, give [`xor_parity`] an initialised `dest`.
//!
//! # Safety
//!
//! For every function here:
//!
//! - No pointer may be null. Each must lead to `len` initialised bytes, at any alignment.
//! - A buffer that the job writes must overlap no other argument, and nothing else may use it
//!   during the job.
//! - A user's template takes slices. While one is active, no buffer may change during a job.

use crate::error::XorError;
use crate::pass::Inputs;
use crate::xor_active;

/// XORs every source into `dest`: see [`xor_gen`](crate::xor_gen).
///
/// # Safety
///
/// See [the module](self#safety).
#[inline]
pub unsafe fn xor_gen(dest: *mut u8, srcs: &[*const u8], len: usize) {
    // SAFETY: the buffers are `len` long, and `dest` is apart from the rest.
    unsafe { xor_active().gen_unchecked(dest, Inputs::of_pointers(srcs), len) }
}

/// Sets `dest` to the XOR of the sources: see [`xor_parity`](crate::xor_parity).
///
/// # Safety
///
/// See [the module](self#safety), except that `dest` need not be initialised.
#[inline]
pub unsafe fn xor_parity(dest: *mut u8, srcs: &[*const u8], len: usize) {
    // SAFETY: the buffers are `len` long, and `dest` is apart from the rest.
    unsafe { xor_active().parity_unchecked(dest, Inputs::of_pointers(srcs), len) }
}

/// Replaces one block of a stripe: see [`xor_update`](crate::xor_update). Each byte of `new` is
/// read once, so even if it changes, parity matches the data that was stored.
///
/// # Safety
///
/// See [the module](self#safety).
#[inline]
pub unsafe fn xor_update(parity: *mut u8, data: *mut u8, new: *const u8, len: usize) {
    // SAFETY: the three buffers are `len` long, and apart.
    unsafe { xor_active().update_unchecked(parity, data, new, len) }
}

/// Checks that a stripe's members XOR to zero: see [`xor_check`](crate::xor_check).
///
/// # Errors
///
/// [`XorError::ParityMismatch`] with the first bad byte.
///
/// # Safety
///
/// See [the module](self#safety).
#[inline]
pub unsafe fn xor_check(bufs: &[*const u8], len: usize) -> Result<(), XorError> {
    // SAFETY: the buffers are `len` long, and a check writes nothing.
    unsafe { xor_active().check_unchecked(Inputs::of_pointers(bufs), len) }
}
