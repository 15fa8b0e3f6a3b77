//! Lists the caller's buffers on the stack, in one walk of its iterator.

use core::marker::PhantomData;
use core::mem::MaybeUninit;
use core::slice;

use super::MAX_MEMBERS;
use crate::error::{Buffer, XorError};

/// Some buffers of one length, borrowed for `'a`.
// Invariant: the first `count` places are written, each with the start of `len` bytes.
pub(super) struct Members<'a> {
    places: [MaybeUninit<*const u8>; MAX_MEMBERS],
    count: usize,
    pub(super) len: usize,
    buffers: PhantomData<&'a [u8]>,
}

// SAFETY: it stands for borrowed byte slices, which any thread may hold.
unsafe impl Send for Members<'_> {}
// SAFETY: a shared reference gives out only addresses.
unsafe impl Sync for Members<'_> {}

impl Members<'_> {
    #[inline(always)]
    pub(super) fn new() -> Self {
        Self {
            places: [MaybeUninit::uninit(); MAX_MEMBERS],
            count: 0,
            len: 0,
            buffers: PhantomData,
        }
    }

    /// Lists `buffers`, which must all be `len` long or, without that, as long as the first. It stops
    /// at one too many, so that an endless iterator is an error too.
    #[inline(always)]
    pub(super) fn gather(
        &mut self,
        buffers: impl Iterator<Item = *const [u8]>,
        mut len: Option<usize>,
        name: impl Fn(usize) -> Buffer,
    ) -> Result<(), XorError> {
        let mut count = 0;
        for buffer in buffers {
            let too_many = XorError::MemberCount { count: MAX_MEMBERS + 1, most: MAX_MEMBERS };
            let place = self.places.get_mut(count).ok_or(too_many)?;
            name(count).require_length(buffer.len(), *len.get_or_insert(buffer.len()))?;
            place.write(buffer.cast());
            count += 1;
        }
        (self.count, self.len) = (count, len.unwrap_or(0));
        Ok(())
    }

    /// Where each buffer starts.
    #[inline(always)]
    pub(super) fn starts(&self) -> &[*const u8] {
        // SAFETY: `gather` has written this many places.
        unsafe { slice::from_raw_parts(self.places.as_ptr().cast(), self.count) }
    }
}
