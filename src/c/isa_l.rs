//! What `isa-l/raid.h` calls: ISA-L's four RAID functions, with its rules for what passes.
//!
//! Each takes `vects` pointers in `array`, of which the results come last, and returns 0 or 1.

use core::ffi::{c_int, c_void};
use core::ptr;

use raid_xor::raid6;
use raid_xor::raw;

use crate::arguments::{Written, list};
use crate::report::{self, Report};
use crate::status::{RAID_XOR_ERR_COUNT, RAID_XOR_ERR_OVERLAP, RAID_XOR_OK, code_of, status};
use crate::{raid_xor_check, raid_xor_init, raid_xor_parity};
use crate::{raid_xor_raid6_check, raid_xor_raid6_generate, raid_xor_raid6_init};

/// What ISA-L asks of one function's arguments.
struct Rules {
    least_vects: usize,
    len_multiple: usize,
}

const XOR_GEN: Rules = Rules { least_vects: 3, len_multiple: 1 };
const XOR_CHECK: Rules = Rules { least_vects: 2, len_multiple: 1 };
const PQ_GEN: Rules = Rules { least_vects: 4, len_multiple: 32 };
const PQ_CHECK: Rules = Rules { least_vects: 4, len_multiple: 16 };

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
            // SAFETY: `array` is null, or leads to `count` pointers.
            (Some(count), Some(len)) => unsafe { list(array.cast(), count) }
                .is_ok_and(|buffers| job(buffers, len) == RAID_XOR_OK),
            _ => false,
        };
        c_int::from(!passed)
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
                RAID_XOR_ERR_OVERLAP => status(|| parity_in_place(dest, srcs, len)),
                other => other,
            }
        })
    }
}

/// Parity where `dest` may be among the sources. Its copies cancel in pairs, so it keeps its old
/// contents if it is there an odd number of times. The sources between them go in run by run.
///
/// # Safety
///
/// Each pointer must be null or lead to `len` bytes.
#[inline(never)]
unsafe fn parity_in_place(dest: *mut u8, srcs: &[*const u8], len: usize) -> Result<(), c_int> {
    require_same_or_apart(dest, srcs, len)?;
    let mut overwrite = srcs.iter().filter(|&&src| src == dest).count() % 2 == 0;
    for run in srcs.split(|&src| src == dest) {
        // SAFETY: no buffer is null, so each has `len` bytes, and none in a run overlaps `dest`.
        unsafe {
            if overwrite { raw::xor_parity(dest, run, len) } else { raw::xor_gen(dest, run, len) }
        }
        overwrite = false;
    }
    Ok(())
}

/// Checks that each of `buffers` is exactly `result`, or else shares no byte with it.
fn require_same_or_apart(result: *mut u8, buffers: &[*const u8], len: usize) -> Result<(), c_int> {
    let written = Written::new(result.cast(), len)?;
    written.require_apart_from(buffers)?;
    buffers.split(|&buffer| buffer == result).try_for_each(|run| written.require_apart(run, len))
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
                RAID_XOR_ERR_OVERLAP => status(|| generate_in_place([p, q], buffers, len)),
                other => other,
            }
        })
    }
}

/// P and Q where either may be another of the `members` too. As in ISA-L, each piece of the data is
/// read before that piece of P is written, and then that of Q.
///
/// # Safety
///
/// Each pointer must be null or lead to `len` bytes. `results` must be the last two `members`.
#[inline(never)]
unsafe fn generate_in_place(
    results: [*mut u8; 2],
    members: &[*const u8],
    len: usize,
) -> Result<(), c_int> {
    const PIECE: usize = 2048;
    const MOST_DATA: usize = 255;

    results.iter().try_for_each(|&result| require_same_or_apart(result, members, len))?;
    let mut pieces = [ptr::null(); MOST_DATA];
    let pieces = pieces.get_mut(..members.len().wrapping_sub(2)).ok_or(RAID_XOR_ERR_COUNT)?;
    let (mut p, mut q) = ([0; PIECE], [0; PIECE]);
    for start in (0..len).step_by(PIECE) {
        let piece_len = PIECE.min(len - start);
        pieces.iter_mut().zip(members).for_each(|(piece, data)| *piece = data.wrapping_add(start));
        // SAFETY: no member is null, so each has `piece_len` bytes from `start`. `p` and `q` are ours.
        unsafe {
            raid6::raw::generate(p.as_mut_ptr(), q.as_mut_ptr(), pieces, piece_len)
                .map_err(code_of)?;
            results[0].add(start).copy_from_nonoverlapping(p.as_ptr(), piece_len);
            results[1].add(start).copy_from_nonoverlapping(q.as_ptr(), piece_len);
        }
    }
    Ok(())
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
