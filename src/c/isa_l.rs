//! What `isa-l/raid.h` calls: ISA-L's four RAID functions, with its rules for what passes.
//!
//! Each takes `vects` pointers in `array`, of which the results come last, and returns 0 or 1.

use core::ffi::{c_int, c_void};
use core::ptr;

use crate::arguments::{Written, list};
use crate::in_place;
use crate::report::{self, Report};
use crate::status::{RAID_XOR_ERR_COUNT, RAID_XOR_ERR_OVERLAP, RAID_XOR_OK, status};
use crate::{raid_xor_check, raid_xor_init, raid_xor_parity};
use crate::{raid_xor_raid6_check, raid_xor_raid6_generate, raid_xor_raid6_init};

/// What ISA-L asks of one function's arguments.
struct Rules {
    least_vects: usize,
    len_multiple: usize,
    /// How many of the buffers, at the end, it writes.
    results: usize,
}

const XOR_GEN: Rules = Rules { least_vects: 3, len_multiple: 1, results: 1 };
const XOR_CHECK: Rules = Rules { least_vects: 2, len_multiple: 1, results: 0 };
const PQ_GEN: Rules = Rules { least_vects: 4, len_multiple: 32, results: 2 };
const PQ_CHECK: Rules = Rules { least_vects: 4, len_multiple: 16, results: 0 };

impl Rules {
    /// Runs `job` on the buffers and their length, if the arguments keep the rules.
    ///
    /// # Safety
    ///
    /// `array` must be null, or lead to `vects` pointers.
    #[inline(always)]
    unsafe fn apply(
        &self,
        (vects, len, array): (c_int, c_int, *mut *mut c_void),
        job: impl FnOnce(&[*const u8], usize) -> c_int,
    ) -> c_int {
        let count = usize::try_from(vects).ok().filter(|&count| count >= self.least_vects);
        let len = usize::try_from(len).ok().filter(|len| len % self.len_multiple == 0);
        let passed = match (count, len) {
            (Some(_), Some(0)) => true,
            // SAFETY: `array` is null, or leads to `count` pointers. The job runs only if it will
            // write none of them.
            (Some(count), Some(len)) => unsafe { list(array.cast(), count) }.is_ok_and(|buffers| {
                self.require_results_apart_from(buffers, len).is_ok()
                    && job(buffers, len) == RAID_XOR_OK
            }),
            _ => false,
        };
        c_int::from(!passed)
    }

    /// Checks that no result lies over the array itself. Our own functions are shown only the part of
    /// it that lists the sources.
    #[inline(always)]
    fn require_results_apart_from(&self, array: &[*const u8], len: usize) -> Result<(), c_int> {
        array.iter().rev().take(self.results).try_for_each(|result| {
            Written::new(result.cast_mut().cast(), len)?.require_apart_from(array)
        })
    }
}

/// ISA-L has no init call. Threads that race here all make the same choice.
#[inline]
fn init_unless_done(report: &Report, init: extern "C" fn()) {
    if report.is_empty() {
        init();
    }
}

/// ISA-L's `xor_gen`.
///
/// # Safety
///
/// `array` must be null or lead to `vects` pointers, and each of those to `len` bytes or null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn raid_xor_isal_xor_gen(
    vects: c_int,
    len: c_int,
    array: *mut *mut c_void,
) -> c_int {
    init_unless_done(&report::XOR, raid_xor_init);
    // SAFETY: the array has `vects` pointers, and each is null or has `len` bytes.
    unsafe {
        XOR_GEN.apply((vects, len, array), |buffers, len| {
            let [srcs @ .., dest] = buffers else { return RAID_XOR_ERR_COUNT };
            let dest = dest.cast_mut();
            match raid_xor_parity(dest.cast(), srcs.as_ptr().cast(), srcs.len(), len) {
                RAID_XOR_ERR_OVERLAP => status(|| in_place::parity(dest, srcs, len)),
                other => other,
            }
        })
    }
}

/// ISA-L's `xor_check`.
///
/// # Safety
///
/// `array` must be null or lead to `vects` pointers, and each of those to `len` bytes or null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn raid_xor_isal_xor_check(
    vects: c_int,
    len: c_int,
    array: *mut *mut c_void,
) -> c_int {
    init_unless_done(&report::XOR, raid_xor_init);
    // SAFETY: the array has `vects` pointers, and each is null or has `len` bytes.
    unsafe {
        XOR_CHECK.apply((vects, len, array), |buffers, len| {
            raid_xor_check(buffers.as_ptr().cast(), buffers.len(), len, ptr::null_mut())
        })
    }
}

/// ISA-L's `pq_gen`.
///
/// # Safety
///
/// `array` must be null or lead to `vects` pointers, and each of those to `len` bytes or null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn raid_xor_isal_pq_gen(
    vects: c_int,
    len: c_int,
    array: *mut *mut c_void,
) -> c_int {
    init_unless_done(&report::RAID6, raid_xor_raid6_init);
    // SAFETY: the array has `vects` pointers, and each is null or has `len` bytes.
    unsafe {
        PQ_GEN.apply((vects, len, array), |buffers, len| {
            let [data @ .., p, q] = buffers else { return RAID_XOR_ERR_COUNT };
            let (p, q) = (p.cast_mut(), q.cast_mut());
            match raid_xor_raid6_generate(p.cast(), q.cast(), data.as_ptr().cast(), data.len(), len)
            {
                RAID_XOR_ERR_OVERLAP => status(|| in_place::generate([p, q], buffers, len)),
                other => other,
            }
        })
    }
}

/// ISA-L's `pq_check`.
///
/// # Safety
///
/// `array` must be null or lead to `vects` pointers, and each of those to `len` bytes or null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn raid_xor_isal_pq_check(
    vects: c_int,
    len: c_int,
    array: *mut *mut c_void,
) -> c_int {
    init_unless_done(&report::RAID6, raid_xor_raid6_init);
    // SAFETY: the array has `vects` pointers, and each is null or has `len` bytes.
    unsafe {
        PQ_CHECK.apply((vects, len, array), |members, len| {
            raid_xor_raid6_check(members.as_ptr().cast(), members.len(), len, ptr::null_mut())
        })
    }
}
