//! A user's template: the functions that it supplies, and the jobs derived from them.
//!
//! The `unsafe` methods of [`User`] need at least one buffer in a list. Every buffer must be valid
//! for `len` bytes or over `span`, and those that are written must be apart from the others.

use core::slice;

use super::{Jobs, XorBlockTemplate};
use crate::pass::dispatch::{LoopTable, with_a_line};
use crate::pass::scalar::Fallback;
use crate::pass::{FOLD, Inputs, Span, dispatch, keep_rolled};
use crate::search::BadFrom;

/// The partial sums that a check made of `xor_gen` keeps on the stack. They get less where the
/// calling convention makes every frame large.
const SUMS_BYTES: usize =
    if cfg!(any(target_arch = "s390x", target_arch = "powerpc64")) { 128 } else { 384 };

/// A derived update takes three passes over this much of each buffer, while it is in L1.
const UPDATE_PIECE: usize = 8 * 1024;

/// The most slices that are made at once, for a caller that gave none or a job on a part of each.
const WINDOWS: usize = 16;

type FoldFn = fn(&mut [u8], &[&[u8]]);
type UpdateFn = fn(&mut [u8], &mut [u8], &[u8]);
type CheckFn = fn(&[&[u8]]) -> Option<usize>;

/// How a user's template XORs sources into `dest`.
pub(super) enum Accumulate {
    Safe(FoldFn),
    Simd {
        /// `(dest, srcs, offset)`. It needs `dest.len()` bytes from `offset` in each source.
        guarded: unsafe fn(&mut [u8], Inputs<'_>, usize),
        /// For the self-test, which scalar code must not answer: it takes a line or more, and
        /// returns `false` if the guard declines.
        without_fallback: unsafe fn(&mut [u8], Inputs<'_>) -> bool,
        /// The derived check, which depends on how much stack the guard leaves.
        first_bad_byte: unsafe fn(Inputs<'_>, Span) -> Result<(), BadFrom>,
    },
}

pub(super) struct User {
    pub(super) accumulate: Accumulate,
    parity: Option<FoldFn>,
    update: Option<UpdateFn>,
    check: Option<CheckFn>,
}

impl XorBlockTemplate {
    /// A template whose `accumulate` XORs every source into `dest`. The other three jobs are
    /// derived from it, unless they are supplied below.
    pub const fn new(name: &'static str, accumulate: fn(&mut [u8], &[&[u8]])) -> Self {
        // SAFETY: a safe function can run anywhere.
        unsafe { Self::derived_from(name, Accumulate::Safe(accumulate)) }
    }

    /// Supplies [`xor_parity`](crate::xor_parity).
    #[must_use]
    pub const fn with_parity(mut self, parity: fn(&mut [u8], &[&[u8]])) -> Self {
        if let Jobs::User(user) = &mut self.jobs {
            user.parity = Some(parity);
        }
        self
    }

    /// Supplies [`xor_update`](crate::xor_update), as `update(parity, data, new)`. It should read
    /// each byte of `new` once.
    #[must_use]
    pub const fn with_update(mut self, update: fn(&mut [u8], &mut [u8], &[u8])) -> Self {
        if let Jobs::User(user) = &mut self.jobs {
            user.update = Some(update);
        }
        self
    }

    /// Supplies [`xor_check`](crate::xor_check). `check` returns the first bad offset, if any.
    #[must_use]
    pub const fn with_check(mut self, check: fn(&[&[u8]]) -> Option<usize>) -> Self {
        if let Jobs::User(user) = &mut self.jobs {
            user.check = Some(check);
        }
        self
    }

    /// # Safety
    ///
    /// The template must be used only on a machine that can run `accumulate`.
    pub(super) const unsafe fn derived_from(name: &'static str, accumulate: Accumulate) -> Self {
        Self {
            name,
            jobs: Jobs::User(User { accumulate, parity: None, update: None, check: None }),
        }
    }
}

impl User {
    /// XORs `dest.len()` bytes from `offset` in each source into `dest`.
    unsafe fn accumulate(&self, dest: &mut [u8], srcs: Inputs<'_>, offset: usize) {
        // SAFETY: each source has those bytes, apart from `dest`, and this machine can run the loop.
        unsafe {
            match self.accumulate {
                Accumulate::Simd { guarded, .. } => guarded(dest, srcs, offset),
                Accumulate::Safe(accumulate) => call_safe(accumulate, dest, srcs, offset),
            }
        }
    }

    #[inline(never)]
    pub(super) unsafe fn xor_gen(&self, dest: *mut u8, srcs: Inputs<'_>, len: usize) {
        // SAFETY: `dest` is `len` initialised bytes that nothing else uses, and the sources as long.
        unsafe { self.accumulate(slice::from_raw_parts_mut(dest, len), srcs, 0) }
    }

    #[inline(never)]
    pub(super) unsafe fn xor_parity(&self, dest: *mut u8, mut srcs: Inputs<'_>, len: usize) {
        // SAFETY: `dest` is `len` bytes that nothing else uses, and the sources as long. It is
        // initialised before a slice is made of it: by a caller who gave slices, or else here.
        unsafe {
            let whole_slices = srcs.as_slices().is_some();
            if self.parity.is_none() || !whole_slices {
                dest.write_bytes(0, len);
            }
            let dest = slice::from_raw_parts_mut(dest, len);
            if let Some(parity) = self.parity {
                call_safe(
                    parity,
                    dest,
                    srcs.take(if whole_slices { usize::MAX } else { WINDOWS }),
                    0,
                );
            }
            if srcs.len() > 0 {
                self.accumulate(dest, srcs, 0);
            }
        }
    }

    #[inline(never)]
    pub(super) unsafe fn xor_update(
        &self,
        parity: *mut u8,
        data: *mut u8,
        new: *const u8,
        len: usize,
    ) {
        // SAFETY: the three buffers are `len` long and apart. Each piece lies within them, and no
        // slice of `data` outlives the call that it is made for.
        unsafe {
            if let Some(update) = self.update {
                let [parity, data] = [parity, data].map(|at| slice::from_raw_parts_mut(at, len));
                return update(parity, data, slice::from_raw_parts(new, len));
            }
            let (mut left, data_alone) = (Span::whole(len), [data.cast_const()]);
            while let Some(piece) = left.take_up_to(UPDATE_PIECE) {
                // Parity is made from the copy, so the two agree even if `new` changes meanwhile.
                let parity = slice::from_raw_parts_mut(parity.add(piece.start), piece.len());
                self.accumulate(parity, Inputs::of_pointers(&data_alone), piece.start);
                copy_once(data.add(piece.start), new.add(piece.start), piece.len());
                self.accumulate(parity, Inputs::of_pointers(&data_alone), piece.start);
            }
        }
    }

    #[inline(never)]
    pub(super) unsafe fn first_bad_byte(
        &self,
        bufs: Inputs<'_>,
        span: Span,
    ) -> Result<(), BadFrom> {
        // SAFETY: each buffer is valid over `span`, and each piece of the sums stands for a part of it.
        unsafe {
            // A user's check needs all the buffers at once, as slices.
            let has_slices = bufs.len() <= WINDOWS || as_given(bufs, span).is_some();
            if let Some(check) = self.check.filter(|_| has_slices) {
                return call_check(check, bufs, span);
            }
            match self.accumulate {
                Accumulate::Simd { first_bad_byte, .. } => first_bad_byte(bufs, span),
                Accumulate::Safe(accumulate) => first_nonzero_sum(span, |sums, offset| {
                    call_safe(accumulate, sums, bufs, offset)
                }),
            }
        }
    }
}

/// The caller's own slices, if they are just `span`.
fn as_given<'a>(bufs: Inputs<'a>, span: Span) -> Option<&'a [&'a [u8]]> {
    bufs.as_slices().filter(|all| all.first().is_some_and(|first| first.len() == span.len()))
}

/// Calls a user's `function` on `dest`, and as many bytes from `offset` in each source.
///
/// # Safety
///
/// Those bytes must be valid, and apart from `dest`.
#[inline(never)]
unsafe fn call_safe(function: FoldFn, dest: &mut [u8], srcs: Inputs<'_>, offset: usize) {
    let span = Span { start: offset, end: offset.wrapping_add(dest.len()) };
    match as_given(srcs, span) {
        Some(srcs) => function(dest, srcs),
        // SAFETY: each source is valid over `span`.
        None => unsafe { for_each_group::<WINDOWS>(srcs, span, |group| function(dest, group)) },
    }
}

/// What a user's `check` says of `span`.
///
/// # Safety
///
/// Each buffer must be valid over `span`. Unless the list is [`as_given`], it may hold only
/// `WINDOWS` of them.
#[inline(never)]
unsafe fn call_check(check: CheckFn, bufs: Inputs<'_>, span: Span) -> Result<(), BadFrom> {
    let mut found = None;
    match as_given(bufs, span) {
        Some(bufs) => found = check(bufs),
        // SAFETY: each buffer is valid over `span`.
        None => unsafe { for_each_group::<WINDOWS>(bufs, span, |all| found = check(all)) },
    }
    found.map_or(Ok(()), |offset| Err(BadFrom(offset.saturating_add(span.start))))
}

/// Calls `visit` with `span` of every buffer, at most `GROUP` buffers at a time.
///
/// # Safety
///
/// Each buffer must be valid over `span`, and unchanged during the call.
#[inline]
pub(super) unsafe fn for_each_group<const GROUP: usize>(
    mut bufs: Inputs<'_>,
    span: Span,
    mut visit: impl FnMut(&[&[u8]]),
) {
    while bufs.len() > 0 {
        let (mut windows, count): ([&[u8]; GROUP], _) = ([&[]; GROUP], bufs.len().min(GROUP));
        for window in keep_rolled(&mut windows[..]) {
            let Some(buffer) = bufs.take_first() else { break };
            // SAFETY: these bytes are valid and unchanged.
            *window = unsafe { slice::from_raw_parts(buffer.add(span.start), span.len()) };
        }
        visit(windows.get(..count).unwrap_or_default());
    }
}

/// A check made of `xor_gen`. For each piece of `span`, `add` gets zeroed sums and the piece's
/// offset, and XORs every buffer into them.
#[inline(never)]
pub(super) fn first_nonzero_sum(
    mut span: Span,
    mut add: impl FnMut(&mut [u8], usize),
) -> Result<(), BadFrom> {
    // A piece that passes leaves the sums zero for the next.
    let mut room = [0; SUMS_BYTES];
    while let Some(piece) = span.take_up_to(SUMS_BYTES) {
        let sums = room.get_mut(..piece.len()).unwrap_or_default();
        add(sums, piece.start);
        let (no_more, whole) = (Inputs::of_pointers(&[]), Span::whole(sums.len()));
        // SAFETY: the one buffer is that long, and integer code runs anywhere.
        if !with_a_line(|room| unsafe {
            LoopTable::of::<Fallback>().xors_to_zero(room, sums.as_ptr(), no_more, whole)
        }) {
            let zeros = sums.iter().take_while(|&&sum| sum == 0).count();
            return Err(BadFrom(piece.start.wrapping_add(zeros)));
        }
    }
    Ok(())
}

/// Copies with the scalar loop. `memcpy` may read some bytes twice.
///
/// # Safety
///
/// Both buffers must be valid for `len` bytes, and apart.
unsafe fn copy_once(dest: *mut u8, src: *const u8, len: usize) {
    // SAFETY: a fold of one input is a copy, and integer code runs anywhere.
    unsafe {
        dispatch::pass::<Fallback, FOLD>(dest, src, Inputs::of_pointers(&[]), Span::whole(len))
    }
}
