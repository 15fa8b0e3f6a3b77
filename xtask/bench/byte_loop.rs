//! The loop that a hobby kernel would write. xtask compiles it for a soft-float target.

#![no_std]

/// XORs `len` bytes of each of `count` sources into `dest`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn byte_loop(
    dest: *mut u8,
    srcs: *const *const u8,
    count: usize,
    len: usize,
) {
    for source in 0..count {
        // SAFETY: the benchmark passes `count` sources of `len` bytes.
        unsafe {
            let src = *srcs.add(source);
            for at in 0..len {
                *dest.add(at) ^= *src.add(at);
            }
        }
    }
}
