//! Checks C's pointers, and makes slices of them.

use core::ffi::{c_int, c_void};
use core::mem::MaybeUninit;
use core::slice;

use crate::{RAID_XOR_ERR_LENGTH, RAID_XOR_ERR_NULL, RAID_XOR_ERR_OVERLAP};

/// How many slices fit on the stack at once.
pub(crate) const GROUP: usize = 64;

/// Some bytes that start at an address other than null.
#[derive(Clone, Copy)]
pub(crate) struct Extent {
    start: usize,
    len: usize,
}

impl Extent {
    #[inline]
    pub(crate) fn new(start: *const c_void, len: usize) -> Result<Self, c_int> {
        if start.is_null() {
            Err(RAID_XOR_ERR_NULL)
        } else if isize::try_from(len).is_err() {
            Err(RAID_XOR_ERR_LENGTH)
        } else {
            Ok(Self { start: start.addr(), len })
        }
    }

    #[inline]
    pub(crate) fn require_apart_from(self, other: Self) -> Result<(), c_int> {
        let starts_in = |a: Self, b: Self| a.start.wrapping_sub(b.start) < b.len;
        if starts_in(self, other) || starts_in(other, self) {
            Err(RAID_XOR_ERR_OVERLAP)
        } else {
            Ok(())
        }
    }
}

/// The array `buffers`, once it and each buffer are found to be neither null nor part of `dest`.
///
/// # Safety
///
/// `buffers` must be null, or point to `count` pointers.
#[inline]
pub(crate) unsafe fn checked<'a>(
    buffers: *const *const c_void,
    count: usize,
    len: usize,
    dest: Option<Extent>,
) -> Result<&'a [*const c_void], c_int> {
    if count == 0 {
        return Ok(&[]);
    }
    let check = |start, len| {
        let extent = Extent::new(start, len)?;
        dest.map_or(Ok(()), |dest| dest.require_apart_from(extent))
    };
    check(buffers.cast(), count.saturating_mul(size_of::<*const c_void>()))?;
    // SAFETY: the caller's contract, and nothing writes to the array.
    let buffers = unsafe { slice::from_raw_parts(buffers, count) };
    buffers.iter().try_for_each(|&start| check(start, len))?;
    Ok(buffers)
}

/// Room for one group of slices.
pub(crate) struct Slices<'a>([MaybeUninit<&'a [u8]>; GROUP]);

impl<'a> Slices<'a> {
    #[inline]
    pub(crate) fn new() -> Self {
        Self([MaybeUninit::uninit(); GROUP])
    }

    /// `len` bytes from `offset` in each of the first [`GROUP`] buffers.
    ///
    /// # Safety
    ///
    /// Those bytes must be readable, and stay unchanged for `'a`.
    #[inline]
    pub(crate) unsafe fn of(
        &mut self,
        buffers: &[*const c_void],
        offset: usize,
        len: usize,
    ) -> &[&'a [u8]] {
        for (slot, buffer) in self.0.iter_mut().zip(buffers) {
            // SAFETY: `offset..offset + len` is readable in this buffer, and unchanged for `'a`.
            slot.write(unsafe { slice::from_raw_parts(buffer.cast::<u8>().add(offset), len) });
        }
        // SAFETY: the loop has written this many.
        unsafe { slice::from_raw_parts(self.0.as_ptr().cast(), buffers.len().min(GROUP)) }
    }
}
