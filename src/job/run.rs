//! Where a job runs: in scalar code, or in guarded sections that fall back to it.

use core::marker::PhantomData;
use core::pin::{Pin, pin};

use crate::cpu::features::Features;
use crate::fpu::{FpuGuard, RegisterSet, section};
use crate::job::Job;
use crate::pass::XorLoop;
use crate::pass::dispatch::LoopTable;
use crate::pass::scalar::Fallback;
use crate::pass::span::{LINE, Span};

/// A way to run whole jobs.
pub(crate) trait Engine {
    /// Does all of `job`. A check returns its first bad byte.
    ///
    /// # Safety
    ///
    /// This CPU must be able to run the engine.
    unsafe fn run(job: impl Job) -> Option<usize>;
}

/// A kernel that needs no guard, and takes spans of any length.
pub(crate) struct Unguarded<K>(PhantomData<K>);

impl<K: XorLoop> Engine for Unguarded<K> {
    #[inline(always)]
    unsafe fn run(job: impl Job) -> Option<usize> {
        const { assert!(K::MIN_LEN == 0) };
        // SAFETY: the caller vouches for the kernel, and the span is the whole of each buffer.
        unsafe {
            if job.is_one_pass::<K>() && job.in_one_pass::<K>() {
                return None;
            }
            job.in_pieces(Span::whole(job.len()), LoopTable::of::<K>())
        }
    }
}

/// A kernel that runs inside a guard.
///
/// # Safety
///
/// Its loops must use no instruction beyond `NEEDS`, and change no vector state outside
/// `REGISTERS`.
pub(crate) unsafe trait SimdKernel: XorLoop {
    const NAME: &'static str;
    const NEEDS: Features;
    const REGISTERS: RegisterSet;
}

/// A SIMD kernel with its guard.
pub(crate) struct Guarded<K, G>(PhantomData<(K, G)>);

impl<K: SimdKernel, G: FpuGuard> Engine for Guarded<K, G> {
    #[inline(always)]
    unsafe fn run(job: impl Job) -> Option<usize> {
        const { assert!(K::MIN_LEN <= LINE) };
        // SAFETY: the caller vouches for the kernel and the guard. `repays_a_section` holds only
        // for a line or more.
        unsafe {
            if !repays_a_section::<G>(job) {
                return in_scalar(job);
            }
            let mut guard = pin!(G::default());
            if job.is_one_pass::<K>() && job.touched_bytes() <= G::MAX_SECTION_BYTES {
                match section(guard.as_mut(), K::REGISTERS, || job.in_one_pass::<K>()) {
                    Some(true) => return None,
                    Some(false) => {}
                    None => return in_scalar(job),
                }
            }
            in_pieces_and_sections(guard, K::REGISTERS, job, LoopTable::of::<K>())
        }
    }
}

/// Whether `job` is long enough for vectors, and for `G` to be worth opening.
#[inline(always)]
pub(crate) fn repays_a_section<G: FpuGuard>(job: impl Job) -> bool {
    job.len() >= LINE && job.touched_bytes() >= G::MIN_SECTION_BYTES
}

// These two are `cold` so that the one-pass path, where a few cycles show, is laid out straight.

/// Does all of `job` with no guard.
#[cold]
#[inline(never)]
pub(crate) fn in_scalar(job: impl Job) -> Option<usize> {
    // SAFETY: integer code runs anywhere.
    unsafe { Unguarded::<Fallback>::run(job) }
}

/// One copy serves all the kernels under a guard.
///
/// # Safety
///
/// As for [`in_sections`], with `passes` for `simd`.
#[cold]
#[inline(never)]
unsafe fn in_pieces_and_sections(
    guard: Pin<&mut impl FpuGuard>,
    registers: RegisterSet,
    job: impl Job,
    passes: &LoopTable,
) -> Option<usize> {
    // SAFETY: `in_sections` passes spans of a line or more, while the guard lends the registers.
    unsafe { in_sections(guard, registers, &job, |span| job.in_pieces(span, passes)) }
}

/// Does `job` by calling `simd` on successive spans of a line or more, each inside a section. If
/// the guard declines, the rest is done in scalar code.
///
/// # Safety
///
/// The job must be at least a line long. The CPU must have `registers`, `G` must support them, and
/// `simd` must keep to them.
#[inline(always)]
pub(crate) unsafe fn in_sections<G: FpuGuard>(
    mut guard: Pin<&mut G>,
    registers: RegisterSet,
    job: &impl Job,
    simd: impl Fn(Span) -> Option<usize>,
) -> Option<usize> {
    let longest = match job.touched_bytes() <= G::MAX_SECTION_BYTES {
        true => usize::MAX,
        false => G::MAX_SECTION_BYTES.checked_div(job.buffers()).unwrap_or(0),
    };
    let mut left = Span::whole(job.len());
    // With thousands of sources no useful piece fits a section, and the bound comes first.
    let mut lending = longest >= 2 * LINE;
    while lending {
        let piece = Span { end: left.start + left.first_cut(longest), ..left };
        // SAFETY: the caller vouches for `registers` and `simd`.
        match unsafe { section(guard.as_mut(), registers, || simd(piece)) } {
            None => lending = false,
            Some(None) if piece.end < left.end => left.start = piece.end,
            Some(outcome) => return outcome,
        }
    }
    // SAFETY: `left` is what no section has done, and integer code runs on any span.
    unsafe { job.in_pieces(left, LoopTable::of::<Fallback>()) }
}
