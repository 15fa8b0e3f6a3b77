//! Makes a template of a loop and a guard, and takes a job from its caller to that loop.

use core::ffi::CStr;
use core::fmt;
use core::pin::pin;

use super::int::Int;
use super::job::Job;
use super::recipe::{Kind, Recipe};
use crate::cpu::Features;
use crate::fpu::{FpuGuard, RegisterSet};
use crate::pass::{LINE, Span};
use crate::search::BadFrom;
use crate::section::{in_sections, is_worth_a_section};

/// With buffers this long a job overflows L2. Reading the old P and Q into the cache, only to
/// overwrite them, is then all waste.
const STREAM_FROM: usize = 1024 * 1024;

/// All that is particular to a template: one loop, which can follow any [recipe](super::recipe).
///
/// # Safety
///
/// `sweep` must touch no byte of a buffer outside its span, use no instruction beyond `NEEDS`, and
/// change no vector state outside `REGISTERS`.
pub(crate) unsafe trait Raid6Loop {
    const NAME: &'static CStr;

    /// What the CPU must have.
    const NEEDS: Features;

    /// What the guard must lend, or `None` for a loop that needs no guard.
    const REGISTERS: Option<RegisterSet>;

    /// The loop takes whole multiples of this many bytes: a power of two, up to a [`LINE`].
    const STEP: usize;

    /// Whether it has writes that bypass the cache.
    const CAN_STREAM: bool = false;

    /// Follows `RECIPE` over `span`. It reads each byte once, so its outputs agree with each other even
    /// if a device is changing an input.
    ///
    /// # Safety
    ///
    /// The loop's instructions must be usable here and now. The job must be [valid](Job) over `span`,
    /// which must be one `STEP` or several.
    unsafe fn sweep<const RECIPE: Recipe>(job: &Job<'_>, span: Span) -> Result<(), BadFrom>;
}

/// One implementation of RAID 6's jobs, such as `avx2`.
///
/// Holding one proves that this machine can run it. [`templates`](super::templates) lists them.
// Invariant: this machine can run `run`.
pub struct Template {
    name: &'static str,
    c_name: &'static CStr,
    run: unsafe fn(&Job<'_>, Span) -> Result<(), BadFrom>,
}

impl Template {
    /// The template's name: `int`, `ssse3`, `avx2`, `avx2-gfni`, `avx512-gfni`, `neon` or `rvv`.
    pub const fn name(&self) -> &'static str {
        self.name
    }

    /// The same, for the C interface.
    #[doc(hidden)]
    pub const fn c_name(&self) -> &'static CStr {
        self.c_name
    }

    /// # Safety
    ///
    /// The template must be used only where the CPU can run `L`, and `G` supports its registers.
    pub(crate) const unsafe fn new<L: Raid6Loop, G: FpuGuard>() -> Self {
        assert!(L::STEP.is_power_of_two() && L::STEP <= LINE);
        let Ok(name) = L::NAME.to_str() else { panic!("a template's name is not UTF-8") };
        Self { name, c_name: L::NAME, run: run::<L, G> }
    }

    /// Does `span` of `job`. Only a recipe that tests can give an error.
    ///
    /// # Safety
    ///
    /// The job must be [valid](Job) over `span`.
    #[inline(always)]
    pub(super) unsafe fn run(&self, job: &Job<'_>, span: Span) -> Result<(), BadFrom> {
        // SAFETY: the job is valid, and the template exists, so this machine can run it.
        unsafe { (self.run)(job, span) }
    }
}

impl fmt::Debug for Template {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Template").field(&self.name).finish()
    }
}

/// Does the job in the guard's sections if that pays. Whatever is left goes to integer code.
///
/// # Safety
///
/// The job must be valid over `left`. This CPU must be able to run `L`, and `G` must support it.
unsafe fn run<L: Raid6Loop, G: FpuGuard>(job: &Job<'_>, mut left: Span) -> Result<(), BadFrom> {
    // SAFETY: the job is valid over each part of `left`. One that is worth a section is a line or more.
    unsafe {
        if let Some(registers) = L::REGISTERS {
            if is_worth_a_section::<G>(left.len(), job.buffers()) {
                left = under_guard::<L, G>(job, left, registers)?;
            }
        }
        if left.len() > 0 { sweep::<Int>(job, job.kind, left) } else { Ok(()) }
    }
}

