//! Runs SIMD code between a guard's `begin` and `end`. That stretch of a job is called a section.
//! XOR and RAID 6 share this module, which uses `pass` and `fpu`.

use core::pin::Pin;

use crate::fpu::{FpuGuard, RegisterSet};
use crate::pass::{LINE, Span};

/// Whether a job that reads `inputs` buffers of `len` bytes is long enough for vectors, and for `G`
/// to be worth opening.
#[inline(always)]
pub(crate) fn is_worth_a_section<G: FpuGuard>(len: usize, inputs: usize) -> bool {
    // Most jobs pass on their length alone. A product that wraps can only choose scalar code.
    let least = G::MIN_SECTION_BYTES;
    len >= LINE && (len >= least || len.wrapping_mul(inputs) >= least)
}

/// Whether one section of `G` may take all of a job on `buffers` buffers of `len` bytes.
#[inline(always)]
pub(crate) fn fits_one_section<G: FpuGuard>(len: usize, buffers: usize) -> bool {
    len.saturating_mul(buffers) <= G::MAX_SECTION_BYTES
}

/// Runs `work` in one section, or returns `None` if the guard declines.
///
/// # Safety
///
/// The CPU must have `registers`, `G` must support them, and `work` must keep to them.
#[inline(always)]
pub(crate) unsafe fn in_one_section<G: FpuGuard, R>(
    mut guard: Pin<&mut G>,
    registers: RegisterSet,
    work: impl FnOnce() -> R,
) -> Option<R> {
    /// Ends the section even if a user's template unwinds.
    struct Open<'a, G: FpuGuard>(Pin<&'a mut G>, RegisterSet);

    impl<G: FpuGuard> Drop for Open<'_, G> {
        #[inline(always)]
        fn drop(&mut self) {
            // SAFETY: an `Open` is made only after a successful `begin`, and is dropped once.
            unsafe { self.0.as_mut().end(self.1) }
        }
    }

    // SAFETY: the caller vouches for `registers` and `work`, and `Open` calls `end`.
    if !unsafe { guard.as_mut().begin(registers) } {
        return None;
    }
    let _open = Open(guard, registers);
    Some(work())
}

/// Cuts `left`, a span of `buffers` buffers, into parts that `G` allows in one section, and calls
/// `work` on each inside a section. No part is shorter than a line, unless `left` is.
///
/// It stops at an error, or when the guard declines. Then `left` is what is still to do. When the
/// job is done, `left` is empty.
///
/// # Safety
///
/// The CPU must have `registers`, `G` must support them, and `work` must keep to them.
#[inline(always)]
pub(crate) unsafe fn in_sections<G: FpuGuard, E>(
    mut guard: Pin<&mut G>,
    registers: RegisterSet,
    left: &mut Span,
    buffers: usize,
    mut work: impl FnMut(Span) -> Result<(), E>,
) -> Result<(), E> {
    let longest = match fits_one_section::<G>(left.len(), buffers) {
        true => usize::MAX,
        false => G::MAX_SECTION_BYTES.checked_div(buffers).unwrap_or(0),
    };
    // With thousands of buffers, not even two lines of each fit a section.
    while longest >= 2 * LINE && left.len() > 0 {
        let part = Span { end: left.start.wrapping_add(left.first_cut(longest)), ..*left };
        // SAFETY: the caller vouches for `registers` and `work`.
        match unsafe {
            in_one_section(
                guard.as_mut(),
                registers,
                #[inline(always)]
                || work(part),
            )
        } {
            Some(outcome) => outcome?,
            None => break,
        }
        left.start = part.end;
    }
    Ok(())
}
