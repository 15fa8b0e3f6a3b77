//! `int`: the loop in plain integer registers, for every architecture. It treats a machine word as
//! several bytes side by side.

use core::ffi::CStr;

use super::Template;
use super::field::{REDUCTION, double};
use super::job::Job;
use super::recipe::*;
use super::template::Raid6Loop;
use crate::cpu::Features;
use crate::fpu::{NoGuard, RegisterSet};
use crate::pass::scalar::{NEEDS_ALIGNMENT, Unit, WORD, load, store};
use crate::pass::{Span, keep_rolled};
use crate::search::BadFrom;

// SAFETY: integer code runs on any machine, and needs no guard.
pub(super) static INT: Template = unsafe { Template::new::<Int, NoGuard>() };

/// Words that are summed side by side. Their two sums each must fit the registers.
const ABREAST: usize = if usize::BITS == 64 { 4 } else { 2 };

/// A word with 1 in each byte.
const ONES: usize = usize::MAX / 0xFF;

pub(super) struct Int;

// SAFETY: the loops access only what they take from `span`.
unsafe impl Raid6Loop for Int {
    const NAME: &'static CStr = c"int";
    const NEEDS: Features = Features::empty();
    const REGISTERS: Option<RegisterSet> = None;
    const STEP: usize = 1;

    #[inline(never)]
    unsafe fn sweep<const RECIPE: Recipe>(job: &Job<'_>, mut span: Span) -> Result<(), BadFrom> {
        // SAFETY: the job is valid over each part taken from `span`. Where alignment is needed, the
        // main loop starts on a word of every buffer.
        unsafe {
            if !NEEDS_ALIGNMENT || align_together(job) {
                let head =
                    if NEEDS_ALIGNMENT { span.skew(job.stored_p).wrapping_neg() % WORD } else { 0 };
                if let Some(head) = span.take_up_to(head) {
                    remainder(job, RECIPE, head)?;
                }
                let factors = Factors::of(job);
                while span.len() >= ABREAST * WORD {
                    let at = span.take(ABREAST * WORD).start;
                    step::<usize, ABREAST, NEEDS_ALIGNMENT>(job, RECIPE, &factors, at)?;
                }
            }
            if span.len() > 0 { remainder(job, RECIPE, span) } else { Ok(()) }
        }
    }
}

/// Follows `recipe` in single words of any alignment and then bytes, for what other loops leave.
///
/// # Safety
///
/// The job must be valid over `span` for that recipe.
#[inline(never)]
pub(super) unsafe fn remainder(
    job: &Job<'_>,
    recipe: Recipe,
    mut span: Span,
) -> Result<(), BadFrom> {
    // Hiding the recipe keeps the optimiser from making a copy of these loops for each.
    let (recipe, factors) = (keep_rolled(recipe), Factors::of(job));
    // SAFETY: each word and byte was taken from `span`.
    unsafe {
        while span.len() >= WORD {
            step::<usize, 1, false>(job, recipe, &factors, span.take(WORD).start)?;
        }
        while span.len() > 0 {
            step::<u8, 1, true>(job, recipe, &factors, span.take(1).start)?;
        }
    }
    Ok(())
}

/// Whether every buffer is the same distance from a word's start. The outputs are among these.
fn align_together(job: &Job<'_>) -> bool {
    let distance = |buffer: *const u8| buffer.addr() % WORD;
    job.list()
        .iter()
        .chain([&job.stored_q])
        .all(|&buffer| distance(buffer) == distance(job.stored_p))
}

/// A factor's products with each of a byte's eight bits.
struct Factor([u8; 8]);

struct Factors {
    p: Factor,
    q: Factor,
}

impl Factors {
    #[inline(always)]
    fn of(job: &Job<'_>) -> Self {
        Self { p: Factor::new(job.p_factor), q: Factor::new(job.q_factor) }
    }
}

impl Factor {
    #[inline(always)]
    fn new(mut factor: u8) -> Self {
        let mut products = [0; 8];
        for product in &mut products {
            (*product, factor) = (factor, double(factor));
        }
        Self(products)
    }

    /// Multiplies each byte of `word`. Masked to one bit, a byte is 0 or 1, so an integer
    /// multiplication cannot carry into its neighbour.
    #[inline(always)]
    fn times(&self, mut word: usize) -> usize {
        let mut total = 0;
        for &product in &self.0 {
            total ^= (word & ONES).wrapping_mul(product.into());
            word >>= 1;
        }
        total
    }
}

/// Doubles each byte of `word`.
#[inline(always)]
fn double_each(word: usize) -> usize {
    ((word & (0x7F * ONES)) << 1) ^ ((word >> 7) & ONES).wrapping_mul(REDUCTION.into())
}

/// Follows `recipe` for `N` units at offset `at`.
///
/// # Safety
///
/// The job must be valid over those units. If `ALIGNED`, they must be aligned in every buffer.
#[inline(always)]
unsafe fn step<U: Unit, const N: usize, const ALIGNED: bool>(
    job: &Job<'_>,
    recipe: Recipe,
    factors: &Factors,
    at: usize,
) -> Result<(), BadFrom> {
    let has = |step: Recipe| recipe & step != 0;
    let place =
        |buffer: *const u8, lane: usize| buffer.wrapping_add(at).cast::<U>().wrapping_add(lane);
    // SAFETY: this is called only for buffers that the recipe reads, and for lanes below `N`.
    let read = |buffer, lane| unsafe { load::<U, ALIGNED>(place(buffer, lane)).into() };

    let (mut ps, mut qs, mut list) = ([0; N], [0; N], job.list());
    if let (false, [others @ .., last]) = (has(SKIPS_LOST), list) {
        // There is nothing to double yet.
        for (lane, p) in ps.iter_mut().enumerate() {
            *p = read(*last, lane);
        }
        (qs, list) = (if has(SUMS_Q) { ps } else { qs }, others);
    }
    for buffer in list.iter().rev() {
        let is_lost = has(SKIPS_LOST) && (job.lost[0] == buffer || job.lost[1] == buffer);
        for lane in 0..N {
            let unit: usize = if is_lost { 0 } else { read(*buffer, lane) };
            ps[lane] ^= unit;
            if has(SUMS_Q) {
                qs[lane] = double_each(qs[lane]) ^ unit;
            }
        }
    }

    let mut errors = 0;
    for lane in 0..N {
        let read_if = |step, buffer| if has(step) { read(buffer, lane) } else { 0 };
        let mut p = ps[lane] ^ read_if(ADDS_P, job.stored_p);
        let mut q = qs[lane] ^ read_if(ADDS_Q, job.stored_q);
        if has(SCALES_Q) {
            q = factors.q.times(q);
        }
        if has(P_INTO_Q) {
            q ^= factors.p.times(p);
        }
        if has(Q_INTO_P) {
            p ^= q;
        }
        p ^= read_if(ADDS_P_LAST, job.stored_p);
        q ^= read_if(ADDS_Q_LAST, job.stored_q);
        let finish = |sum, writes, out: *mut u8, tests| {
            if has(writes) {
                // SAFETY: the recipe writes this buffer, so it is writable.
                unsafe { store::<U, ALIGNED>(place(out, lane).cast_mut(), U::from_low_bytes(sum)) };
            }
            if has(tests) { sum } else { 0 }
        };
        errors |= finish(p, WRITES_P, job.out_p, TESTS_P) | finish(q, WRITES_Q, job.out_q, TESTS_Q);
    }
    if errors == 0 { Ok(()) } else { Err(BadFrom(at)) }
}
