//! A user's SIMD loop, run under the same guard machinery as the built-in ones.

use core::pin::pin;
use core::slice;

use crate::cpu::Cpu;
use crate::cpu::features::Features;
use crate::fpu::{FpuGuard, RegisterSet, section};
use crate::job::Fold;
use crate::job::run::{in_scalar, in_sections, repays_a_section};
use crate::pass::span::Span;
use crate::template::XorBlockTemplate;
use crate::template::user::for_each_group;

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
    /// other three jobs are derived from the loop.
    pub fn simd<T: SimdXor, G: FpuGuard>(cpu: Cpu) -> Option<&'static Self> {
        let template = const {
            // SAFETY: the template is handed out only if the tests below pass.
            &unsafe {
                Self::derived_from(T::NAME, accumulate::<T, G>, Some(in_one_section::<T, G>))
            }
        };
        (cpu.can_run_under::<G>(Features::for_registers(T::REGISTERS)) && T::is_usable())
            .then_some(template)
    }
}

/// # Safety
///
/// The lengths must be equal, and this CPU and `G` must be able to run `T`.
unsafe fn accumulate<T: SimdXor, G: FpuGuard>(dest: &mut [u8], srcs: &[&[u8]]) {
    let (len, dest) = (dest.len(), dest.as_mut_ptr());
    let job = Fold { dest, first: dest, rest: srcs, len };
    if !repays_a_section::<G>(job) {
        in_scalar(job);
        return;
    }
    let simd = |span: Span| {
        // SAFETY: `span` lies within `dest`, which nothing else uses during a section.
        let window = unsafe { slice::from_raw_parts_mut(dest.add(span.start), span.len()) };
        // SAFETY: `in_sections` calls this inside a section, with a line or more.
        for_each_group(srcs, span, |group| unsafe { T::accumulate(window, group) });
        None
    };
    // SAFETY: the caller's contract, and `T`'s.
    unsafe { in_sections(pin!(G::default()), T::REGISTERS, &job, simd) };
}

/// # Safety
///
/// As for [`accumulate`], with a length of a line or more.
unsafe fn in_one_section<T: SimdXor, G: FpuGuard>(dest: &mut [u8], srcs: &[&[u8]]) -> bool {
    let whole = Span::whole(dest.len());
    // SAFETY: the caller's contract, and `T`'s.
    unsafe {
        let work = || for_each_group(srcs, whole, |group| T::accumulate(dest, group));
        srcs.is_empty() || section(pin!(G::default()), T::REGISTERS, work).is_some()
    }
}
