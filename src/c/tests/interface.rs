//! The C entry points, called as C calls them.

use std::ffi::{CStr, CString, c_void};
use std::ptr::{null, null_mut};

use raid_xor_c::*;

#[test]
fn the_header_matches_the_source() {
    // `UPDATE_EXPECT=1 cargo test -p raid-xor-c` rewrites it.
    let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR"));
    let config = cbindgen::Config::from_file(folder.join("cbindgen.toml")).unwrap();
    let builder = cbindgen::Builder::new().with_config(config).with_src(folder.join("lib.rs"));
    let mut header = Vec::new();
    builder.generate().unwrap().write(&mut header);
    expect_test::expect_file!["../raid_xor.h"].assert_eq(&String::from_utf8(header).unwrap());
}

fn noise(len: usize, seed: usize) -> Vec<u8> {
    (0..len).map(|at| (((at + 1) * (2 * seed + 1)).wrapping_mul(0x9E37_79B1) >> 17) as u8).collect()
}

#[test]
fn jobs_are_right_on_either_side_of_a_group() {
    for (count, len) in
        [0, 1, 2, 63, 64, 65, 128, 129, 200].into_iter().flat_map(|n| [(n, 0), (n, 1), (n, 1301)])
    {
        let srcs: Vec<_> = (0..count).map(|seed| noise(len, seed)).collect();
        let sum: Vec<u8> =
            (0..len).map(|at| srcs.iter().fold(0, |sum, src| sum ^ src[at])).collect();
        let mut stripe: Vec<*const c_void> = srcs.iter().map(|src| src.as_ptr().cast()).collect();
        let mut dest = noise(len, 999);
        let (parity, mut offset) = (dest.as_mut_ptr(), usize::MAX);
        stripe.push(parity.cast());
        // SAFETY: every buffer holds `len` bytes, and `stripe` has `count + 1` of them.
        unsafe {
            assert_eq!(raid_xor_parity(parity.cast(), stripe.as_ptr(), count, len), RAID_XOR_OK);
            assert_eq!(std::slice::from_raw_parts(parity, len), sum);
            assert_eq!(raid_xor_check(stripe.as_ptr(), count + 1, len, &mut offset), RAID_XOR_OK);
            assert_eq!(offset, usize::MAX);
            for bad in [len / 2, len.wrapping_sub(1)].into_iter().filter(|&bad| bad < len) {
                *parity.add(bad) ^= 1;
                assert_eq!(
                    raid_xor_check(stripe.as_ptr(), count + 1, len, null_mut()),
                    RAID_XOR_MISMATCH
                );
                assert_eq!(
                    raid_xor_check(stripe.as_ptr(), count + 1, len, &mut offset),
                    RAID_XOR_MISMATCH
                );
                assert_eq!(offset, bad);
                *parity.add(bad) ^= 1;
            }
            assert_eq!(raid_xor_gen(parity.cast(), stripe.as_ptr(), count, len), RAID_XOR_OK);
        }
        assert_eq!(dest, vec![0; len]);
    }
}

#[test]
fn any_shared_byte_is_an_overlap_and_neighbours_are_not() {
    for start in 0..=200 {
        let mut memory = noise(400, 1);
        let base = memory.as_mut_ptr().cast::<c_void>();
        let [moving, fixed, far] = [start, 100, 320].map(|at| base.wrapping_byte_add(at));
        let overlaps = start.abs_diff(100) < 80;
        // The bad source comes last, after a whole group that could have been written.
        let mut srcs = vec![far.cast_const(); 70];
        srcs.push(fixed);
        // SAFETY: every buffer is 80 bytes within `memory`.
        let statuses = unsafe {
            [
                raid_xor_gen(moving, srcs.as_ptr(), 71, 80),
                raid_xor_parity(moving, srcs.as_ptr(), 71, 80),
                raid_xor_update(moving, fixed, far, 80),
                raid_xor_update(moving, far, fixed, 80),
                raid_xor_update(far, moving, fixed, 80),
            ]
        };
        assert_eq!(
            statuses,
            [if overlaps { RAID_XOR_ERR_OVERLAP } else { RAID_XOR_OK }; 5],
            "at {start}"
        );
        assert_eq!(memory == noise(400, 1), overlaps);
    }
}

#[test]
fn bad_pointers_and_lengths_are_errors_that_write_nothing() {
    let (mut first, mut second, src) = ([1_u8; 8], [2_u8; 8], [4_u8; 8]);
    let (dest, data, src) =
        (first.as_mut_ptr().cast(), second.as_mut_ptr().cast(), src.as_ptr().cast());
    let mut srcs = [src, null()];
    let srcs = srcs.as_mut_ptr();
    // SAFETY: each call is refused before it reads a buffer, or has nothing to read.
    unsafe {
        for job in [raid_xor_gen, raid_xor_parity] {
            assert_eq!(job(null_mut(), srcs, 1, 8), RAID_XOR_ERR_NULL);
            assert_eq!(job(dest, null(), 1, 8), RAID_XOR_ERR_NULL);
            assert_eq!(job(dest, srcs, 2, 8), RAID_XOR_ERR_NULL);
            assert_eq!(job(dest, srcs, 1, usize::MAX), RAID_XOR_ERR_LENGTH);
            assert_eq!(job(dest, srcs, usize::MAX, 8), RAID_XOR_ERR_LENGTH);
            assert_eq!(job(srcs.cast(), srcs, 1, 8), RAID_XOR_ERR_OVERLAP);
        }
        assert_eq!(raid_xor_gen(dest, null(), 0, 8), RAID_XOR_OK);
        assert_eq!(raid_xor_update(null_mut(), data, src, 8), RAID_XOR_ERR_NULL);
        assert_eq!(raid_xor_update(dest, null_mut(), src, 8), RAID_XOR_ERR_NULL);
        assert_eq!(raid_xor_update(dest, data, null(), 8), RAID_XOR_ERR_NULL);
        assert_eq!(raid_xor_check(null(), 1, 8, null_mut()), RAID_XOR_ERR_NULL);
        assert_eq!(raid_xor_check(srcs, 2, 8, null_mut()), RAID_XOR_ERR_NULL);
        assert_eq!(raid_xor_force(null()), RAID_XOR_ERR_NULL);
        assert_eq!(raid_xor_init_with_guard(null()), RAID_XOR_ERR_NULL);
    }
    assert_eq!((first, second), ([1; 8], [2; 8]));
}

#[test]
fn every_template_can_be_forced_and_named_under_a_guard_of_callbacks() {
    extern "C" fn begin(_: u32, _: *mut usize) -> bool {
        true
    }
    extern "C" fn end(_: usize) {}
    static HALF: Guard = Guard { registers: !0, begin: Some(begin), end: None };
    static WHOLE: Guard = Guard { registers: !0, begin: Some(begin), end: Some(end) };

    // SAFETY: user space needs no guard, and the names are C strings.
    unsafe {
        assert_eq!(raid_xor_init_with_guard(&HALF), RAID_XOR_ERR_NULL);
        assert_eq!(raid_xor_init_with_guard(&WHOLE), RAID_XOR_OK);
        assert_eq!(raid_xor_force(c"avx5".as_ptr()), RAID_XOR_ERR_NAME);
        for template in raid_xor::xor_templates() {
            let name = CString::new(template.name()).unwrap();
            assert_eq!(raid_xor_force(name.as_ptr()), RAID_XOR_OK);
            assert_eq!(CStr::from_ptr(raid_xor_active_name()), &*name);
            assert_eq!(template.self_test(), Ok(()));
        }
    }
}
