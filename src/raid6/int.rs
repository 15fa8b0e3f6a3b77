//! `int`: the loop in plain integer registers, for every architecture. It treats a machine word as
//! several bytes side by side. Unlike the vector loops, it names the very byte at which a test fails.

use core::ffi::CStr;

use super::Template;
use super::field::{REDUCTION, multiply};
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
                while span.len() >= ABREAST * WORD {
                    let at = span.take(ABREAST * WORD).start;
                    step::<usize, ABREAST, NEEDS_ALIGNMENT>(job, RECIPE, at)?;
                }
            }
            if span.len() > 0 { remainder(job, RECIPE, span) } else { Ok(()) }
        }
    }
}

/// Follows `recipe` in single words of any alignment and then bytes, for what the main loop leaves.
///
/// # Safety
///
/// The job must be valid over `span` for that recipe.
#[inline(never)]
unsafe fn remainder(job: &Job<'_>, recipe: Recipe, mut span: Span) -> Result<(), BadFrom> {
    // Hiding the recipe keeps the optimiser from making a copy of these loops for each.
    let recipe = keep_rolled(recipe);
    // SAFETY: each word and byte was taken from `span`.
    unsafe {
        while span.len() >= WORD {
            step::<usize, 1, false>(job, recipe, span.take(WORD).start)?;
        }
        while span.len() > 0 {
            step::<u8, 1, true>(job, recipe, span.take(1).start)?;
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

/// Each factor's products with a byte's eight bits.
static PRODUCTS: [[u8; 8]; 256] = {
    let (mut products, mut entry) = ([[0; 8]; 256], 0);
    while entry < 256 * 8 {
        products[entry / 8][entry % 8] = multiply((entry / 8) as u8, 1 << (entry % 8));
        entry += 1;
    }
    products
};

/// Multiplies each byte of `word`, a bit at a time. Masked to one bit, a byte is 0 or 1, so an integer
/// multiplication cannot carry into its neighbour.
#[inline(always)]
fn multiply_each(mut word: usize, factor: u8) -> usize {
    let mut total = 0;
    for &product in &PRODUCTS[usize::from(factor)] {
        total ^= (word & ONES).wrapping_mul(product.into());
        word >>= 1;
    }
    total
}

/// Doubles each byte of `word`.
#[inline(always)]
fn double_each(word: usize) -> usize {
    ((word & (0x7F * ONES)) << 1) ^ ((word >> 7) & ONES).wrapping_mul(REDUCTION.into())
}

/// Runs `$body` for each `$lane` below `$count`. A build for size would keep a loop, and with it the sums
/// on the stack, at half the speed.
macro_rules! each_lane {
    ($lane:ident, $count:ident, $body:block) => {
        each_lane!($lane, $count, $body, 0 1 2 3)
    };
    ($lane:ident, $count:ident, $body:block, $($index:literal)*) => {$(
        if const { assert!($count <= 4); $index < $count } {
            let $lane = const { $index % $count };
            $body
        }
    )*};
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
        each_lane!(lane, N, { ps[lane] = read(*last, lane) });
        (qs, list) = (if has(SUMS_Q) { ps } else { qs }, others);
    }
    for buffer in list.iter().rev() {
        let is_lost = has(SKIPS_LOST) && (job.lost[0] == buffer || job.lost[1] == buffer);
        each_lane!(lane, N, {
            let unit: usize = if is_lost { 0 } else { read(*buffer, lane) };
            ps[lane] ^= unit;
            if has(SUMS_Q) {
                qs[lane] = double_each(qs[lane]) ^ unit;
            }
        });
    }

    each_lane!(lane, N, {
        let read_if = |step, buffer| if has(step) { read(buffer, lane) } else { 0 };
        let mut p = ps[lane] ^ read_if(ADDS_P, job.stored_p);
        let mut q = qs[lane] ^ read_if(ADDS_Q, job.stored_q);
        if has(SCALES_Q) {
            q = multiply_each(q, job.q_factor);
        }
        if has(P_INTO_Q) {
            q ^= multiply_each(p, job.p_factor);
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
        let errors =
            finish(p, WRITES_P, job.out_p, TESTS_P) | finish(q, WRITES_Q, job.out_q, TESTS_Q);
        if errors != 0 {
            // Which byte of the unit comes first in memory depends on the byte order.
            let clean_bits = if size_of::<U>() > 1 { errors.to_le().trailing_zeros() } else { 0 };
            return Err(BadFrom(at + lane * size_of::<U>() + clean_bits as usize / 8));
        }
    });
    Ok(())
}

#[cfg(test)]
mod tests {
    use core::{array, ptr};

    use super::super::job::Stripe;
    use super::*;

    /// x86 never asks, and emulators forgive a wrong answer.
    #[test]
    fn one_member_off_the_others_distance_from_a_word_is_noticed() {
        const MEMBERS: usize = 5;
        for distance in [0, 3] {
            for odd_one in (0..MEMBERS).map(Some).chain([None]) {
                let members: [*const u8; MEMBERS] = array::from_fn(|member| {
                    let shift = usize::from(Some(member) == odd_one);
                    ptr::without_provenance(0x140 * (member + 1) + distance + shift)
                });
                let job = Job::check(Stripe::of(&members, MEMBERS).unwrap());
                assert_eq!(align_together(&job), odd_one.is_none(), "{members:?}");
            }
        }
    }
}
