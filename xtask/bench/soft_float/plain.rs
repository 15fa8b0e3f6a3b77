//! Plain loops as a kernel has them.

/// What a hobby kernel would write: XORs `len` bytes of each of `count` sources into `dest`.
///
/// # Safety
///
/// `dest` and the sources must hold `len` bytes each.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn byte_loop(
    dest: *mut u8,
    srcs: *const *const u8,
    count: usize,
    len: usize,
) {
    for source in 0..count {
        // SAFETY: the caller's contract.
        unsafe {
            let src = *srcs.add(source);
            for at in 0..len {
                *dest.add(at) ^= *src.add(at);
            }
        }
    }
}

/// The scan that ends md's check: whether `len` bytes, a multiple of 64, are all zero.
///
/// # Safety
///
/// `buffer` must hold `len` aligned bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn word_scan(buffer: *const [u64; 8], len: usize) -> bool {
    // SAFETY: the caller's contract.
    let lines = unsafe { core::slice::from_raw_parts(buffer, len / 64) };
    lines.iter().all(|line| line.iter().fold(0, |all, word| all | word) == 0)
}
