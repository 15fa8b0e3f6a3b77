//! One pass: a loop over a few buffers, and how to pick it for a number of inputs.
//! It uses `cpu` and `fpu`, only to say what a loop needs.

pub(crate) mod dispatch;
mod inputs;
pub(crate) mod scalar;
#[forbid(unsafe_code)]
mod span;

use core::ffi::CStr;

pub(crate) use inputs::Inputs;
pub(crate) use span::{LINE, Span, first_line};

use crate::cpu::Features;
use crate::fpu::RegisterSet;

/// The most inputs that any loop takes in one pass.
pub(crate) const WIDEST_PASS: usize = 12;

/// What a pass does with the XOR of its inputs, the sum. Const generics cannot take an enum yet.
pub(crate) type Op = u8;
/// Stores the sum to `out`, which may be the first input.
pub(crate) const FOLD: Op = 0;
/// Stores no sum, but a *residue*: up to a line of bytes, which are all zero if and only if the
/// whole sum is. `out` is the room for it, a zeroed cache line, and takes no offset from the span.
pub(crate) const CHECK: Op = 1;
/// The inputs are parity, data and new. Stores the sum to `out`, which is parity, and new to data.
/// Reads each byte of new once, so that the two agree even if it changes meanwhile.
pub(crate) const UPDATE: Op = 2;
/// Stores the sum to `out` without first reading `out` into the cache. `out` is no input, and the
/// span starts on one of its lines.
pub(crate) const STREAM: Op = 3;

/// All that is particular to a built-in template: one loop over a few buffers, at any alignment.
///
/// # Safety
///
/// Its functions must touch no byte of a buffer outside its span, use no instruction beyond
/// `NEEDS`, and change no vector state outside `REGISTERS`.
pub(crate) unsafe trait XorLoop {
    /// The template's name, as in Linux.
    const NAME: &'static CStr;

    /// What the CPU must have.
    const NEEDS: Features;

    /// What the guard must lend, or `None` for a loop that needs no guard.
    const REGISTERS: Option<RegisterSet>;

    /// The loop that does this one's checks and updates. Variants differ only in how they fold, to
    /// save text. It must have the same `MIN_LEN`, and run wherever this one does.
    type Shared: XorLoop;

    /// The most inputs in one pass, from 3 to [`WIDEST_PASS`].
    const MAX_INPUTS: usize;

    /// The most inputs for [`STREAM`], which few loops have.
    const MAX_STREAMED: usize = 0;

    /// The shortest span, at most a [`LINE`]. An [`UPDATE`] is given only whole multiples of it.
    const MIN_LEN: usize;

    /// Does `OP` over `span`, and puts its result in `out`. Another CPU or a device may be writing to an input meanwhile.
    ///
    /// # Safety
    ///
    /// The loop's instructions must be usable here and now. `span` must suit `MIN_LEN`, and `N`
    /// must be in `1..=MAX_INPUTS` or, to stream, `1..=MAX_STREAMED`. Each buffer's pointer, offset
    /// by `span` with wrapping arithmetic, must be readable if it is an input, and writable if `OP`
    /// writes it. A written buffer must overlap no other, except as `OP` says.
    unsafe fn pass<const OP: Op, const N: usize>(out: *mut u8, inputs: [*const u8; N], span: Span);
}

/// Hides a loop's bound or index from the optimiser, which would unroll a short or rare loop into
/// kilobytes of code.
#[inline]
pub(crate) fn keep_rolled<T>(value: T) -> T {
    core::hint::black_box(value)
}
