//! The loops that each instruction set supplies.

use crate::span::Span;

/// The most inputs that any kernel takes in one pass.
pub(crate) const WIDEST_PASS: usize = 12;

/// One pass over a few buffers, at any alignment.
///
/// Every method has the same contract. The kernel's instructions must be usable here and now.
/// `span` must hold at least `MIN_LEN` bytes, and `N` must be in `1..=MAX_INPUTS`. Each pointer,
/// offset by `span` with wrapping arithmetic, must be readable, and writable if it is `*mut`. A
/// written buffer must overlap no other, except that `dest` may be exactly `inputs[0]`.
///
/// # Safety
///
/// An implementation must touch no memory outside `span`.
pub(crate) unsafe trait Kernel {
    /// The most inputs in one pass, from 3 to [`WIDEST_PASS`].
    const MAX_INPUTS: usize;

    /// The shortest span, at most a [line](crate::span::LINE).
    const MIN_LEN: usize;

    /// `dest` = the XOR of `inputs`.
    unsafe fn fold<const N: usize>(dest: *mut u8, inputs: [*const u8; N], span: Span);

    /// Whether the XOR of `inputs` is zero throughout.
    unsafe fn cancels<const N: usize>(inputs: [*const u8; N], span: Span) -> bool;

    /// `parity ^= data ^ new`, and `data = new`.
    unsafe fn update(parity: *mut u8, data: *mut u8, new: *const u8, span: Span);
}
