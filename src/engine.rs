//! Where a job runs: in scalar code, or in guarded sections that fall back to it.

use core::marker::PhantomData;

use crate::features::Features;
use crate::fpu::{FpuGuard, RegisterSet, section};
use crate::kernel::Kernel;
use crate::passes::Job;
use crate::scalar::Fallback;
use crate::span::{LINE, Span};

/// A way to run whole jobs.
pub(crate) trait Engine {
    /// Does all of `job`. A check returns its first bad byte.
    ///
    /// # Safety
    ///
    /// Each of the job's buffers must be `len` bytes long, and this CPU must be able to run the
    /// engine.
    unsafe fn run(job: impl Job, len: usize) -> Option<usize>;
}

/// A kernel that needs no guard, and takes spans of any length.
pub(crate) struct Unguarded<K>(PhantomData<K>);

impl<K: Kernel> Engine for Unguarded<K> {
    #[inline(always)]
    unsafe fn run(job: impl Job, len: usize) -> Option<usize> {
        const { assert!(K::MIN_LEN == 0) };
        // SAFETY: the span is the whole of each buffer.
        unsafe { job.run::<K>(Span::whole(len)) }
    }
}

/// A kernel that runs inside a guard.
///
/// # Safety
///
/// Its loops must use no instruction beyond `NEEDS`, and change no vector state outside
/// `REGISTERS`.
pub(crate) unsafe trait SimdKernel: Kernel {
    const NAME: &'static str;
    const NEEDS: Features;
    const REGISTERS: RegisterSet;
}

/// A SIMD kernel with its guard.
pub(crate) struct Guarded<K, G>(PhantomData<(K, G)>);

impl<K: SimdKernel, G: FpuGuard> Engine for Guarded<K, G> {
    #[inline(always)]
    unsafe fn run(job: impl Job, len: usize) -> Option<usize> {
        const { assert!(K::MIN_LEN <= LINE) };
        // SAFETY: `in_sections` passes spans of a line or more, while the guard lends the kernel
        // its registers.
        unsafe {
            in_sections::<G>(
                K::REGISTERS,
                job,
                len,
                #[inline(always)]
                move |span| job.run::<K>(span),
            )
        }
    }
}

/// Does `job` by calling `simd` on successive spans, one section each. What the guard declines,
/// or is not worth opening for, is done in scalar code.
///
/// `simd` is called only inside a section, with a line or more.
///
/// # Safety
///
/// The job's buffers must be `len` bytes long. The CPU must have `registers`, `G` must support
/// them, and `simd` must keep to them.
#[inline(always)]
pub(crate) unsafe fn in_sections<G: FpuGuard>(
    registers: RegisterSet,
    job: impl Job,
    len: usize,
    simd: impl Fn(Span) -> Option<usize>,
) -> Option<usize> {
    let mut left = Span::whole(len);
    let touched = len.saturating_mul(job.buffers());
    if len >= LINE && touched >= G::MIN_SECTION_BYTES {
        let longest = match touched <= G::MAX_SECTION_BYTES {
            true => len.max(2 * LINE),
            false => G::MAX_SECTION_BYTES.checked_div(job.buffers()).unwrap_or(0),
        };
        // With thousands of sources no useful piece fits a section, and the bound comes first.
        while longest >= 2 * LINE {
            let piece = Span { end: left.start + left.first_cut(longest), ..left };
            // SAFETY: the caller vouches for `registers` and `simd`.
            match unsafe {
                section::<G, _>(
                    registers,
                    #[inline(always)]
                    || simd(piece),
                )
            } {
                None => break,
                Some(None) if piece.end < len => left.start = piece.end,
                Some(outcome) => return outcome,
            }
        }
    }
    // SAFETY: `left` is the part of the buffers that no section has done.
    unsafe { in_scalar(job, left) }
}

/// # Safety
///
/// `span` must lie within the job's buffers.
#[inline(never)]
unsafe fn in_scalar(job: impl Job, span: Span) -> Option<usize> {
    // SAFETY: the fallback runs anywhere, on spans of any length.
    unsafe { job.run::<Fallback>(span) }
}
