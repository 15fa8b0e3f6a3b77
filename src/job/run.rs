//! Where a job runs: in scalar code, or in guarded sections that fall back to it.
//!
//! The one-pass path is inlined into each entry point, so that a job stays in registers. A debug
//! build is spared that, as it would add up the frames of every path.

use core::pin::{Pin, pin};

use super::Job;
use crate::fpu::{FpuGuard, RegisterSet, section};
use crate::pass::dispatch::LoopTable;
use crate::pass::scalar::Fallback;
use crate::pass::{LINE, Span, XorLoop};

/// How far a job got under a guard.
pub(crate) enum Progress {
    Done,
    /// A check found a bad piece, which starts here.
    Mismatch(usize),
    /// The guard declined. The job has been cut down to what is still to do.
    Declined,
}

/// Does all of `job` with the loop `L`, under `G` if it needs a guard. A check returns where its
/// first bad piece starts.
///
/// # Safety
///
/// The job's buffers must be valid, this CPU must be able to run `L`, and `G` must support it.
#[inline(always)]
pub(crate) unsafe fn run<L: XorLoop, G: FpuGuard>(mut job: impl Job) -> Option<usize> {
    // SAFETY: the caller vouches for the buffers, the loop and the guard. A job too short for the
    // loop goes to scalar code, as does whatever the guard declines.
    unsafe {
        match L::REGISTERS {
            None if job.span().len() >= L::MIN_LEN => return without_guard::<L>(job),
            Some(registers) if worth_a_section::<G>(&job, registers) => {
                match under_guard::<L, G>(&mut job, registers) {
                    Progress::Done => return None,
                    Progress::Mismatch(at) => return Some(at),
                    Progress::Declined => {}
                }
            }
            _ => {}
        }
        job.in_scalar()
    }
}

/// # Safety
///
/// As for [`run`], with a job of a line or more, and `L`'s `registers`.
#[cfg_attr(not(debug_assertions), inline(always))]
unsafe fn under_guard<L: XorLoop, G: FpuGuard>(
    job: &mut impl Job,
    registers: RegisterSet,
) -> Progress {
    let guard = pin!(G::default());
    // SAFETY: the caller's contract, and a line is long enough for any loop. The guard is given a part
    // of its set only if it takes parts, and the one pass keeps to that part.
    unsafe {
        if !job.is_one_pass::<L>() || job.touched_bytes() > G::MAX_SECTION_BYTES {
            // Only this copy needs a place in memory, and no register has to outlive the call.
            let mut copy = *job;
            let progress = run_in_pieces(guard, registers, &mut copy, LoopTable::of::<L>());
            *job = copy;
            return progress;
        }
        let registers = match L::FEW_REGISTERS {
            Some((inputs, part)) if G::TAKES_PARTS && job.inputs() <= inputs => part,
            _ => registers,
        };
        in_one_section::<L>(guard, registers, job)
    }
}

/// # Safety
///
/// As for [`under_guard`], with a job of one pass that fits one section and keeps to `registers`.
#[cfg_attr(not(debug_assertions), inline(always))]
unsafe fn in_one_section<L: XorLoop>(
    guard: Pin<&mut impl FpuGuard>,
    registers: RegisterSet,
    job: &impl Job,
) -> Progress {
    // SAFETY: the caller's contract.
    match unsafe { section(guard, registers, || job.in_one_pass::<L>()) } {
        Some(true) => Progress::Done,
        Some(false) => Progress::Mismatch(job.span().start),
        None => Progress::Declined,
    }
}

/// Whether `job` is long enough for vectors, and for `G` to be worth opening.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(crate) fn worth_a_section<G: FpuGuard>(job: &impl Job, registers: RegisterSet) -> bool {
    let (len, least) = (job.span().len(), G::min_section_bytes(registers));
    // A page or more needs no multiplication. One that wraps can only choose scalar code.
    len >= LINE && (len >= least || len.wrapping_mul(job.inputs()) >= least)
}

/// # Safety
///
/// As for [`run`], with a loop that needs no guard and a job that is long enough for it.
#[cfg_attr(not(debug_assertions), inline(always))]
unsafe fn without_guard<L: XorLoop>(job: impl Job) -> Option<usize> {
    // SAFETY: the caller's contract, and the span is the job's own.
    unsafe {
        if !job.is_one_pass::<L>() {
            return { job }.in_pieces(job.span(), LoopTable::of::<L>());
        }
        if job.in_one_pass::<L>() { None } else { Some(job.span().start) }
    }
}

/// Does all of `job` in integer registers.
///
/// # Safety
///
/// The job's buffers must be valid.
#[inline(always)]
pub(super) unsafe fn with_fallback(job: impl Job) -> Option<usize> {
    // SAFETY: integer code runs anywhere, and on any length.
    unsafe { without_guard::<Fallback>(job) }
}

/// Does a long or wide job. One copy serves all the loops under a guard.
///
/// # Safety
///
/// As for [`in_sections`], with `loops` for `simd`.
#[cold]
#[inline(never)]
pub(crate) unsafe fn run_in_pieces(
    guard: Pin<&mut impl FpuGuard>,
    registers: RegisterSet,
    job: &mut impl Job,
    loops: &LoopTable,
) -> Progress {
    // SAFETY: `in_sections` passes spans of a line or more, while the guard lends the registers.
    unsafe { in_sections(guard, registers, job, |job, span| job.in_pieces(span, loops)) }
}

/// Does `job` by calling `simd` on successive spans of a line or more, each inside a section.
///
/// # Safety
///
/// The job's buffers must be valid, and at least a line long. The CPU must have `registers`, `G`
/// must support them, and `simd` must keep to them.
#[inline(always)]
pub(crate) unsafe fn in_sections<G: FpuGuard, J: Job>(
    mut guard: Pin<&mut G>,
    registers: RegisterSet,
    job: &mut J,
    simd: impl Fn(&J, Span) -> Option<usize>,
) -> Progress {
    let longest = match job.touched_bytes() <= G::MAX_SECTION_BYTES {
        true => usize::MAX,
        false => G::MAX_SECTION_BYTES.checked_div(job.buffers()).unwrap_or(0),
    };
    let mut left = job.span();
    // With thousands of sources, not even two lines of each fit a section.
    if longest < 2 * LINE {
        return Progress::Declined;
    }
    loop {
        let span = { left }.take(left.first_cut(longest));
        // SAFETY: the caller vouches for `registers` and `simd`.
        match unsafe { section(guard.as_mut(), registers, || simd(job, span)) } {
            None => {
                job.skip_to(left.start);
                return Progress::Declined;
            }
            Some(None) if span.end < left.end => left.start = span.end,
            Some(None) => return Progress::Done,
            Some(Some(at)) => return Progress::Mismatch(at),
        }
    }
}
