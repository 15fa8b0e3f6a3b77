//! Checks C's pointers. A short job takes a few nanoseconds, so a buffer costs only two comparisons.

use core::ffi::{c_int, c_void};
use core::slice;

use crate::status::{RAID_XOR_ERR_LENGTH, RAID_XOR_ERR_NULL, RAID_XOR_ERR_OVERLAP};

/// The bytes that a job will write.
///
/// Invariant: `len` is at most `isize::MAX`.
#[derive(Clone, Copy)]
pub(crate) struct Written {
    start: usize,
    len: usize,
}

impl Written {
    /// No bytes at address 0, which only a buffer that wraps round the end of memory would overlap.
    pub(crate) const NOTHING: Self = Self { start: 0, len: 0 };

    #[inline(always)]
    pub(crate) fn new(start: *mut c_void, len: usize) -> Result<Self, c_int> {
        require_not_null(start)?;
        require_possible::<u8>(len)?;
        Ok(Self { start: start.addr(), len })
    }

    /// A result that the caller may not want.
    #[inline(always)]
    pub(crate) fn optional<T>(result: *mut T) -> Self {
        Self { start: result.addr(), len: if result.is_null() { 0 } else { size_of::<T>() } }
    }

    /// Room for `capacity` results. With room for none, it may be null.
    #[inline(always)]
    pub(crate) fn array<T>(results: *mut T, capacity: usize) -> Result<Self, c_int> {
        if capacity == 0 {
            return Ok(Self::NOTHING);
        }
        require_possible::<T>(capacity)?;
        Self::new(results.cast(), capacity * size_of::<T>())
    }

    /// Checks that no buffer of `len` bytes is null, or shares a byte with these.
    #[inline(always)]
    pub(crate) fn require_apart(self, buffers: &[*const u8], len: usize) -> Result<(), c_int> {
        require_possible::<u8>(len)?;
        // A buffer overlaps if it starts from `len - 1` bytes before these, to their last.
        let lowest = self.start.wrapping_sub(len).wrapping_add(1);
        let overlapping_starts = (self.len + len).saturating_sub(1);
        buffers.iter().try_for_each(|&buffer| {
            require_not_null(buffer)?;
            require(buffer.addr().wrapping_sub(lowest) >= overlapping_starts, RAID_XOR_ERR_OVERLAP)
        })
    }

    /// Checks that an array which the job reads shares no byte with these.
    #[inline(always)]
    pub(crate) fn require_apart_from<T>(self, array: &[T]) -> Result<(), c_int> {
        if array.is_empty() {
            return Ok(());
        }
        self.require_apart(&[array.as_ptr().cast()], size_of_val(array))
    }

    /// Checks both an array of buffers, and each buffer in it.
    #[inline(always)]
    pub(crate) fn require_apart_from_list(
        self,
        buffers: &[*const u8],
        len: usize,
    ) -> Result<(), c_int> {
        self.require_apart_from(buffers)?;
        self.require_apart(buffers, len)
    }
}

/// C's array as a slice. An empty one may be null.
///
/// # Safety
///
/// `array` must be null, or lead to `count` items that stay unchanged for `'a`. So a job must check
/// that the slice is apart from what it writes, before it writes.
#[inline(always)]
pub(crate) unsafe fn list<'a, T>(array: *const T, count: usize) -> Result<&'a [T], c_int> {
    if count == 0 {
        return Ok(&[]);
    }
    require_possible::<T>(count)?;
    require_not_null(array)?;
    // SAFETY: `array` is not null, so it has `count` items, and they will not change.
    Ok(unsafe { slice::from_raw_parts(array, count) })
}

#[inline(always)]
pub(crate) fn require_not_null<T>(pointer: *const T) -> Result<(), c_int> {
    require(!pointer.is_null(), RAID_XOR_ERR_NULL)
}

/// No object has more than `isize::MAX` bytes.
#[inline(always)]
fn require_possible<T>(count: usize) -> Result<(), c_int> {
    require(count <= isize::MAX as usize / size_of::<T>(), RAID_XOR_ERR_LENGTH)
}

#[inline(always)]
fn require(condition: bool, error: c_int) -> Result<(), c_int> {
    if !condition {
        core::hint::cold_path();
        return Err(error);
    }
    Ok(())
}
