//! A user's SIMD loop, run under the same guard machinery as the built-in ones.

use core::convert::Infallible;
use core::pin::pin;
use core::slice;

use super::XorBlockTemplate;
use super::user::{Accumulate, first_nonzero_sum, for_each_group};
use crate::cpu::{Cpu, Features};
use crate::fpu::{FpuGuard, RegisterSet, has_a_save_area};
use crate::job::{Fold, Job};
use crate::pass::{Inputs, Span};
use crate::search::BadFrom;
use crate::section::{in_sections, is_worth_a_section};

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

/// The job that XORs `dest.len()` bytes from `offset` in each source into `dest`.
#[inline(always)]
fn xor_gen_at<'a>(dest: &mut [u8], rest: Inputs<'a>, offset: usize) -> Fold<'a> {
    let span = Span { start: offset, end: offset.wrapping_add(dest.len()) };
    // A job indexes every buffer by the same offsets.
    let dest = dest.as_mut_ptr().wrapping_sub(offset);
    Fold { dest, first: dest, rest, span }
}

/// # Safety
///
/// Each source must have `dest.len()` bytes from `offset`, and this CPU and `G` must be able to run
/// `T`.
unsafe fn guarded<T: SimdXor, G: FpuGuard>(dest: &mut [u8], srcs: Inputs<'_>, offset: usize) {
    let job = xor_gen_at(dest, srcs, offset);
    let mut span = job.span;
    // SAFETY: the borrow keeps `dest` apart from the sources, which makes the job valid. One that is
    // worth a section is a line or more.
    unsafe {
        if is_worth_a_section::<G>(span.len(), job.inputs()) {
            span = in_own_sections::<T, G>(&job);
        }
        if span.len() > 0 {
            let Ok(()) = job.in_scalar(span);
        }
    }
}

/// Does `job` with `T`, and returns the part that the guard declined. A frame of its own lets scalar
/// code do that part without the guard on the stack.
///
/// # Safety
///
/// The job must be a valid `xor_gen` of a line or more, and this CPU and `G` must be able to run `T`.
#[inline(never)]
unsafe fn in_own_sections<T: SimdXor, G: FpuGuard>(job: &Fold<'_>) -> Span {
    let mut left = job.span;
    // SAFETY: `T` promises to keep to its registers. It is called inside a section, on a line or more
    // of `dest`, which nothing else uses meanwhile.
    let Ok(()) = unsafe {
        in_sections(pin!(G::default()), T::REGISTERS, &mut left, job.buffers(), |part| {
            let window = slice::from_raw_parts_mut(job.dest.wrapping_add(part.start), part.len());
            for_each_group::<MAX_SOURCES>(job.rest, part, |group| T::accumulate(window, group));
            Ok::<_, Infallible>(())
        })
    };
    left
}

/// # Safety
///
/// There must be a buffer, each must be valid over `span`, and this CPU and `G` must be able to run
/// `T`.
unsafe fn first_bad_byte<T: SimdXor, G: FpuGuard>(
    bufs: Inputs<'_>,
    span: Span,
) -> Result<(), BadFrom> {
    // SAFETY: the sums stand for a piece of `span` from `offset`, and are apart from every buffer.
    first_nonzero_sum(span, |sums, offset| unsafe {
        match const { has_a_save_area::<G>() } {
            true => _ = xor_gen_at(sums, bufs, offset).finish_from(offset),
            false => guarded::<T, G>(sums, bufs, offset),
        }
    })
}

/// # Safety
///
/// Each source must be as long as `dest`, which is a line or more. This CPU and `G` must be able to
/// run `T`.
unsafe fn without_fallback<T: SimdXor, G: FpuGuard>(dest: &mut [u8], mut srcs: Inputs<'_>) -> bool {
    while srcs.len() > 0 {
        // A few at a time, so that they fit even a short section.
        let job = xor_gen_at(dest, srcs.take(MAX_SOURCES), 0);
        // SAFETY: the borrow keeps `dest` apart from the sources, which makes the job valid.
        if unsafe { in_own_sections::<T, G>(&job) }.len() > 0 {
            return false;
        }
    }
    true
}
