//! On 32-bit x86, a guard's callbacks take their arguments as the kernel's `-mregparm` says, which
//! only its compiler knows. So `raid_xor.h` has that compiler build two functions that call them.

use core::ptr;
use core::sync::atomic::AtomicPtr;
use core::sync::atomic::Ordering::{Acquire, Release};

type Begin = unsafe extern "C" fn(u32, *mut usize) -> bool;
type End = unsafe extern "C" fn(usize);

/// `struct raid_xor_relays`. Each calls its first argument with the others.
#[repr(C)]
pub struct Relays {
    pub(crate) begin: unsafe extern "C" fn(Begin, u32, *mut usize) -> bool,
    pub(crate) end: unsafe extern "C" fn(End, usize),
}

static RELAYS: AtomicPtr<Relays> = AtomicPtr::new(ptr::null_mut());

/// Has callbacks called through `relays` from now on.
#[unsafe(no_mangle)]
pub extern "C" fn raid_xor_use_relays(relays: &'static Relays) {
    RELAYS.store(ptr::from_ref(relays).cast_mut(), Release);
}

/// `None` for a caller that does not use the header, whose callbacks are plain `cdecl`.
#[inline]
pub(crate) fn installed() -> Option<&'static Relays> {
    // SAFETY: the pointer is null, or came from a static reference.
    unsafe { RELAYS.load(Acquire).as_ref() }
}
