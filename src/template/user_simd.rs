//! A user's SIMD loop, run under the same guard machinery as the built-in ones.

use core::pin::pin;
use core::slice;

use super::XorBlockTemplate;
use super::user::{Accumulate, first_nonzero_sum, for_each_group};
use crate::cpu::{Cpu, Features};
use crate::fpu::{FpuGuard, RegisterSet, saves_on_the_stack};
use crate::job::{Fold, Job, Progress, first_bad_byte_in_scalar, in_sections, worth_a_section};
use crate::pass::{Inputs, Span};

/// The most sources that a user's loop is given at once.
const MAX_SOURCES: usize = 4;

/// Your own SIMD loop, for [`XorBlockTemplate::simd`]. The crate opens and bounds the guard's
/// sections, and goes on in scalar code when the guard declines.
///
/// # Safety
///
/// `accumulate` must change no vector state outside `REGISTERS`. It may use the feature that
/// brings those registers (SSE, AVX, AVX-512F and so on), and further instructions only if
/// [`is_usable`](Self::is_usable) tests for them.
pub unsafe trait SimdXor {
    /// The template's name.
    const NAME: &'static str;

    /// What the guard has to save.
    const REGISTERS: RegisterSet;

    /// Tests for any further CPU feature that the loop needs.
    fn is_usable() -> bool {
        true
    }

    /// XORs every source into `dest`.
    ///
    /// # Safety
    ///
    /// Must be called inside a section for `REGISTERS`, with one to four sources as long as
    /// `dest`. That length is at least 64, and need not be a multiple of anything.
    unsafe fn accumulate(dest: &mut [u8], srcs: &[&[u8]]);
}

impl XorBlockTemplate {
    /// The template for your SIMD loop under the guard `G`, or `None` if it cannot run here. The
    /// other three jobs are derived from the loop, except that beside a guard with a save area, such
    /// as the stock one, checks run in scalar code to spare the stack.
    pub fn simd<T: SimdXor, G: FpuGuard>(cpu: Cpu) -> Option<&'static Self> {
        let template = const {
            // SAFETY: the template is handed out only if the tests below pass.
            &unsafe {
                Self::derived_from(
                    T::NAME,
                    Accumulate::Simd {
                        guarded: guarded::<T, G>,
                        without_fallback: without_fallback::<T, G>,
                        first_bad_byte: first_bad_byte::<T, G>,
                    },
                )
            }
        };
        (cpu.can_run_under::<G>(Features::empty(), Some(T::REGISTERS)) && T::is_usable())
            .then_some(template)
    }
}

/// # Safety
///
/// Each source must have `dest.len()` bytes from `offset`, and this CPU and `G` must be able to run
/// `T`.
unsafe fn guarded<T: SimdXor, G: FpuGuard>(dest: &mut [u8], srcs: Inputs<'_>, offset: usize) {
    let whole = Span { start: offset, end: offset.wrapping_add(dest.len()) };
    // A job indexes every buffer by the same offsets.
    let dest = dest.as_mut_ptr().wrapping_sub(offset);
    let mut job = Fold::new(dest, dest, srcs, whole);
    // SAFETY: the caller's contract. A job worth a section is a line or more.
    unsafe {
        let progress = match worth_a_section::<G>(&job, T::REGISTERS) {
            true => in_own_sections::<T, G>(&mut job),
            false => Progress::Declined,
        };
        if let Progress::Declined = progress {
            job.in_scalar();
        }
    }
}

/// A frame of its own lets scalar code finish the job without the guard on the stack.
///
/// # Safety
///
/// As for [`guarded`], with a job of a line or more.
#[inline(never)]
unsafe fn in_own_sections<T: SimdXor, G: FpuGuard>(job: &mut Fold<'_>) -> Progress {
    // SAFETY: the caller's contract, and `T`'s. `in_sections` calls the loop inside a section, on a
    // line or more of `dest`, which nothing else uses meanwhile.
    unsafe {
        in_sections(pin!(G::default()), T::REGISTERS, job, |job, span| {
            let window = slice::from_raw_parts_mut(job.dest.wrapping_add(span.start), span.len());
            for_each_group::<MAX_SOURCES>(job.rest, span, |group| T::accumulate(window, group));
            None
        })
    }
}

/// # Safety
///
/// There must be a buffer, each must be valid over `span`, and this CPU and `G` must be able to run
/// `T`.
unsafe fn first_bad_byte<T: SimdXor, G: FpuGuard>(bufs: Inputs<'_>, span: Span) -> Option<usize> {
    // SAFETY: the caller's contract, and the sums stand for a piece of `span` from `offset`.
    unsafe {
        if const { saves_on_the_stack::<G>() } {
            first_bad_byte_in_scalar(bufs, span)
        } else {
            first_nonzero_sum(span, |sums, offset| guarded::<T, G>(sums, bufs, offset))
        }
    }
}

/// # Safety
///
/// As for [`guarded`] from offset 0, with a length of a line or more.
unsafe fn without_fallback<T: SimdXor, G: FpuGuard>(dest: &mut [u8], mut srcs: Inputs<'_>) -> bool {
    let (whole, dest) = (Span::whole(dest.len()), dest.as_mut_ptr());
    while srcs.len() > 0 {
        // A few at a time, so that they fit even a short section.
        let mut job = Fold::new(dest, dest, srcs.take(MAX_SOURCES), whole);
        // SAFETY: the caller's contract.
        if let Progress::Declined = unsafe { in_own_sections::<T, G>(&mut job) } {
            return false;
        }
    }
    true
}
