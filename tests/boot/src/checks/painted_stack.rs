//! A stack that shows how much of it was used.

use crate::machine::holds_vectors;
use crate::{Board, Machine};

const PAINT: u64 = 0xC3A5_96E1_D2B4_8778;

/// Twice the largest bound, so that an overrun is measured and damages nothing.
const WORDS: usize = 16 * 1024 / 8;

#[repr(C, align(64))]
pub struct PaintedStack([u64; WORDS]);

impl PaintedStack {
    pub const FRESH: Self = Self([PAINT; WORDS]);

    /// Runs `work` on this stack. Interrupts must be off.
    pub fn run<R>(&mut self, mut work: impl FnMut() -> R) -> R {
        extern "C" fn enter<F: FnMut()>(work: *mut ()) {
            // SAFETY: `switch` passes an `F` that it has borrowed.
            unsafe { (*work.cast::<F>())() }
        }

        fn switch<F: FnMut()>(stack: &mut [u64], mut work: F) {
            let top = stack.as_mut_ptr_range().end.cast();
            // SAFETY: the stack is aligned and borrowed, and `depth` fails if it was too small.
            unsafe { Board::call_on_stack(top, enter::<F>, (&raw mut work).cast()) };
        }

        let mut result = None;
        switch(&mut self.0, || result = Some(work()));
        result.unwrap()
    }

    /// The most bytes that any run has used, those of the call to `work` among them.
    pub fn depth(&self) -> usize {
        let untouched = self.0.iter().take_while(|&&word| word == PAINT).count();
        assert!(untouched > 0, "the painted stack overflowed");
        8 * (WORDS - untouched)
    }

    /// Whether a guard has saved a register pattern here, and so opened a section.
    pub fn saw_a_section(&self) -> bool {
        // SAFETY: any eight bytes of the stack are a `u64`, and the other way round.
        holds_vectors(unsafe { self.0[WORDS - self.depth() / 8..].align_to().1 })
    }
}
