//! What md and btrfs call, by Linux 7's names. raid6_exports.c offers them to older kernels too.
//!
//! Each takes a stripe as `disks` pointers: the data blocks, then P, then Q. They use `raw`, which
//! makes no slice of a block, because Linux breaks the rules of slices in two ways. A program can
//! change a page while it is being written to disk. And md, when it wants only one of P and Q, has
//! the other written to a scratch page that all CPUs share.

use core::ffi::{c_int, c_void};

use raid_xor::XorError;
use raid_xor::raid6::raw;

/// Computes P and Q from the data.
///
/// # Safety
///
/// `ptrs` must point to `disks` pointers, each to `bytes` bytes. P and Q must overlap no other.
#[no_mangle]
unsafe extern "C" fn raid6_gen_syndrome(disks: c_int, bytes: usize, ptrs: *mut *mut c_void) {
    // SAFETY: the caller vouches for the list, for the blocks' length, and that those which are
    // written stand apart.
    must_succeed(unsafe {
        let (data, p, q) = split(members(disks, ptrs));
        raw::generate(p, q, data, bytes)
    });
}

/// Adds the data blocks from `start` to `stop`, inclusive, into P and Q. To change those blocks, md
/// calls this with their old contents and then with their new.
///
/// # Safety
///
/// `ptrs` must point to `disks` pointers, each to `bytes` bytes. P and Q must overlap no other.
#[no_mangle]
unsafe extern "C" fn raid6_xor_syndrome(
    disks: c_int,
    start: c_int,
    stop: c_int,
    bytes: usize,
    ptrs: *mut *mut c_void,
) {
    let (start, stop) = (start as usize, stop as usize);
    // SAFETY: the caller vouches for the list, for the blocks' length, and that those which are
    // written stand apart.
    must_succeed(unsafe {
        let (data, p, q) = split(members(disks, ptrs));
        let Some(changed) = data.get(start..=stop) else { panic!("no blocks {start} to {stop}") };
        raw::accumulate(p, q, start, changed, bytes)
    });
}

/// Rebuilds two data blocks.
///
/// # Safety
///
/// `ptrs` must point to `disks` pointers, each to `bytes` bytes. The two lost blocks must overlap
/// no other.
#[no_mangle]
unsafe extern "C" fn raid6_recov_2data(
    disks: c_int,
    bytes: usize,
    first_lost: c_int,
    second_lost: c_int,
    ptrs: *mut *mut c_void,
) {
    let lost = [first_lost as usize, second_lost as usize];
    // SAFETY: the caller vouches for the list, for the blocks' length, and that those which are
    // written stand apart.
    must_succeed(unsafe { raw::recover(members(disks, ptrs), &lost, bytes) });
}

/// Rebuilds one data block, and P.
///
/// # Safety
///
/// `ptrs` must point to `disks` pointers, each to `bytes` bytes. The lost block and P must overlap
/// no other.
#[no_mangle]
unsafe extern "C" fn raid6_recov_datap(
    disks: c_int,
    bytes: usize,
    lost_data: c_int,
    ptrs: *mut *mut c_void,
) {
    let lost = [lost_data as usize, disks as usize - 2];
    // SAFETY: the caller vouches for the list, for the blocks' length, and that those which are
    // written stand apart.
    must_succeed(unsafe { raw::recover(members(disks, ptrs), &lost, bytes) });
}

/// Linux's list of pointers, as a slice.
///
/// # Safety
///
/// `ptrs` must point to `disks` pointers, which do not change during `'a`.
unsafe fn members<'a>(disks: c_int, ptrs: *mut *mut c_void) -> &'a [*mut u8] {
    // SAFETY: the caller vouches for the list, and all thin pointers have one layout.
    unsafe { core::slice::from_raw_parts(ptrs.cast(), disks as usize) }
}

/// A stripe's data blocks, its P and its Q.
fn split(members: &[*mut u8]) -> (&[*const u8], *mut u8, *mut u8) {
    let [data @ .., p, q] = members else { panic!("a RAID 6 stripe has no P and Q") };
    // SAFETY: `*mut u8` and `*const u8` have one layout.
    (unsafe { core::slice::from_raw_parts(data.as_ptr().cast(), data.len()) }, *p, *q)
}

/// Only a count or an index that Linux's own contract forbids is an error. The caller cannot be
/// told, and would write wrong bytes to disk, so it is stopped: a panic here is the kernel's `BUG`.
fn must_succeed(outcome: Result<(), XorError>) {
    if let Err(error) = outcome {
        panic!("{error}");
    }
}
