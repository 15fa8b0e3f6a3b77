//! Parity whose result is also one of its sources, which ISA-L allows and our own functions refuse.

use core::ffi::c_int;
use core::ptr;

use raid_xor::{raid6, raw};

use crate::arguments::Written;
use crate::status::{RAID_XOR_ERR_COUNT, code_of};

/// Parity where `dest` may be among the sources. Its copies cancel in pairs, so it keeps its old
/// contents if it is there an odd number of times. The sources between them go in run by run.
///
/// # Safety
///
/// Each pointer must be null or lead to `len` bytes. `dest` must not lie over the list `srcs`.
#[inline(never)]
pub(crate) unsafe fn parity(dest: *mut u8, srcs: &[*const u8], len: usize) -> Result<(), c_int> {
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

/// P and Q where either may be another of the `members` too. As in ISA-L, each piece of the data is
/// read before that piece of P is written, and then that of Q.
///
/// # Safety
///
/// Each pointer must be null or lead to `len` bytes. `results` must be the last two `members`, and
/// must not lie over that list.
#[inline(never)]
pub(crate) unsafe fn generate(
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

/// Checks that each of `buffers` is exactly `result`, or else shares no byte with it.
fn require_same_or_apart(result: *mut u8, buffers: &[*const u8], len: usize) -> Result<(), c_int> {
    let written = Written::new(result.cast(), len)?;
    buffers.split(|&buffer| buffer == result).try_for_each(|run| written.require_apart(run, len))
}
