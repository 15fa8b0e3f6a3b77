//! Keeps a copy of a C kernel's guard, which jobs read while init may be replacing it.
//!
//! The copy is several words, so a version number says whether they belong together: a sequence
//! lock. A job never waits for it, because the job may have interrupted the writer. Writers use
//! only loads and stores, because init must work where compare-and-swap does not, as on Arm
//! before the MMU is on.

use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicPtr, AtomicU32, fence};
use core::{mem, ptr};

use crate::callbacks::Callbacks;

/// [`Callbacks`] as plain words. They are pointers, so that they keep their provenance.
type Words = [*mut (); WORDS];
const WORDS: usize = size_of::<Callbacks>() / size_of::<*mut ()>();

/// Invariant: whenever `version` is even and not zero, `callbacks` holds one [`Callbacks`].
pub(crate) struct GuardSlot {
    /// Zero until the first guard, and odd while one is being copied in.
    version: AtomicU32,
    registers: AtomicU32,
    callbacks: [AtomicPtr<()>; WORDS],
}

impl GuardSlot {
    pub(crate) const fn empty() -> Self {
        Self {
            version: AtomicU32::new(0),
            registers: AtomicU32::new(0),
            callbacks: [const { AtomicPtr::new(ptr::null_mut()) }; WORDS],
        }
    }

    /// # Safety
    ///
    /// Calls that run at the same time must all pass the same values. Each CPU may then run init: one
    /// that is late finds the guard in place, or overwrites every word with itself.
    pub(crate) unsafe fn store(&self, registers: u32, callbacks: Callbacks) {
        // SAFETY: `Callbacks` is nothing but function pointers, some of which may be null.
        let words = unsafe { mem::transmute::<Callbacks, Words>(callbacks) };
        let version = self.version.load(Acquire);
        // One guard gets one version. If CPUs counted on from each other's, a slow one could set the
        // count back, and a job could then take the next guard's words for this one's.
        if version & 1 == 0 && self.registers.load(Relaxed) == registers && self.words() == words {
            return;
        }
        let copying = version | 1;
        self.version.store(copying, Relaxed);
        // A job that sees any new word will also see that the version has changed.
        fence(Release);
        self.registers.store(registers, Relaxed);
        self.callbacks.iter().zip(words).for_each(|(slot, word)| slot.store(word, Relaxed));
        self.version.store(copying.checked_add(1).unwrap_or(2), Release);
    }

    /// Whether the latest guard has the register set `bit`.
    #[inline]
    pub(crate) fn lends(&self, bit: u32) -> bool {
        self.registers.load(Relaxed) & bit != 0
    }

    /// The guard's callbacks, if it has the register set `bit` and is not being replaced.
    #[inline]
    pub(crate) fn lender_of(&self, bit: u32) -> Option<Callbacks> {
        let version = self.version.load(Acquire);
        let lends = self.lends(bit);
        let words = self.words();
        fence(Acquire);
        let is_whole = version & 1 == 0 && version == self.version.load(Relaxed);
        // SAFETY: the version was even throughout. It was not zero, as an empty slot lends nothing.
        (is_whole && lends).then(|| unsafe { mem::transmute::<Words, Callbacks>(words) })
    }

    #[inline(always)]
    fn words(&self) -> Words {
        self.callbacks.each_ref().map(|word| word.load(Relaxed))
    }
}

#[cfg(test)]
mod tests {
    extern crate std;

    use super::*;

    /// Each guard leaves its own bit as the token, and its `end` insists on that.
    fn callbacks<const BIT: u32>() -> Callbacks {
        unsafe extern "C" fn begin<const BIT: u32>(bit: u32, token: *mut usize) -> bool {
            // SAFETY: `Callbacks::begin` passes a writable token.
            unsafe { token.write(BIT as usize) };
            bit == BIT
        }
        extern "C" fn end<const BIT: u32>(token: usize) {
            assert_eq!(token, BIT as usize, "one guard's `end` followed another's `begin`");
        }
        Callbacks::new(begin::<BIT>, end::<BIT>)
    }

    #[test]
    fn only_a_different_guard_gets_a_new_version() {
        let slot = GuardSlot::empty();
        let (one, two) = (callbacks::<1>(), callbacks::<2>());
        let versions =
            [(1, one), (1, one), (2, one), (2, two), (2, two)].map(|(bit, callbacks)| {
                // SAFETY: this is the only writer.
                unsafe { slot.store(bit, callbacks) };
                slot.version.load(Relaxed)
            });
        assert_eq!(versions, [2, 2, 4, 6, 6]);
    }

    #[test]
    fn no_job_sees_parts_of_two_guards() {
        let slot = GuardSlot::empty();
        let guards = [(1, callbacks::<1>()), (2, callbacks::<2>())];
        std::thread::scope(|scope| {
            let writer = scope.spawn(|| {
                for &(bit, callbacks) in guards.iter().cycle().take(5_000_000) {
                    // SAFETY: this is the only writer.
                    unsafe { slot.store(bit, callbacks) };
                }
            });
            while !writer.is_finished() {
                for bit in [1, 2] {
                    let (Some(lender), mut token) = (slot.lender_of(bit), 0) else { continue };
                    // SAFETY: these callbacks touch no register, and `end` follows `begin`.
                    unsafe {
                        assert!(lender.begin(bit, &mut token), "it has another guard's registers");
                        lender.end(token);
                    }
                }
            }
        });
        assert!(slot.lender_of(1).is_none() && slot.lender_of(2).is_some());
    }
}
