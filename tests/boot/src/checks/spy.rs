//! A guard that watches another.

use core::pin::Pin;
use core::sync::atomic::Ordering::SeqCst;
use core::sync::atomic::{AtomicBool, AtomicUsize};

use raid_xor::{FpuGuard, RegisterSet};

use crate::{Board, Machine};

/// A count with one writer at a time, so that it needs no compare-and-swap.
pub struct Counter(AtomicUsize);

impl Counter {
    pub const fn new() -> Self {
        Self(AtomicUsize::new(0))
    }

    pub fn get(&self) -> usize {
        self.0.load(SeqCst)
    }

    pub fn add_one(&self) {
        self.0.store(self.get() + 1, SeqCst);
    }

    pub fn reset(&self) {
        self.0.store(0, SeqCst);
    }
}

/// How many sections have opened under a [`Spy`].
pub static SECTIONS: Counter = Counter::new();
pub static IN_SECTION: AtomicBool = AtomicBool::new(false);

/// Lets the timer into sections, to stand in for an NMI on a machine that has none.
pub static UNMASK_SECTIONS: AtomicBool = AtomicBool::new(false);

/// Holds a job's first section open until the timer is due.
pub static LINGER: AtomicBool = AtomicBool::new(false);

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
        assert!(!Board::interrupts_are_on(), "interrupts are on in a section");
        assert!(!IN_SECTION.load(SeqCst), "a job nested its sections");
        IN_SECTION.store(true, SeqCst);
        SECTIONS.add_one();
        Board::set_interrupts(UNMASK_SECTIONS.load(SeqCst));
        if LINGER.load(SeqCst) && SECTIONS.get() == 1 {
            let opened = Board::now();
            while Board::now() - opened < 250_000 {}
        }
        true
    }

    unsafe fn end(mut self: Pin<&mut Self>, registers: RegisterSet) {
        Board::set_interrupts(false);
        IN_SECTION.store(false, SeqCst);
        // SAFETY: the same contract.
        unsafe { self.as_mut().inner().end(registers) };
        let spy = core::hint::black_box(&*self);
        assert!(spy.0 == CANARY && spy.2 == CANARY, "the guard wrote outside itself");
    }
}
