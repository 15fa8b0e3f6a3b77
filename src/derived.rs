//! The other three jobs, built from a template's accumulate function. All lengths are equal.

use crate::passes::SCRATCH;
use crate::span::Span;

/// Sources handed to a user's function at a time, where they have to be sliced on the stack.
const GROUP: usize = 4;

/// Calls `visit` with `span` of every source, at most four sources at a time.
#[inline]
pub(crate) fn for_each_group(srcs: &[&[u8]], span: Span, mut visit: impl FnMut(&[&[u8]])) {
    for group in srcs.chunks(GROUP) {
        let mut windows: [&[u8]; GROUP] = [&[]; GROUP];
        for (window, src) in windows.iter_mut().zip(group) {
            *window = src.get(span.range()).unwrap_or_default();
        }
        visit(windows.get(..group.len()).unwrap_or_default());
    }
}

#[inline(never)]
pub(crate) fn xor_parity(
    accumulate: impl Fn(&mut [u8], &[&[u8]]),
    dest: &mut [u8],
    srcs: &[&[u8]],
) {
    dest.fill(0);
    accumulate(dest, srcs);
}

#[inline(never)]
pub(crate) fn xor_update(
    accumulate: impl Fn(&mut [u8], &[&[u8]]),
    parity: &mut [u8],
    data: &mut [u8],
    new: &[u8],
) {
    accumulate(parity, &[data, new]);
    data.iter_mut().zip(new).for_each(|(old, new)| *old = *new);
}

#[inline(never)]
pub(crate) fn xor_check(accumulate: impl Fn(&mut [u8], &[&[u8]]), bufs: &[&[u8]]) -> Option<usize> {
    // A piece that passes leaves the sums zero for the next.
    let mut scratch = [0; SCRATCH];
    for piece in Span::whole(bufs.first()?.len()).pieces(SCRATCH, core::ptr::null()) {
        let sums = scratch.get_mut(..piece.len()).unwrap_or_default();
        for_each_group(bufs, piece, |group| accumulate(sums, group));
        if sums.iter().fold(0, |all, sum| all | sum) != 0 {
            return sums.iter().position(|&sum| sum != 0).map(|at| piece.start + at);
        }
    }
    None
}