/// Does the job with `L`, and returns the part that is left for integer code. A frame of its own takes the
/// guard off the stack before that runs.
///
/// # Safety
///
/// The job must be valid over `left`, which must be a line or more. This CPU must be able to run `L`,
/// and `G` must support its `registers`.
#[inline(never)]
unsafe fn under_guard<L: Raid6Loop, G: FpuGuard>(
    job: &Job<'_>,
    mut left: Span,
    registers: RegisterSet,
) -> Result<Span, BadFrom> {
    let streams = L::CAN_STREAM && job.kind == Kind::Generate && left.len() >= STREAM_FROM;
    let (end, can_repeat) = (left.end, job.kind.can_repeat());
    if !can_repeat {
        // The last few bytes are left to integer code.
        left.end -= left.len() % L::STEP;
    }
    // SAFETY: each part is a line or more of `left`, and is done inside a section for `L`'s registers.
    // Sections are cut at whole lines, so if `left` is whole steps, each part is too.
    unsafe {
        in_sections(
            pin!(G::default()),
            registers,
            &mut left,
            job.buffers(),
            |part| match can_repeat {
                true => with_overlapping_ends::<L>(job, part, streams),
                false => sweep::<L>(job, job.kind, part),
            },
        )?;
    }
    Ok(Span { end, ..left })
}

/// Does any span with `L`, by doing some bytes twice: a ragged end is covered by one more step that
/// overlaps those before it. A long span's start is treated alike, so that the rest starts on a cache
/// line, since vectors that straddle two lines are slow.
///
/// # Safety
///
/// `L` must be usable, and the job valid over `span`, which must be a line or more.
#[inline(always)]
unsafe fn with_overlapping_ends<L: Raid6Loop>(
    job: &Job<'_>,
    mut span: Span,
    streams: bool,
) -> Result<(), BadFrom> {
    // Align the data if it agrees on an alignment, as there is more of it than of anything else.
    let (first, last) = (job.list()[0], job.list()[job.list().len() - 1]);
    let anchor = if streams || span.skew(first) != span.skew(last) { job.out_p } else { first };
    // SAFETY: each span given to the loop is one step or several, and lies within the caller's.
    unsafe {
        if span.wants_aligning(anchor) {
            sweep::<L>(job, job.kind, { span }.take(LINE))?;
            span.take(LINE - span.skew(anchor));
        }
        let streams = streams && span.skew(job.out_p) == 0 && span.skew(job.out_q) == 0;
        let kind = if streams { Kind::GenerateUncached } else { job.kind };
        sweep::<L>(job, kind, span.take(span.len() / L::STEP * L::STEP))?;
        if span.len() > 0 {
            sweep::<L>(job, job.kind, Span { start: span.end - L::STEP, ..span })?;
        }
    }
    Ok(())
}

/// Calls `L`'s loop for `kind`.
///
/// # Safety
///
/// `L` must be usable, and `span` one or several of its steps. The job must be valid over that for
/// the recipe of `kind`.
#[inline(never)]
unsafe fn sweep<L: Raid6Loop>(job: &Job<'_>, kind: Kind, span: Span) -> Result<(), BadFrom> {
    macro_rules! by_kind {
        ($($kind:ident)*) => {
            // SAFETY: each arm calls the loop for the recipe that the caller vouched for, or one that
            // differs only in not streaming.
            unsafe {
                match kind {
                    $(Kind::$kind => L::sweep::<{ Kind::$kind as Recipe }>(job, span),)*
                    Kind::GenerateUncached if const { L::CAN_STREAM } => {
                        L::sweep::<{ Kind::GenerateUncached as Recipe }>(job, span)
                    }
                    Kind::Generate | Kind::GenerateUncached => {
                        L::sweep::<{ Kind::Generate as Recipe }>(job, span)
                    }
                }
            }
        };
    }
    by_kind!(Accumulate Update RecoverByXor RecoverQ RecoverDataAndP RecoverDataAndQ RecoverTwoData Check Blame)
}
