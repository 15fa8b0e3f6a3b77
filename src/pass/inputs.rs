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

/// A list of addresses without its length. It is two scalars, so it travels in registers.
#[derive(Clone, Copy)]
pub(crate) struct Addresses {
    first: *const *const u8,
    /// The bytes from one address to the next.
    spacing: usize,
}

impl Addresses {
    /// # Safety
    ///
    /// The list must still exist, and be longer than `index`.
    #[inline(always)]
    pub(crate) unsafe fn at(self, index: usize) -> *const u8 {
        // SAFETY: the list has an address here.
        unsafe { *self.first.byte_add(index.wrapping_mul(self.spacing)) }
    }
}

/// Where some buffers start. It says nothing of their lengths, nor that they can be read.
// Invariant: `addresses` leads to `len` addresses that stay unchanged for `'a`.
#[derive(Clone, Copy)]
pub(crate) struct Inputs<'a> {
    addresses: Addresses,
    len: usize,
    list: PhantomData<&'a [*const u8]>,
}

impl<'a> Inputs<'a> {
    #[inline(always)]
    pub(crate) fn of_pointers(list: &'a [*const u8]) -> Self {
        let addresses = Addresses { first: list.as_ptr(), spacing: size_of::<*const u8>() };
        Self { addresses, len: list.len(), list: PhantomData }
    }

    #[inline(always)]
    pub(crate) fn of_slices(list: &'a [&'a [u8]]) -> Self {
        let first = list.as_ptr().wrapping_byte_add(ADDRESS_IN_SLICE).cast();
        let addresses = Addresses { first, spacing: size_of::<&[u8]>() };
        Self { addresses, len: list.len(), list: PhantomData }
    }

    /// # Safety
    ///
    /// The arguments must be the [`addresses`](Self::addresses) and [`len`](Self::len) of one list,
    /// which lives for `'a`.
    #[inline(always)]
    pub(crate) unsafe fn from_parts(addresses: Addresses, len: usize) -> Self {
        Self { addresses, len, list: PhantomData }
    }

    #[inline(always)]
    pub(crate) fn addresses(self) -> Addresses {
        self.addresses
    }

    #[inline(always)]
    pub(crate) fn len(self) -> usize {
        self.len
    }

    /// Where the first address is, where the list ends, and the bytes between two.
    #[inline(always)]
    pub(crate) fn as_raw(self) -> (*const *const u8, *const *const u8, usize) {
        let Addresses { first, spacing } = self.addresses;
        (first, first.wrapping_byte_add(self.len.wrapping_mul(spacing)), spacing)
    }

    #[inline(always)]
    pub(crate) fn iter(self) -> impl Iterator<Item = *const u8> + use<'a> {
        let (mut next, end, spacing) = self.as_raw();
        core::iter::from_fn(move || {
            // SAFETY: before the list's end, `next` is at one of its addresses.
            let address = if next == end { return None } else { unsafe { *next } };
            next = next.wrapping_byte_add(spacing);
            Some(address)
        })
    }

    /// The caller's own slices, if that is what the list holds.
    pub(crate) fn as_slices(self) -> Option<&'a [&'a [u8]]> {
        let first = self.addresses.first.wrapping_byte_sub(ADDRESS_IN_SLICE).cast();
        // SAFETY: only `of_slices` sets this spacing, so these are `len` slices that live for `'a`.
        let slices = || unsafe { slice::from_raw_parts(first, self.len) };
        (self.addresses.spacing == size_of::<&[u8]>()).then(slices)
    }

    #[inline(always)]
    pub(crate) fn get(self, index: usize) -> Option<*const u8> {
        // SAFETY: the list has this many addresses.
        if index < self.len { Some(unsafe { self.addresses.at(index) }) } else { None }
    }

    /// Removes the first `count` buffers, or all if there are fewer, and returns them.
    #[inline(always)]
    pub(crate) fn take(&mut self, count: usize) -> Self {
        let taken = Self { len: if count < self.len { count } else { self.len }, ..*self };
        let Addresses { first, spacing } = &mut self.addresses;
        *first = first.wrapping_byte_add(taken.len.wrapping_mul(*spacing));
        self.len = self.len.wrapping_sub(taken.len);
        taken
    }

    /// Removes the first buffer, and returns it.
    #[inline(always)]
    pub(crate) fn take_first(&mut self) -> Option<*const u8> {
        let first = self.get(0)?;
        self.take(1);
        Some(first)
    }
}
