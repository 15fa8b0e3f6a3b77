//! Takes the place of the example's `raid6_main.rs`, to show that the tests notice a wrong Q.
//!
//! It gives the data blocks their coefficients in reverse order, as OpenZFS does. That is a sound
//! RAID 6, which recovers all that it wrote, so only the stock module can tell.
//!
//! Nor can KUnit, which has no known answer. For it, one bit of one Q is spoiled as well.

#[path = "../../examples/linux/raid6_tables.rs"]
mod raid6_tables;

use core::sync::atomic::{AtomicU32, Ordering};

use kernel::prelude::*;
use raid_xor::raid6::raw;

module! {
    type: WrongRaid6,
    name: "raid6_pq",
    description: "Wrong RAID 6 parity, for tests",
    license: "Dual MIT/GPL",
}

struct WrongRaid6;

impl kernel::Module for WrongRaid6 {
    fn init(_: &'static ThisModule) -> Result<Self> {
        Ok(Self)
    }
}

/// A stripe whose data blocks are listed from last to first.
struct Reversed {
    members: [*mut u8; 64],
    data_blocks: usize,
}

impl Reversed {
    /// # Safety
    ///
    /// `ptrs` must point to `disks` pointers.
    unsafe fn new(disks: i32, ptrs: *const *mut u8) -> Self {
        let (mut members, disks) = ([core::ptr::null_mut(); 64], disks as usize);
        // SAFETY: the caller vouches for the list.
        members[..disks].copy_from_slice(unsafe { core::slice::from_raw_parts(ptrs, disks) });
        members[..disks - 2].reverse();
        Self { members, data_blocks: disks - 2 }
    }

    /// Where Linux's data block `index` now is.
    fn place(&self, index: i32) -> usize {
        self.data_blocks - 1 - index as usize
    }

    fn all(&self) -> &[*mut u8] {
        &self.members[..self.data_blocks + 2]
    }

    fn sources(&self) -> [*const u8; 64] {
        self.members.map(<*mut u8>::cast_const)
    }

    fn p_and_q(&self) -> (*mut u8, *mut u8) {
        (self.members[self.data_blocks], self.members[self.data_blocks + 1])
    }
}

/// # Safety
///
/// `ptrs` must point to `disks` pointers, each to `bytes` bytes that overlap no block that is written.
#[no_mangle]
unsafe extern "C" fn raid6_gen_syndrome(disks: i32, bytes: usize, ptrs: *const *mut u8) {
    static SHORT_CALLS: AtomicU32 = AtomicU32::new(0);
    // SAFETY: the caller vouches for the list and the blocks.
    unsafe {
        let stripe = Reversed::new(disks, ptrs);
        let (p, q) = stripe.p_and_q();
        raw::generate(p, q, &stripe.sources()[..stripe.data_blocks], bytes).unwrap();
        // md passes only whole pages. KUnit compares its second result with its first, and is too
        // slow at printing for more than one failure.
        if bytes < 4096 && SHORT_CALLS.fetch_add(1, Ordering::Relaxed) == 1 {
            *q.add(bytes - 1) ^= 1;
        }
    }
}

/// # Safety
///
/// `ptrs` must point to `disks` pointers, each to `bytes` bytes that overlap no block that is written.
#[no_mangle]
unsafe extern "C" fn raid6_xor_syndrome(
    disks: i32,
    start: i32,
    stop: i32,
    bytes: usize,
    ptrs: *const *mut u8,
) {
    // SAFETY: the caller vouches for the list and the blocks.
    unsafe {
        let stripe = Reversed::new(disks, ptrs);
        let ((p, q), first, last) = (stripe.p_and_q(), stripe.place(stop), stripe.place(start));
        raw::accumulate(p, q, first, &stripe.sources()[first..=last], bytes).unwrap();
    }
}

/// # Safety
///
/// `ptrs` must point to `disks` pointers, each to `bytes` bytes that overlap no block that is written.
#[no_mangle]
unsafe extern "C" fn raid6_recov_2data(
    disks: i32,
    bytes: usize,
    first: i32,
    second: i32,
    ptrs: *const *mut u8,
) {
    // SAFETY: the caller vouches for the list and the blocks.
    unsafe {
        let stripe = Reversed::new(disks, ptrs);
        raw::recover(stripe.all(), &[stripe.place(first), stripe.place(second)], bytes).unwrap();
    }
}

/// # Safety
///
/// `ptrs` must point to `disks` pointers, each to `bytes` bytes that overlap no block that is written.
#[no_mangle]
unsafe extern "C" fn raid6_recov_datap(disks: i32, bytes: usize, lost: i32, ptrs: *const *mut u8) {
    // SAFETY: the caller vouches for the list and the blocks.
    unsafe {
        let stripe = Reversed::new(disks, ptrs);
        raw::recover(stripe.all(), &[stripe.place(lost), stripe.data_blocks], bytes).unwrap();
    }
}
