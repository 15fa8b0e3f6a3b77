//! Calls a C guard's `begin` and `end`.

#[cfg(target_arch = "x86")]
use crate::relays::Relays;

pub(crate) type Begin = unsafe extern "C" fn(u32, *mut usize) -> bool;
pub(crate) type End = unsafe extern "C" fn(usize);

/// All that it takes to call one guard. It has only function pointers, as `GuardSlot` needs.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Callbacks {
    begin: Begin,
    end: End,
    #[cfg(target_arch = "x86")]
    relays: Relays,
}

impl Callbacks {
    pub(crate) fn new(begin: Begin, end: End) -> Self {
        Self {
            begin,
            end,
            #[cfg(target_arch = "x86")]
            relays: Relays::latest(),
        }
    }

    /// # Safety
    ///
    /// The guard must have the register set `bit`. After `true`, [`Self::end`] must follow.
    #[inline]
    pub(crate) unsafe fn begin(&self, bit: u32, token: &mut usize) -> bool {
        #[cfg(target_arch = "x86")]
        if let Some(relay) = self.relays.begin {
            // SAFETY: the relay makes the call below, in the kernel's own convention.
            return unsafe { relay(self.begin, bit, token) };
        }
        // SAFETY: the guard has this set, the token is writable, and `end` will follow.
        unsafe { (self.begin)(bit, token) }
    }

    /// # Safety
    ///
    /// It must follow a [`Self::begin`] that returned `true`, once, with the token that it left.
    #[inline]
    pub(crate) unsafe fn end(&self, token: usize) {
        #[cfg(target_arch = "x86")]
        if let Some(relay) = self.relays.end {
            // SAFETY: the relay makes the call below, in the kernel's own convention.
            return unsafe { relay(self.end, token) };
        }
        // SAFETY: this guard's `begin` returned true, and left this token.
        unsafe { (self.end)(token) }
    }
}
