//! Lists the caller's buffers on the stack, in one walk of its iterator.

use core::marker::PhantomData;
use core::mem::MaybeUninit;
use core::slice;

use super::MAX_MEMBERS;
use crate::error::{Buffer, XorError};

/// Room for a stripe's addresses.
pub(super) type Room = [MaybeUninit<*const u8>; MAX_MEMBERS];
pub(super) const EMPTY: Room = [MaybeUninit::uninit(); MAX_MEMBERS];

/// Some buffers of one length.
pub(super) struct Members<'r> {
    pub(super) starts: &'r [*const u8],
    pub(super) len: usize,
}

impl<'r> Members<'r> {
    /// Lists `buffers` at the start of `room`. They must all be `len` long or, without that, as long as
    /// the first. It stops at one too many, so that an endless iterator is an error too.
    #[inline(always)]
    pub(super) fn gather(
        room: &'r mut Room,
        buffers: impl Iterator<Item = *const [u8]>,
        mut len: Option<usize>,
        name: impl Fn(usize) -> Buffer,
    ) -> Result<Self, XorError> {
        let mut count = 0;
        for buffer in buffers {
            let too_many = XorError::MemberCount { count: MAX_MEMBERS + 1, most: MAX_MEMBERS };
            let place = room.get_mut(count).ok_or(too_many)?;
            name(count).require_length(buffer.len(), *len.get_or_insert(buffer.len()))?;
            place.write(buffer.cast());
            count += 1;
        }
        // SAFETY: the loop has written this many places.
        let starts = unsafe { slice::from_raw_parts(room.as_ptr().cast(), count) };
        Ok(Self { starts, len: len.unwrap_or(0) })
    }
}

/// A list that a scrub keeps, of buffers that are borrowed for `'a`.
pub(super) struct KeptList<'a>(pub(super) Room, pub(super) PhantomData<&'a [u8]>);

// SAFETY: it stands for shared slices of bytes, which any thread may hold.
unsafe impl Send for KeptList<'_> {}
// SAFETY: a shared reference gives out only addresses.
unsafe impl Sync for KeptList<'_> {}

impl KeptList<'_> {
    /// # Safety
    ///
    /// At least `count` buffers must have been gathered into the room.
    #[inline(always)]
    pub(super) unsafe fn first(&self, count: usize) -> &[*const u8] {
        // SAFETY: that many places are written.
        unsafe { slice::from_raw_parts(self.0.as_ptr().cast(), count) }
    }
}
