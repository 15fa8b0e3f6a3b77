//! The caller's list of buffers, read where it lies, whether it holds slices or pointers.

use core::marker::PhantomData;
use core::{mem, ptr, slice};

/// Where a slice keeps its address. Rust does not promise the order of its two words, so look.
const ADDRESS_IN_SLICE: usize = {
    let empty = ptr::slice_from_raw_parts(ptr::without_provenance::<u8>(1), 0);
    // SAFETY: the sizes are equal, or this would not compile, and both words are plain integers.
    match unsafe { mem::transmute::<*const [u8], [usize; 2]>(empty) } {
        [1, 0] => 0,
        [0, 1] => size_of::<usize>(),
        _ => panic!("a slice is not an address and a length"),
    }
};

/// Where some buffers start. It says nothing of their lengths, nor that they can be read.
///
/// It is two words, so it travels in registers.
// Invariant: `first` leads to `len()` addresses, `spacing()` apart, that stay unchanged for `'a`.
#[derive(Clone, Copy)]
pub(crate) struct Inputs<'a> {
    first: *const *const u8,
    /// Twice the number of buffers, plus one if the list holds slices.
    packed: usize,
    list: PhantomData<&'a [*const u8]>,
}

impl<'a> Inputs<'a> {
    #[inline]
    pub(crate) fn of_pointers(list: &'a [*const u8]) -> Self {
        Self { first: list.as_ptr(), packed: list.len() << 1, list: PhantomData }
    }

    #[inline]
    pub(crate) fn of_slices(list: &'a [&'a [u8]]) -> Self {
        let first = list.as_ptr().wrapping_byte_add(ADDRESS_IN_SLICE).cast();
        Self { first, packed: (list.len() << 1) | 1, list: PhantomData }
    }

    #[inline(always)]
    pub(crate) fn len(self) -> usize {
        self.packed >> 1
    }

    /// The bytes from one address to the next.
    #[inline(always)]
    fn spacing(self) -> usize {
        size_of::<*const u8>() + size_of::<usize>() * (self.packed & 1)
    }

    /// Where the first address is, and the bytes from one to the next.
    #[inline(always)]
    pub(super) fn as_raw(self) -> (*const *const u8, usize) {
        (self.first, self.spacing())
    }

    /// The caller's own slices, if that is what the list holds.
    pub(crate) fn as_slices(self) -> Option<&'a [&'a [u8]]> {
        let first = self.first.wrapping_byte_sub(ADDRESS_IN_SLICE).cast();
        // SAFETY: only `of_slices` sets this bit, so these are `len` slices that live for `'a`.
        (self.packed & 1 != 0).then(|| unsafe { slice::from_raw_parts(first, self.len()) })
    }

    #[inline(always)]
    pub(crate) fn get(self, index: usize) -> Option<*const u8> {
        let place = self.first.wrapping_byte_add(index.wrapping_mul(self.spacing()));
        // SAFETY: the list has an address at each index below its length.
        if index < self.len() { Some(unsafe { *place }) } else { None }
    }

    /// The first buffer, and the others.
    ///
    /// # Safety
    ///
    /// The list must not be empty.
    #[inline(always)]
    pub(crate) unsafe fn split_first(mut self) -> (*const u8, Self) {
        // SAFETY: there is a buffer to take.
        (unsafe { self.take_first().unwrap_unchecked() }, self)
    }

    /// Removes the first `count` buffers, or all if there are fewer, and returns them.
    #[inline]
    pub(crate) fn take(&mut self, count: usize) -> Self {
        let count = if count < self.len() { count } else { self.len() };
        let taken = Self { packed: (count << 1) | (self.packed & 1), ..*self };
        self.first = self.first.wrapping_byte_add(count.wrapping_mul(self.spacing()));
        self.packed = self.packed.wrapping_sub(count << 1);
        taken
    }

    /// Removes the first buffer, and returns it.
    #[inline]
    pub(crate) fn take_first(&mut self) -> Option<*const u8> {
        let first = self.get(0)?;
        self.take(1);
        Some(first)
    }
}
