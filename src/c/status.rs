//! What the functions return.

use core::ffi::{c_char, c_int};

use raid_xor::XorError;

/// Success.
pub const RAID_XOR_OK: c_int = 0;
/// Parity does not match the data.
pub const RAID_XOR_MISMATCH: c_int = 1;
/// A pointer is null.
pub const RAID_XOR_ERR_NULL: c_int = -1;
/// Something to be written overlaps another argument.
pub const RAID_XOR_ERR_OVERLAP: c_int = -2;
/// No buffer is that long.
pub const RAID_XOR_ERR_LENGTH: c_int = -3;
/// No template of that name can run here.
pub const RAID_XOR_ERR_NAME: c_int = -4;
/// The scratch memory is too small.
pub const RAID_XOR_ERR_SCRATCH: c_int = -5;
/// The stripe has too few members, or too many.
pub const RAID_XOR_ERR_COUNT: c_int = -6;
/// An index is past the last member, or is given twice.
pub const RAID_XOR_ERR_INDEX: c_int = -7;
/// More than two members are lost.
pub const RAID_XOR_ERR_TOO_MANY_LOST: c_int = -8;
/// The sector size is zero.
pub const RAID_XOR_ERR_SECTOR: c_int = -9;

/// The status for a job's error.
#[inline]
pub(crate) fn code_of(error: XorError) -> c_int {
    match error {
        XorError::ParityMismatch { .. } => RAID_XOR_MISMATCH,
        XorError::MemberCount { .. } => RAID_XOR_ERR_COUNT,
        XorError::NoSuchMember { .. }
        | XorError::NoSuchBlock { .. }
        | XorError::LostTwice { .. } => RAID_XOR_ERR_INDEX,
        XorError::TooManyLost { .. } => RAID_XOR_ERR_TOO_MANY_LOST,
        XorError::ZeroSectorSize => RAID_XOR_ERR_SECTOR,
        // A job's only other error is for buffers of different lengths, which C cannot pass.
        _ => RAID_XOR_ERR_LENGTH,
    }
}

/// Lets an entry point use `?`.
#[inline(always)]
pub(crate) fn status(work: impl FnOnce() -> Result<(), c_int>) -> c_int {
    work().err().unwrap_or(RAID_XOR_OK)
}

/// What a returned value means.
#[unsafe(no_mangle)]
pub extern "C" fn raid_xor_strerror(status: c_int) -> *const c_char {
    let text = match status {
        RAID_XOR_OK => c"success",
        RAID_XOR_MISMATCH => c"parity does not match the data",
        RAID_XOR_ERR_NULL => c"a pointer is null",
        RAID_XOR_ERR_OVERLAP => c"something to be written overlaps another argument",
        RAID_XOR_ERR_LENGTH => c"a length or count is too large, and probably negative",
        RAID_XOR_ERR_NAME => c"no template of that name can run here",
        RAID_XOR_ERR_SCRATCH => c"the scratch memory is smaller than RAID_XOR_CALIBRATION_SCRATCH",
        RAID_XOR_ERR_COUNT => c"the stripe has too few members, or too many",
        RAID_XOR_ERR_INDEX => c"an index is past the last member, or is given twice",
        RAID_XOR_ERR_TOO_MANY_LOST => c"more than two members are lost",
        RAID_XOR_ERR_SECTOR => c"the sector size is zero",
        _ => c"not a status of raid-xor",
    };
    text.as_ptr()
}
