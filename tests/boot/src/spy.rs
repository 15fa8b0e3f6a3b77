//! Guards for the checks: one that watches another, and one that is broken.

use core::pin::Pin;
use core::sync::atomic::Ordering::SeqCst;
use core::sync::atomic::{AtomicBool, AtomicUsize};

use raid_xor::{Cpu, FpuGuard, RegisterSet, Registry, XorBlockTemplate};

use crate::arch;

/// How many sections have opened under a [`Spy`].
pub static SECTIONS: AtomicUsize = AtomicUsize::new(0);
pub static IN_SECTION: AtomicBool = AtomicBool::new(false);

/// Lets the timer into sections, to stand in for an NMI on a machine that has none.
pub static UNMASK_SECTIONS: AtomicBool = AtomicBool::new(false);

/// The template of this name under the guard `G`.
pub fn template<G: FpuGuard>(cpu: Cpu, name: &str) -> &'static XorBlockTemplate {
    let registry = Registry::new();
    registry.arch_init::<G>(cpu);
    registry.find(name).unwrap()
}

/// Whether this machine's vectors are too long for the stock guard to save.
pub fn must_decline() -> bool {
    crate::command_line::set_up_with("too-long")
}

const CANARY: [u8; 64] = [0xCA; 64];

/// `G` between two canaries, with its sections counted.
#[repr(C)]
pub struct Spy<G>([u8; 64], G, [u8; 64]);

impl<G: Default> Default for Spy<G> {
    fn default() -> Self {
        Self(CANARY, G::default(), CANARY)
    }
}

impl<G> Spy<G> {
    fn inner(self: Pin<&mut Self>) -> Pin<&mut G> {
        // SAFETY: nothing moves the field out of a `Spy`.
        unsafe { self.map_unchecked_mut(|spy| &mut spy.1) }
    }
}

// SAFETY: `G` does the work. The handlers that `UNMASK_SECTIONS` lets in save what they use.
unsafe impl<G: FpuGuard> FpuGuard for Spy<G> {
    /// So that every shape reaches the vector loops.
    const MIN_SECTION_BYTES: usize = 0;

    fn supports(registers: RegisterSet) -> bool {
        G::supports(registers)
    }

    unsafe fn begin(self: Pin<&mut Self>, registers: RegisterSet) -> bool {
        // SAFETY: the same contract.
        if !unsafe { self.inner().begin(registers) } {
            return false;
        }
        assert!(!arch::interrupts_are_on(), "interrupts are on in a section");
        assert!(!IN_SECTION.swap(true, SeqCst), "a job nested its sections");
        SECTIONS.fetch_add(1, SeqCst);
        arch::set_interrupts(UNMASK_SECTIONS.load(SeqCst));
        true
    }

    unsafe fn end(mut self: Pin<&mut Self>, registers: RegisterSet) {
        arch::set_interrupts(false);
        IN_SECTION.store(false, SeqCst);
        // SAFETY: the same contract.
        unsafe { self.as_mut().inner().end(registers) };
        let spy = core::hint::black_box(&*self);
        assert!(spy.0 == CANARY && spy.2 == CANARY, "the guard wrote outside itself");
    }
}

/// Saves nothing.
#[derive(Default)]
pub struct Forgetful;

// SAFETY: it is not, by design. It runs with the unit on and interrupts off, and all that it
// destroys is a test pattern.
unsafe impl FpuGuard for Forgetful {
    fn supports(_: RegisterSet) -> bool {
        true
    }

    unsafe fn begin(self: Pin<&mut Self>, _: RegisterSet) -> bool {
        true
    }

    unsafe fn end(self: Pin<&mut Self>, _: RegisterSet) {}
}
