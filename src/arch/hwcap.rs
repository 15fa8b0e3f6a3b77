//! What Linux tells a user program that it may use.

use core::ffi::c_ulong;

/// `AT_HWCAP`, if there is a C library to ask.
#[allow(dead_code, clippy::allow_attributes, reason = "some architectures can ask the CPU")]
pub(super) fn read() -> Option<c_ulong> {
    // uClibc may have been built without the function.
    #[cfg(all(
        feature = "std",
        any(target_os = "linux", target_os = "android"),
        not(target_env = "uclibc")
    ))]
    {
        const AT_HWCAP: c_ulong = 16;
        // SAFETY: this is the C library's signature, and it accepts any key.
        unsafe extern "C" {
            safe fn getauxval(key: c_ulong) -> c_ulong;
        }
        return Some(getauxval(AT_HWCAP));
    }
    #[allow(unreachable_code, reason = "only where there is no C library")]
    None
}
