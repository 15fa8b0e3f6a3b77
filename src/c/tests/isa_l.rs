//! What `cargo xtask c-test` cannot compare with ISA-L: the hidden init, and calls that crash there.

use std::ffi::{CStr, c_void};
use std::ptr::null_mut;

use raid_xor_c::*;

/// In turn, since another thread's first call could undo a forced choice.
#[test]
fn isa_l() {
    the_first_call_runs_init_and_bad_arguments_fail();
    xor_gen_counts_its_result_as_its_old_contents_wherever_it_is_a_source();
    a_result_that_lies_over_any_part_of_the_array_fails();
}

fn the_first_call_runs_init_and_bad_arguments_fail() {
    let mut memory: Vec<u8> = (0..258 * 32).map(|at: u32| ((at * at) >> 3) as u8).collect();
    let (before, base) = (memory.clone(), memory.as_mut_ptr().cast::<c_void>());
    let mut array: Vec<_> = (0..258).map(|at| base.wrapping_byte_add(at * 32)).collect();
    let all = [
        raid_xor_isal_xor_gen,
        raid_xor_isal_pq_gen,
        raid_xor_isal_xor_check,
        raid_xor_isal_pq_check,
    ];
    // SAFETY: each pointer is null or leads to 32 bytes, and the names are C strings.
    unsafe {
        for function in all {
            assert_eq!(function(4, 32, null_mut()), 1);
            assert_eq!(function(-4, 32, array.as_mut_ptr()), 1);
            assert_eq!(function(4, -32, array.as_mut_ptr()), 1);
            for first in [null_mut(), array[3].wrapping_byte_add(1)] {
                assert_eq!(function(4, 32, [first, array[1], array[2], array[3]].as_mut_ptr()), 1);
            }
        }
        assert_eq!(raid_xor_isal_pq_gen(258, 32, array.as_mut_ptr()), 1);
        array[0] = array[257];
        assert_eq!(raid_xor_isal_pq_gen(258, 32, array.as_mut_ptr()), 1);
        assert!(memory == before);

        assert!(*raid_xor_report() != 0 && *raid_xor_raid6_report() != 0);
        // It runs once, and so leaves a later choice alone.
        assert_eq!(raid_xor_force(c"8regs".as_ptr()), RAID_XOR_OK);
        assert_eq!(raid_xor_raid6_force(c"int".as_ptr()), RAID_XOR_OK);
        assert_eq!(all.map(|function| function(4, 0, array.as_mut_ptr())), [0; 4]);
        assert_eq!(CStr::from_ptr(raid_xor_active_name()), c"8regs");
        assert_eq!(CStr::from_ptr(raid_xor_raid6_active_name()), c"int");
    }
}

fn xor_gen_counts_its_result_as_its_old_contents_wherever_it_is_a_source() {
    for places in 0..1_usize << 6 {
        // Each buffer holds its own bit, so the sum shows which went in.
        let mut buffers: [[u8; 333]; 7] = std::array::from_fn(|at| [1 << at; 333]);
        let own = buffers.each_mut().map(|buffer| buffer.as_mut_ptr().cast::<c_void>());
        let mut array: [_; 7] =
            std::array::from_fn(|at| own[if places >> at & 1 != 0 { 6 } else { at }]);
        // SAFETY: every buffer has this length.
        assert_eq!(unsafe { raid_xor_isal_xor_gen(7, 333, array.as_mut_ptr()) }, 0);
        let expected = (!places & 0x3F) as u8 | (places.count_ones() as u8 & 1) << 6;
        assert_eq!(buffers[6], [expected; 333], "the result at {places:b}");
    }
}

fn a_result_that_lies_over_any_part_of_the_array_fails() {
    let functions = [raid_xor_isal_xor_gen, raid_xor_isal_pq_gen, raid_xor_isal_pq_gen];
    for (function, result) in functions.into_iter().zip([3, 3, 2]) {
        for slot in 0..4 {
            let mut buffers = [[0xFF_u8; 32]; 4];
            // Four pointers, and room for a result that starts at the last of them.
            let mut room = [null_mut::<c_void>(); 12];
            room[..4].copy_from_slice(&buffers.each_mut().map(|it| it.as_mut_ptr().cast()));
            let array = room.as_mut_ptr();
            // SAFETY: the array has four pointers, and each leads to 32 bytes.
            unsafe {
                array.add(result).write(array.add(slot).cast());
                assert_eq!(function(4, 32, array), 1, "result {result} over slot {slot}");
            }
            assert!(buffers == [[0xFF; 32]; 4] && room[4..] == [null_mut(); 8]);
        }
    }
}
