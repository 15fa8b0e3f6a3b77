//! The four jobs.

use core::ffi::{c_int, c_void};
use core::slice;

use raid_xor::XorError;

use crate::buffers::{Extent, GROUP, Slices, checked};
use crate::{RAID_XOR_MISMATCH, RAID_XOR_OK};

// Every slice made here has the same length, so the library reports no `LengthMismatch`.

#[inline]
fn status(job: impl FnOnce() -> Result<(), c_int>) -> c_int {
    job().err().unwrap_or(RAID_XOR_OK)
}

/// XORs `dest.len()` bytes from `offset` in each source into `dest`, or with `OVERWRITE`, over it.
///
/// # Safety
///
/// Those bytes must be readable, and apart from `dest`.
#[inline(always)]
unsafe fn fold<const OVERWRITE: bool>(dest: &mut [u8], srcs: &[*const c_void], offset: usize) {
    let (mut slices, len) = (Slices::new(), dest.len());
    // SAFETY: each source is readable for `len` bytes from `offset`, and none is `dest`.
    let first = unsafe { slices.of(srcs, offset, len) };
    _ = if OVERWRITE { raid_xor::xor_parity(dest, first) } else { raid_xor::xor_gen(dest, first) };
    for group in srcs.get(GROUP..).unwrap_or_default().chunks(GROUP) {
        // SAFETY: `group` is more of the same sources.
        _ = raid_xor::xor_gen(dest, unsafe { slices.of(group, offset, len) });
    }
}

/// # Safety
///
/// As for [`raid_xor_gen`].
#[inline(always)]
unsafe fn checked_fold<const OVERWRITE: bool>(
    dest: *mut c_void,
    srcs: *const *const c_void,
    count: usize,
    len: usize,
) -> c_int {
    // SAFETY: the caller vouches for the memory; `checked` rules out null and overlap.
    status(|| unsafe {
        let srcs = checked(srcs, count, len, Some(Extent::new(dest, len)?))?;
        fold::<OVERWRITE>(slice::from_raw_parts_mut(dest.cast(), len), srcs, 0);
        Ok(())
    })
}

/// XORs every source into `dest`, as Linux's xor_gen does.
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
    // SAFETY: the pointers are null or valid, which is all that `checked_fold` asks.
    unsafe { checked_fold::<false>(dest, srcs, count, len) }
}

/// Sets `dest` to the XOR of the sources: a stripe's parity, or a lost member from the others.
///
/// # Safety
///
/// As for raid_xor_gen.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn raid_xor_parity(
    dest: *mut c_void,
    srcs: *const *const c_void,
    count: usize,
    len: usize,
) -> c_int {
    // SAFETY: the pointers are null or valid, which is all that `checked_fold` asks.
    unsafe { checked_fold::<true>(dest, srcs, count, len) }
}

/// Replaces one block of a stripe in one pass: parity ^= data ^ new_data, and data = new_data.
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
        let [a, b, c] =
            [Extent::new(parity, len)?, Extent::new(data, len)?, Extent::new(new_data, len)?];
        a.require_apart_from(b).and(a.require_apart_from(c)).and(b.require_apart_from(c))?;
        // SAFETY: the caller vouches for the memory, and no two buffers overlap.
        _ = unsafe {
            raid_xor::xor_update(
                slice::from_raw_parts_mut(parity.cast(), len),
                slice::from_raw_parts_mut(data.cast(), len),
                slice::from_raw_parts(new_data.cast(), len),
            )
        };
        Ok(())
    })
}

/// Checks that a stripe's members XOR to zero. If not, it returns RAID_XOR_MISMATCH, and stores the
/// first bad byte's place in `offset` unless that is null.
///
/// # Safety
///
/// Each buffer must be null or lead to `len` bytes, and `bufs` to `count` pointers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn raid_xor_check(
    bufs: *const *const c_void,
    count: usize,
    len: usize,
    offset: *mut usize,
) -> c_int {
    // SAFETY: the caller vouches for the memory; `checked` rules out null.
    status(|| unsafe {
        let bufs = checked(bufs, count, len, None)?;
        let bad_byte = if count <= GROUP { check_few(bufs, len) } else { check_many(bufs, len) };
        let Some(bad_byte) = bad_byte else { return Ok(()) };
        if !offset.is_null() {
            offset.write(bad_byte);
        }
        Err(RAID_XOR_MISMATCH)
    })
}

#[inline]
fn first_bad_byte(bufs: &[&[u8]]) -> Option<usize> {
    match raid_xor::xor_check(bufs) {
        Err(XorError::ParityMismatch { offset }) => Some(offset),
        _ => None,
    }
}

/// # Safety
///
/// Each buffer must hold `len` bytes.
#[inline(never)]
unsafe fn check_few(bufs: &[*const c_void], len: usize) -> Option<usize> {
    let mut slices = Slices::new();
    // SAFETY: each buffer holds `len` bytes, and a check writes to none.
    first_bad_byte(unsafe { slices.of(bufs, 0, len) })
}

/// # Safety
///
/// Each buffer must hold `len` bytes.
#[inline(never)]
unsafe fn check_many(bufs: &[*const c_void], len: usize) -> Option<usize> {
    const PIECE: usize = 512;
    let mut sums = [0; PIECE];
    (0..len).step_by(PIECE).find_map(|start| {
        let sums = &mut sums[..PIECE.min(len - start)];
        // SAFETY: the piece lies within each buffer.
        unsafe { fold::<true>(sums, bufs, start) };
        Some(start + first_bad_byte(&[sums])?)
    })
}
