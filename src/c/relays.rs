//! On 32-bit x86, a guard's callbacks take their arguments as the kernel's `-mregparm` says, which
//! only its compiler knows. So `raid_xor.h` has that compiler build two functions that call them.

use core::sync::atomic::AtomicPtr;
use core::sync::atomic::Ordering::Relaxed;
use core::{mem, ptr};

use crate::callbacks::{Begin, End};

/// `struct raid_xor_relays`. Each calls its first argument with the others. A caller that does not
/// use the header has none, and its callbacks are plain `cdecl`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Relays {
    pub(crate) begin: Option<unsafe extern "C" fn(Begin, u32, *mut usize) -> bool>,
    pub(crate) end: Option<unsafe extern "C" fn(End, usize)>,
}

/// The two fields of [`Relays`]. Jobs never read these: init copies them along with the guard.
static LATEST: [AtomicPtr<()>; 2] = [const { AtomicPtr::new(ptr::null_mut()) }; 2];

/// Has the next guard called through a copy of `relays`.
#[unsafe(no_mangle)]
pub extern "C" fn raid_xor_use_relays(relays: &Relays) {
    // SAFETY: each field is a function pointer, or null.
    let words = unsafe { mem::transmute::<Relays, [*mut (); 2]>(*relays) };
    LATEST.iter().zip(words).for_each(|(slot, word)| slot.store(word, Relaxed));
}

impl Relays {
    pub(crate) fn latest() -> Self {
        let words = LATEST.each_ref().map(|word| word.load(Relaxed));
        // SAFETY: each word is null, or came from the same field of a `Relays`.
        unsafe { mem::transmute::<[*mut (); 2], Self>(words) }
    }
}
