//! What the functions return.

use core::ffi::{c_char, c_int};

/// Success.
pub const RAID_XOR_OK: c_int = 0;
/// The buffers do not XOR to zero.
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
        RAID_XOR_MISMATCH => c"the buffers do not XOR to zero",
        RAID_XOR_ERR_NULL => c"a pointer is null",
        RAID_XOR_ERR_OVERLAP => c"something to be written overlaps another argument",
        RAID_XOR_ERR_LENGTH => c"a length or count is too large, and probably negative",
        RAID_XOR_ERR_NAME => c"no template of that name can run here",
        RAID_XOR_ERR_SCRATCH => c"the scratch memory is smaller than RAID_XOR_CALIBRATION_SCRATCH",
        _ => c"not a status of raid-xor",
    };
    text.as_ptr()
}
