//! Where a job runs: in the guard's sections if that pays, and otherwise in scalar code.

use core::pin::{Pin, pin};

use super::Job;
use crate::fpu::{FpuGuard, RegisterSet};
use crate::pass::dispatch::LoopTable;
use crate::pass::{Span, XorLoop};
use crate::section::{fits_one_section, in_one_section, in_sections, is_worth_a_section};

/// Does all of `job` with the loop `L`, under `G` if the loop needs a guard.
///
/// It is inlined into each entry point, so that a job of one pass stays in registers.
///
/// # Safety
///
/// The job must be [valid](Job), this CPU must be able to run `L`, and `G` must support `L`'s
/// registers.
#[inline(always)]
pub(crate) unsafe fn run<L: XorLoop, G: FpuGuard, J: Job>(job: J) -> Result<(), J::Stop> {
    let mut left = job.span();
    // SAFETY: the job is valid, and the CPU and the guard can run the loop. That gets only spans of
    // `MIN_LEN` or more, as a job that is worth a section is a line or more, and it gets them inside
    // a section if it needs one.
    unsafe {
        match L::REGISTERS {
            None if left.len() >= L::MIN_LEN => return without_guard::<L, J>(job),
            Some(registers) if is_worth_a_section::<G>(left.len(), job.inputs()) => {
                let guard = pin!(G::default());
                if job.is_one_pass::<L>() && fits_one_section::<G>(left.len(), job.buffers()) {
                    if let Some(done) = in_one_section(guard, registers, || job.in_one_pass::<L>())
                    {
                        return done;
                    }
                } else {
                    // Passing a copy lets the original stay in registers on the other paths.
                    left = long_or_wide(guard, registers, &{ job }, LoopTable::of::<L>())?;
                    if left.len() == 0 {
                        return Ok(());
                    }
                }
            }
            _ => {}
        }
        job.in_scalar(left)
    }
}

/// Does all of `job` with a loop that needs no guard.
///
/// # Safety
///
/// The job must be valid and at least `L::MIN_LEN` long, and `L` must use only integer registers.
#[inline(always)]
pub(super) unsafe fn without_guard<L: XorLoop, J: Job>(job: J) -> Result<(), J::Stop> {
    // SAFETY: such a loop can run at any time, and the span is the job's own.
    unsafe {
        match job.is_one_pass::<L>() {
            true => job.in_one_pass::<L>(),
            false => { job }.in_pieces(job.span(), LoopTable::of::<L>()),
        }
    }
}

/// Does `job` in as many sections as it takes, and returns the part that the guard declined. That
/// is usually empty. One copy of this function serves all the loops under a guard.
///
/// # Safety
///
/// The job must be valid, and at least a line long. The CPU must be able to run `loops`, which must
/// keep to `registers`, and the guard must support those.
#[cold]
#[inline(never)]
unsafe fn long_or_wide<J: Job>(
    guard: Pin<&mut impl FpuGuard>,
    registers: RegisterSet,
    job: &J,
    loops: &LoopTable,
) -> Result<Span, J::Stop> {
    let mut left = job.span();
    // SAFETY: each part is a line or more of the job's span, and is done while the guard lends the
    // loop's registers.
    unsafe {
        in_sections(guard, registers, &mut left, job.buffers(), |part| job.in_pieces(part, loops))?;
    }
    Ok(left)
}
