//! A user's template: the functions that it supplies, and the jobs derived from them.

use crate::job::SCRATCH;
use crate::pass::span::Span;

type FoldFn = unsafe fn(&mut [u8], &[&[u8]]);
type UpdateFn = unsafe fn(&mut [u8], &mut [u8], &[u8]);
type CheckFn = unsafe fn(&[&[u8]]) -> Option<usize>;

/// Accumulates a line or more with a user's SIMD loop alone, or returns `false` if its guard
/// declines. Through `accumulate`, scalar code might answer a self-test in the loop's place.
pub(crate) type SimdLoopFn = unsafe fn(&mut [u8], &[&[u8]]) -> bool;

/// These functions, and the methods below, must be given buffers of equal length.
pub(crate) struct User {
    pub(crate) accumulate: FoldFn,
    pub(crate) parity: Option<FoldFn>,
    pub(crate) update: Option<UpdateFn>,
    pub(crate) check: Option<CheckFn>,
    pub(crate) simd_loop: Option<SimdLoopFn>,
}

impl User {
    #[inline(never)]
    pub(crate) unsafe fn xor_parity(&self, dest: &mut [u8], srcs: &[&[u8]]) {
        if self.parity.is_none() {
            dest.fill(0);
        }
        // SAFETY: the lengths are equal.
        unsafe { self.parity.unwrap_or(self.accumulate)(dest, srcs) }
    }

    #[inline(never)]
    pub(crate) unsafe fn xor_update(&self, parity: &mut [u8], data: &mut [u8], new: &[u8]) {
        if let Some(update) = self.update {
            // SAFETY: the lengths are equal.
            return unsafe { update(parity, data, new) };
        }
        // SAFETY: the lengths are equal.
        unsafe { (self.accumulate)(parity, &[data, new]) };
        data.iter_mut().zip(new).for_each(|(old, new)| *old = *new);
    }

    #[inline(never)]
    pub(crate) unsafe fn xor_check(&self, bufs: &[&[u8]]) -> Option<usize> {
        if let Some(check) = self.check {
            // SAFETY: the lengths are equal.
            return unsafe { check(bufs) };
        }
        // A piece that passes leaves the sums zero for the next.
        let mut scratch = [0; SCRATCH];
        for piece in Span::whole(bufs.first()?.len()).pieces(SCRATCH, core::ptr::null()) {
            let sums = scratch.get_mut(..piece.len()).unwrap_or_default();
            // SAFETY: the sums, and each window, are as long as the piece.
            for_each_group(bufs, piece, |group| unsafe { (self.accumulate)(sums, group) });
            if sums.iter().fold(0, |all, sum| all | sum) != 0 {
                return sums.iter().position(|&sum| sum != 0).map(|at| piece.start + at);
            }
        }
        None
    }
}

/// Calls `visit` with `span` of every source, at most four sources at a time.
#[inline]
pub(crate) fn for_each_group(srcs: &[&[u8]], span: Span, mut visit: impl FnMut(&[&[u8]])) {
    const GROUP: usize = 4;
    for group in srcs.chunks(GROUP) {
        let mut windows: [&[u8]; GROUP] = [&[]; GROUP];
        for (window, src) in windows.iter_mut().zip(group) {
            *window = src.get(span.range()).unwrap_or_default();
        }
        visit(windows.get(..group.len()).unwrap_or_default());
    }
}
