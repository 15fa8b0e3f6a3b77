//! What md and btrfs call. xor_exports.c exports whichever of the two this kernel declares.

use core::ffi::{c_uint, c_void};

/// XORs `count` sources into `dest`, for Linux 7.1 and later.
///
/// # Safety
///
/// `srcs` must point to `count` pointers. They and `dest` must each point to `bytes` bytes, and no
/// source may overlap `dest`.
#[no_mangle]
unsafe extern "C" fn xor_gen(
    dest: *mut c_void,
    srcs: *mut *mut c_void,
    count: c_uint,
    bytes: c_uint,
) {
    // A program can change a page while it is being written to disk. A `&[u8]` over that page would
    // be undefined behaviour, and `raw` makes none.
    //
    // SAFETY: the caller vouches for the list and the buffers, which is all that `raw` asks for
    // with a built-in template.
    unsafe {
        let srcs = core::slice::from_raw_parts(srcs.cast::<*const u8>(), count as usize);
        raid_xor::raw::xor_gen(dest.cast(), srcs, bytes as usize);
    }
}

/// The same, for earlier kernels.
///
/// # Safety
///
/// `srcs` must point to `count` pointers. They and `dest` must each point to `bytes` bytes, and no
/// source may overlap `dest`.
#[no_mangle]
unsafe extern "C" fn xor_blocks(
    count: c_uint,
    bytes: c_uint,
    dest: *mut c_void,
    srcs: *mut *mut c_void,
) {
    // SAFETY: the two have one contract.
    unsafe { xor_gen(dest, srcs, count, bytes) }
}
