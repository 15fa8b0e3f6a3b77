//! Where a job runs: in the guard's sections if that pays, and otherwise in scalar code.

use core::pin::{Pin, pin};

use super::Job;
use crate::fpu::{FpuGuard, RegisterSet, has_a_save_area};
use crate::pass::XorLoop;
use crate::pass::dispatch::LoopTable;
use crate::section::{fits_one_section, in_one_section, in_sections, is_worth_a_section};

/// Does all of `job`: with the loop `L` as far as that goes, and then in scalar code.
///
/// # Safety
///
/// The job must be [valid](Job), this CPU must be able to run `L`, and `G` must support `L`'s
/// registers.
#[inline(always)]
pub(crate) unsafe fn run<L: XorLoop, G: FpuGuard, J: Job>(job: J) -> Result<(), J::Stop> {
    // SAFETY: the job is valid, the CPU and the guard can run the loop, and it stops within the span.
    unsafe { job.finish_from(run_loop::<L, G, J>(job)?) }
}

/// Does `job` with the loop `L`, under `G` if the loop needs a guard, and returns the offset that it
/// got to. That is the job's end, unless the job is too small or the guard declines.
///
/// It is inlined into each entry point, so that a job of one pass stays in registers.
///
/// # Safety
///
/// The job must be [valid](Job), this CPU must be able to run `L`, and `G` must support `L`'s
/// registers.
#[inline(always)]
pub(crate) unsafe fn run_loop<L: XorLoop, G: FpuGuard, J: Job>(job: J) -> Result<usize, J::Stop> {
    let (span, loops) = (job.span(), LoopTable::of::<L>());
    // SAFETY: the job is valid, and the CPU and the guard can run the loop. It runs inside a section if
    // it needs one. A job that is worth a section is a line or more, which is enough for any loop.
    unsafe {
        let registers = match L::REGISTERS {
            None if span.len() >= L::MIN_LEN => {
                return without_guard::<L, J>(job).map(|()| span.end);
            }
            Some(registers) if is_worth_a_section::<G>(span.len(), job.inputs()) => registers,
            _ => return Ok(span.start),
        };
        let guard = pin!(G::default());
        if job.is_one_pass::<L>() && fits_one_section::<G>(span.len(), job.buffers()) {
            let outcome = in_one_section(guard, registers, || job.in_one_pass::<L>());
            outcome.map_or(Ok(span.start), |outcome| outcome.map(|()| span.end))
        } else if const { has_a_save_area::<G>() && J::KEEPS_SUMS_ON_STACK } {
            // Those two fill most of a job's 2 KiB of stack, and leave none for another frame.
            long_or_wide(guard, registers, &job, loops)
        } else {
            // Passing a copy lets the original stay in registers on the other paths.
            shared_long_or_wide(guard, registers, &{ job }, loops)
        }
    }
}

/// Does `job` in as many sections as it takes, and returns the offset that it got to.
///
/// # Safety
///
/// The job must be valid, and a line or more. The CPU must be able to run `loops`, which must keep to
/// `registers`, and the guard must support those.
#[inline(always)]
unsafe fn long_or_wide<J: Job>(
    guard: Pin<&mut impl FpuGuard>,
    registers: RegisterSet,
    job: &J,
    loops: &LoopTable,
) -> Result<usize, J::Stop> {
    let mut left = job.span();
    // SAFETY: each part is a line or more of the job's span, and is done while the guard lends the
    // loop's registers.
    unsafe {
        in_sections(
            guard,
            registers,
            &mut left,
            job.buffers(),
            #[inline(always)]
            |part| job.in_pieces(part, loops),
        )?;
    }
    Ok(left.start)
}

/// One copy of [`long_or_wide`] for all the loops under a guard.
///
/// # Safety
///
/// The arguments must be fit for that function.
#[cold]
#[inline(never)]
unsafe fn shared_long_or_wide<J: Job>(
    guard: Pin<&mut impl FpuGuard>,
    registers: RegisterSet,
    job: &J,
    loops: &LoopTable,
) -> Result<usize, J::Stop> {
    // SAFETY: they are passed on unchanged.
    unsafe { long_or_wide(guard, registers, job, loops) }
}

/// Does all of `job` with a loop that needs no guard.
///
/// # Safety
///
/// The job must be valid and at least `L::MIN_LEN` long, and `L` must use only integer registers.
#[inline(always)]
pub(super) unsafe fn without_guard<L: XorLoop, J: Job>(job: J) -> Result<(), J::Stop> {
    /// One copy serves all such loops, and keeps a check's room off the stack of short jobs.
    #[inline(never)]
    unsafe fn in_pieces<J: Job>(job: &J, loops: &LoopTable) -> Result<(), J::Stop> {
        // SAFETY: the caller below vouches for the job and the loop, and the span is the job's own.
        unsafe { job.in_pieces(job.span(), loops) }
    }

    // SAFETY: such a loop can run at any time.
    unsafe {
        match job.is_one_pass::<L>() {
            true => job.in_one_pass::<L>(),
            false => in_pieces(&{ job }, LoopTable::of::<L>()),
        }
    }
}
