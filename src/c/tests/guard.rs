//! The library's copy of a C guard. This file is its own process, since it changes the global choice.

#![cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use raid_xor_c::*;

#[test]
fn the_callers_guard_need_not_outlive_init() {
    static SECTIONS: AtomicUsize = AtomicUsize::new(0);
    extern "C" fn begin(_: u32, _: *mut usize) -> bool {
        true
    }
    extern "C" fn end(_: usize) {
        SECTIONS.fetch_add(1, Relaxed);
    }
    let mut guard = Guard { registers: !0, begin: Some(begin), end: Some(end) };
    // SAFETY: a user program's vector registers need no guard.
    assert_eq!(unsafe { raid_xor_init_with_guard(&guard) }, RAID_XOR_OK);
    *std::hint::black_box(&mut guard) = Guard { registers: 0, begin: None, end: None };

    let (mut dest, src) = ([0x0F_u8; 2048], [0x55_u8; 2048]);
    let srcs = [src.as_ptr().cast()];
    // SAFETY: both buffers have this length.
    let status = unsafe { raid_xor_gen(dest.as_mut_ptr().cast(), srcs.as_ptr(), 1, 2048) };
    assert_eq!((status, dest, SECTIONS.load(Relaxed)), (RAID_XOR_OK, [0x5A; 2048], 1));
}
