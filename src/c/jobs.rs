//! XOR's four jobs: checks, and then one call of [`raw`].

use core::ffi::{c_int, c_void};

use raid_xor::{XorError, raw};

use crate::arguments::{Written, list};
use crate::status::{code_of, status};

/// XORs every source into `dest`.
///
/// # Safety
///
/// Each pointer must be null or lead to `len` bytes, and `srcs` to `count` pointers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn raid_xor_gen(
    dest: *mut c_void,
    srcs: *const *const c_void,
    count: usize,
    len: usize,
) -> c_int {
    status(|| {
        let written = Written::new(dest, len)?;
        // SAFETY: `srcs` is null, or leads to `count` pointers.
        let srcs = unsafe { list(srcs.cast(), count) }?;
        written.require_apart_from_list(srcs, len)?;
        // SAFETY: no buffer is null, so each has `len` bytes, and no source overlaps `dest`.
        unsafe { raw::xor_gen(dest.cast(), srcs, len) };
        Ok(())
    })
}

/// Sets `dest` to the XOR of the sources.
///
/// # Safety
///
/// Each pointer must be null or lead to `len` bytes, and `srcs` to `count` pointers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn raid_xor_parity(
    dest: *mut c_void,
    srcs: *const *const c_void,
    count: usize,
    len: usize,
) -> c_int {
    status(|| {
        let written = Written::new(dest, len)?;
        // SAFETY: `srcs` is null, or leads to `count` pointers.
        let srcs = unsafe { list(srcs.cast(), count) }?;
        written.require_apart_from_list(srcs, len)?;
        // SAFETY: no buffer is null, so each has `len` bytes, and no source overlaps `dest`.
        unsafe { raw::xor_parity(dest.cast(), srcs, len) };
        Ok(())
    })
}

/// Replaces one block of a stripe: `parity ^= data ^ new_data`, and `data = new_data`.
///
/// # Safety
///
/// Each pointer must be null or lead to `len` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn raid_xor_update(
    parity: *mut c_void,
    data: *mut c_void,
    new_data: *const c_void,
    len: usize,
) -> c_int {
    status(|| {
        Written::new(parity, len)?.require_apart(&[data.cast(), new_data.cast()], len)?;
        Written::new(data, len)?.require_apart(&[new_data.cast()], len)?;
        // SAFETY: no buffer is null, so each has `len` bytes, and no two overlap.
        unsafe { raw::xor_update(parity.cast(), data.cast(), new_data.cast(), len) };
        Ok(())
    })
}

/// Checks that a stripe's members XOR to zero.
///
/// # Safety
///
/// Each buffer must be null or lead to `len` bytes, and `bufs` to `count` pointers. `offset` must
/// be null or writable.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn raid_xor_check(
    bufs: *const *const c_void,
    count: usize,
    len: usize,
    offset: *mut usize,
) -> c_int {
    // SAFETY: the pointers are as `check_with` needs, and it passes on only buffers of `len` bytes.
    unsafe { check_with(bufs, count, len, offset, |bufs| raw::xor_check(bufs, len)) }
}

/// Runs `check` on the buffers if none is null, and stores the place of a mismatch in `offset`.
///
/// # Safety
///
/// `bufs` must be null or lead to `count` pointers. `offset` must be null or writable.
#[inline(always)]
pub(crate) unsafe fn check_with(
    bufs: *const *const c_void,
    count: usize,
    len: usize,
    offset: *mut usize,
    check: impl FnOnce(&[*const u8]) -> Result<(), XorError>,
) -> c_int {
    status(|| {
        // SAFETY: `bufs` is null, or leads to `count` pointers.
        let bufs = unsafe { list(bufs.cast(), count) }?;
        Written::optional(offset).require_apart_from_list(bufs, len)?;
        let checked = check(bufs);
        if let Err(XorError::ParityMismatch { offset: first_bad }) = checked
            && !offset.is_null()
        {
            // SAFETY: `offset` is not null, and so is writable.
            unsafe { offset.write(first_bad) };
        }
        checked.map_err(code_of)
    })
}
