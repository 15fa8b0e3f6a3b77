//! The one loop that each instruction set supplies.

pub(crate) mod dispatch;
pub(crate) mod scalar;
pub(crate) mod span;

use crate::pass::span::Span;

/// The most inputs that any kernel takes in one pass.
pub(crate) const WIDEST_PASS: usize = 12;

/// What a pass does with the XOR of its inputs. Const generics cannot take an enum yet.
pub(crate) type Op = u8;
/// Stores it to `dest`, which may be the first input.
pub(crate) const FOLD: Op = 0;
/// Leaves [`XorLoop::RESIDUE`] bytes at `dest` itself, an aligned line: all zero only if it was.
pub(crate) const CHECK: Op = 1;
/// With inputs parity, data and new: stores it to `dest`, which is parity, and copies new to data.
pub(crate) const UPDATE: Op = 2;
/// Stores it to `dest`, which is no input and starts on a line, without first reading `dest` into
/// the cache.
pub(crate) const STREAM: Op = 3;

/// One pass over a few buffers, at any alignment.
///
/// # Safety
///
/// An implementation must touch no byte of a buffer outside `span`.
pub(crate) unsafe trait XorLoop {
    /// The kernel that does this one's checks and updates. Variants differ only in how they fold,
    /// to save text. It must have the same limits, and run wherever this one does.
    type Shared: XorLoop;

    /// The most inputs in one pass, from 3 to [`WIDEST_PASS`].
    const MAX_INPUTS: usize;

    /// The most inputs for [`STREAM`], which few kernels have.
    const MAX_STREAMED: usize = 0;

    /// The shortest span, at most a [line](crate::pass::span::LINE).
    const MIN_LEN: usize;

    /// The bytes that a [`CHECK`] leaves: whole words, up to a line.
    const RESIDUE: usize;

    /// Does `OP` over `span`.
    ///
    /// # Safety
    ///
    /// The kernel's instructions must be usable here and now. `span` must hold `MIN_LEN` bytes,
    /// and `N` must be in `1..=MAX_INPUTS` or, to stream, `1..=MAX_STREAMED`. Each buffer's
    /// pointer, offset by `span` with wrapping arithmetic, must be readable, and writable if `OP`
    /// writes it. A written buffer must overlap no other, except as `OP` says.
    unsafe fn pass<const OP: Op, const N: usize>(dest: *mut u8, inputs: [*const u8; N], span: Span);
}
