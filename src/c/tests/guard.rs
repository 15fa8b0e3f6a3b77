//! The library's copy of a C guard. This file is its own process, since it changes the global choice.

#![cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::thread;

use raid_xor_c::*;

static SECTIONS: AtomicUsize = AtomicUsize::new(0);
static MIXED: AtomicBool = AtomicBool::new(false);

/// A guard whose `end` notices if another guard's `begin` opened the section.
fn guard<const ID: usize>() -> Guard {
    unsafe extern "C" fn begin<const ID: usize>(_: u32, token: *mut usize) -> bool {
        // SAFETY: the library passes a writable token.
        unsafe { token.write(ID) };
        true
    }
    extern "C" fn end<const ID: usize>(token: usize) {
        SECTIONS.fetch_add(1, Relaxed);
        MIXED.fetch_or(token != ID, Relaxed);
    }
    Guard { registers: !0, begin: Some(begin::<ID>), end: Some(end::<ID>) }
}

fn run_a_job() {
    let (mut dest, src) = ([0x0F_u8; 2048], [0x55_u8; 2048]);
    let srcs = [src.as_ptr().cast()];
    // SAFETY: both buffers have this length.
    let status = unsafe { raid_xor_gen(dest.as_mut_ptr().cast(), srcs.as_ptr(), 1, 2048) };
    assert!(status == RAID_XOR_OK && dest == [0x5A; 2048]);
}

#[test]
fn the_guard_is_copied_and_no_job_sees_half_of_one() {
    let mut short_lived = guard::<1>();
    // SAFETY: a user program's vector registers need no guard.
    assert_eq!(unsafe { raid_xor_init_with_guard(&short_lived) }, RAID_XOR_OK);
    *std::hint::black_box(&mut short_lived) = Guard { registers: 0, begin: None, end: None };
    run_a_job();
    assert_eq!(SECTIONS.load(Relaxed), 1);

    thread::scope(|scope| {
        let installer = scope.spawn(|| {
            for guard in [guard::<2>(), guard::<3>()].iter().cycle().take(20_000) {
                // SAFETY: these need no guard either, and only this thread installs one.
                assert_eq!(unsafe { raid_xor_init_with_guard(guard) }, RAID_XOR_OK);
            }
        });
        while !installer.is_finished() {
            run_a_job();
        }
    });
    assert!(!MIXED.load(Relaxed));
}
