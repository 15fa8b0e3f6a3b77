//! RAID 6's jobs. Each checks C's pointers, and then makes one call of [`raid6`].

use core::ffi::{c_int, c_void};

use raid_xor::raid6::{self, raw};

use crate::arguments::{Written, list, require_not_null};
use crate::jobs::check_with;
use crate::status::{
    RAID_XOR_ERR_INDEX, RAID_XOR_ERR_TOO_MANY_LOST, RAID_XOR_MISMATCH, code_of, status,
};

/// A mismatch's `suspect` when no one member explains it.
pub const RAID_XOR_NO_SUSPECT: usize = usize::MAX;

/// `struct raid_xor_mismatch`: a bad sector.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Mismatch {
    /// Where the sector starts.
    pub offset: usize,
    /// The one member that every bad byte blames, or [`RAID_XOR_NO_SUSPECT`].
    pub suspect: usize,
}

/// Sets P and Q from a stripe's data.
///
/// # Safety
///
/// Each buffer must be null or lead to `len` bytes, and `data` to `count` pointers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn raid_xor_raid6_generate(
    p: *mut c_void,
    q: *mut c_void,
    data: *const *const c_void,
    count: usize,
    len: usize,
) -> c_int {
    status(|| {
        // SAFETY: `data` is null, or leads to `count` pointers.
        let data = unsafe { list(data.cast(), count) }?;
        for written in p_and_q(p, q, len)? {
            written.require_apart_from_list(data, len)?;
        }
        // SAFETY: no buffer is null, so each has `len` bytes, and P and Q overlap nothing.
        unsafe { raw::generate(p.cast(), q.cast(), data, len) }.map_err(code_of)
    })
}

/// Changes P and Q for a write of one data block.
///
/// # Safety
///
/// Each pointer must be null or lead to `len` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn raid_xor_raid6_update(
    p: *mut c_void,
    q: *mut c_void,
    index: usize,
    old_data: *const c_void,
    new_data: *const c_void,
    len: usize,
) -> c_int {
    status(|| {
        let (old, new) = (old_data.cast(), new_data.cast());
        for written in p_and_q(p, q, len)? {
            written.require_apart(&[old, new], len)?;
        }
        // SAFETY: no buffer is null, so each has `len` bytes, and P and Q overlap nothing.
        unsafe { raw::update(p.cast(), q.cast(), index, old, new, len) }.map_err(code_of)
    })
}

#[inline(always)]
fn p_and_q(p: *mut c_void, q: *mut c_void, len: usize) -> Result<[Written; 2], c_int> {
    let written = [Written::new(p, len)?, Written::new(q, len)?];
    written[0].require_apart(&[q.cast()], len)?;
    Ok(written)
}

/// Rebuilds up to two members from the others.
///
/// # Safety
///
/// Each buffer must be null or lead to `len` bytes, `members` to `count` pointers, and `lost` to
/// `lost_count` indices.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn raid_xor_raid6_recover(
    members: *const *mut c_void,
    count: usize,
    lost: *const usize,
    lost_count: usize,
    len: usize,
) -> c_int {
    status(|| {
        // SAFETY: each array is null, or has this many items.
        let (buffers, lost) = unsafe { (list(members.cast(), count)?, list(lost, lost_count)?) };
        require_lost_apart(buffers, lost, len)?;
        // SAFETY: this is `buffers` again, with the type that the job takes.
        let members = unsafe { list(members.cast(), count) }?;
        // SAFETY: no buffer is null, so each has `len` bytes, and the lost ones overlap nothing.
        unsafe { raw::recover(members, lost, len) }.map_err(code_of)
    })
}

/// Checks that no member is null, and that the lost ones overlap no other argument.
#[inline(always)]
fn require_lost_apart(members: &[*const u8], lost: &[usize], len: usize) -> Result<(), c_int> {
    match lost.len() {
        0 => return Written::NOTHING.require_apart(members, len),
        1 | 2 => {}
        _ => return Err(RAID_XOR_ERR_TOO_MANY_LOST),
    }
    for &index in lost {
        let Some((before, [member, after @ ..])) = members.split_at_checked(index) else {
            return Err(RAID_XOR_ERR_INDEX);
        };
        let written = Written::new(member.cast_mut().cast(), len)?;
        written.require_apart(before, len)?;
        written.require_apart(after, len)?;
        written.require_apart_from(members)?;
        written.require_apart_from(lost)?;
    }
    Ok(())
}

/// Checks that P and Q match a stripe's data.
///
/// # Safety
///
/// Each buffer must be null or lead to `len` bytes, and `members` to `count` pointers. `offset` must
/// be null or writable.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn raid_xor_raid6_check(
    members: *const *const c_void,
    count: usize,
    len: usize,
    offset: *mut usize,
) -> c_int {
    // SAFETY: the pointers are as `check_with` needs, and it passes on only buffers of `len` bytes.
    unsafe { check_with(members, count, len, offset, |members| raw::check(members, len)) }
}

/// Lists a stripe's bad sectors, each with its suspect.
///
/// # Safety
///
/// Each buffer must be null or lead to `len` bytes, and `members` to `count` pointers. `found` must
/// be null or have room for `capacity` items, and `found_count` must be null or writable.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn raid_xor_raid6_mismatches(
    members: *const *const c_void,
    count: usize,
    len: usize,
    sector: usize,
    found: *mut Mismatch,
    capacity: usize,
    found_count: *mut usize,
) -> c_int {
    status(|| {
        require_not_null(found_count)?;
        let outputs = [Written::array(found, capacity)?, Written::optional(found_count)];
        outputs[0].require_apart(&[found_count.cast()], size_of::<usize>())?;
        // SAFETY: `members` is null, or leads to `count` pointers.
        let members = unsafe { list(members.cast(), count) }?;
        for written in outputs {
            written.require_apart_from_list(members, len)?;
        }
        // SAFETY: no member is null, so each has `len` bytes.
        let mismatches = unsafe { raw::mismatches(members, len, sector) }.map_err(code_of)?;

        let (mut stored, mut verdict) = (0, Ok(()));
        for raid6::Mismatch { offset, suspect } in mismatches {
            verdict = Err(RAID_XOR_MISMATCH);
            if stored == capacity {
                break;
            }
            let mismatch = Mismatch { offset, suspect: suspect.unwrap_or(RAID_XOR_NO_SUSPECT) };
            // SAFETY: `stored` is less than `capacity`.
            unsafe { found.add(stored).write(mismatch) };
            stored += 1;
        }
        // SAFETY: `found_count` is not null, and so is writable.
        unsafe { found_count.write(stored) };
        verdict
    })
}
