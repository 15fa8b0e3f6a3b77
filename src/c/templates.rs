//! Lists the templates, and chooses among them.

use core::ffi::{CStr, c_char, c_int, c_ulonglong, c_void};
use core::{ptr, slice};

use raid_xor::{CALIBRATION_SCRATCH, XorBlockTemplate};

use crate::arguments::require_not_null;
use crate::report;
use crate::status::{RAID_XOR_ERR_NAME, RAID_XOR_ERR_NULL, RAID_XOR_ERR_SCRATCH, status};

/// C cannot register a template, so each one is built in, and has such a name.
fn name_of(template: &XorBlockTemplate) -> *const c_char {
    template.c_name().unwrap_or_default().as_ptr()
}

/// The name of the template in use.
#[unsafe(no_mangle)]
pub extern "C" fn raid_xor_active_name() -> *const c_char {
    name_of(raid_xor::xor_active())
}

/// The name of each template that can run here, and then null.
#[unsafe(no_mangle)]
pub extern "C" fn raid_xor_template_name(index: usize) -> *const c_char {
    raid_xor::xor_templates().nth(index).map_or(ptr::null(), name_of)
}

/// Switches at once to the template of this name.
///
/// # Safety
///
/// `name` must be null or a C string.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn raid_xor_force(name: *const c_char) -> c_int {
    status(|| {
        require_not_null(name)?;
        // SAFETY: `name` is not null, and so is a C string.
        let name = unsafe { CStr::from_ptr(name) };
        let template = raid_xor::xor_templates().find(|template| template.c_name() == Some(name));
        template.map(raid_xor::xor_force).ok_or(RAID_XOR_ERR_NAME)
    })
}

/// Tests and times the candidates, and switches to the fastest.
///
/// # Safety
///
/// `now_ns` must be null or safe to call. `scratch` must be null, or lead to `size` bytes that
/// nothing else uses meanwhile.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn raid_xor_calibrate(
    now_ns: Option<unsafe extern "C" fn() -> c_ulonglong>,
    scratch: *mut c_void,
    size: usize,
) -> c_int {
    status(|| {
        let now_ns = now_ns.ok_or(RAID_XOR_ERR_NULL)?;
        require_not_null(scratch)?;
        if size < CALIBRATION_SCRATCH {
            return Err(RAID_XOR_ERR_SCRATCH);
        }
        // SAFETY: this many bytes are ours, and C's may be uninitialised until they are written.
        let scratch = unsafe {
            scratch.cast::<u8>().write_bytes(0, CALIBRATION_SCRATCH);
            slice::from_raw_parts_mut(scratch.cast(), CALIBRATION_SCRATCH)
        };
        // SAFETY: the caller vouches for its clock.
        let calibration = raid_xor::calibrate_xor_blocks(|| unsafe { now_ns() }, scratch);
        report::XOR.publish(calibration.as_ref().map_err(|_| RAID_XOR_ERR_SCRATCH)?);
        Ok(())
    })
}
