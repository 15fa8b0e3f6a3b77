//! Picks a template's loop for a number of inputs.

use core::mem::MaybeUninit;

use super::scalar::WORD;
use super::{
    CHECK, FOLD, Inputs, LINE, Op, STREAM, Span, UPDATE, WIDEST_PASS, XorLoop, first_line, scalar,
};

/// [`pass`] for one loop and operation, as `(out, first, rest, span)`.
pub(crate) type Pass = unsafe fn(*mut u8, *const u8, Inputs<'_>, Span);

/// What `--cfg raid_xor_small` changes. To save code, that build leaves out streaming, and gives
/// every template's checks and updates to one scalar loop.
pub(crate) trait InThisBuild: XorLoop {
    const STREAMS: bool = !cfg!(raid_xor_small) && Self::MAX_STREAMED > 0;

    /// The loop that does this one's checks and updates. It runs wherever this one does, on any span
    /// that this one takes.
    type Checker: XorLoop;
}

impl<L: XorLoop> InThisBuild for L {
    #[cfg(not(raid_xor_small))]
    type Checker = L::Shared;
    #[cfg(raid_xor_small)]
    type Checker = <scalar::Fallback as XorLoop>::Shared;
}

pub(crate) type Checker<L> = <L as InThisBuild>::Checker;

/// A loop as a value, so that one copy of the code for long and wide jobs serves all templates.
/// Each `max_` is the most inputs that the function of that name takes.
pub(crate) struct LoopTable {
    pub(crate) max_folded: usize,
    pub(crate) max_streamed: usize,
    pub(crate) max_checked: usize,
    pub(crate) fold: Pass,
    pub(crate) stream: Pass,
    pub(crate) check: Pass,
    pub(crate) update: unsafe fn(*mut u8, *mut u8, *const u8, Span),
}

impl LoopTable {
    #[inline(always)]
    pub(crate) const fn of<L: XorLoop>() -> &'static Self {
        const {
            assert!(L::Shared::MIN_LEN == L::MIN_LEN && L::MIN_LEN <= LINE);
            assert!(L::MAX_INPUTS <= WIDEST_PASS);
            &Self {
                max_folded: L::MAX_INPUTS,
                max_streamed: if L::STREAMS { L::MAX_STREAMED } else { 0 },
                max_checked: Checker::<L>::MAX_INPUTS,
                fold: pass::<L, FOLD>,
                stream: if L::STREAMS { pass::<L, STREAM> } else { pass::<L, FOLD> },
                check: pass::<Checker<L>, CHECK>,
                update: update::<Checker<L>>,
            }
        }
    }

    /// Whether `first` and `rest` XOR to zero over `span`.
    ///
    /// The loop leaves a residue for integer code to test, so that it needs no mask register and nothing
    /// beyond SSE1. The caller supplies the `room` for that, since it may have some to spare.
    ///
    /// # Safety
    ///
    /// The loop must be usable, and take this many inputs and this span. Each input must be readable over
    /// it. `room` must be a whole cache line that nothing else uses.
    #[inline(always)]
    pub(crate) unsafe fn xors_to_zero(
        &self,
        room: *mut u8,
        first: *const u8,
        rest: Inputs<'_>,
        span: Span,
    ) -> bool {
        let residue = room.cast::<[usize; LINE / WORD]>();
        // SAFETY: the residue fits the room, which is written before it is read.
        unsafe {
            residue.write([0; LINE / WORD]);
            (self.check)(room, first, rest, span);
            let mut errors = 0;
            for word in &*residue {
                errors |= word;
            }
            errors == 0
        }
    }
}

/// Calls `work` with a cache line of stack, for [`LoopTable::xors_to_zero`].
#[inline(always)]
pub(crate) fn with_a_line<R>(work: impl FnOnce(*mut u8) -> R) -> R {
    work(first_line(&mut MaybeUninit::<[u8; 2 * LINE]>::uninit()))
}

/// One pass of `L` over `first` and `rest`.
///
/// # Safety
///
/// The arguments must meet the contract of [`XorLoop::pass`], with `first` and `rest` as its inputs.
#[inline]
pub(crate) unsafe fn pass<L: XorLoop, const OP: Op>(
    out: *mut u8,
    first: *const u8,
    rest: Inputs<'_>,
    span: Span,
) {
    let (list, spacing) = rest.as_raw();
    // A `match` stays a direct call in a kernel built with retpolines, where a table would not.
    macro_rules! by_count {
        ($($n:literal)*) => {{
            const { assert!(WIDEST_PASS == [$($n),*].len()) };
            match rest.len().wrapping_add(1) {
                $($n if const { $n <= if OP == STREAM { L::MAX_STREAMED } else { L::MAX_INPUTS } } => {
                    // SAFETY: the caller vouches for the buffers, and `rest` holds `N - 1` addresses.
                    unsafe { pass_of::<L, OP, $n>(out, first, list, spacing, span) }
                })*
                // SAFETY: the caller keeps the count within the loop's limit.
                _ => unsafe { core::hint::unreachable_unchecked() },
            }
        }};
    }
    by_count!(1 2 3 4 5 6 7 8 9 10 11 12)
}

/// Each count has a function of its own, so that a narrow pass saves no registers that only a wide
/// one needs. Its arguments are few enough to travel in registers.
///
/// # Safety
///
/// `rest` must lead to `N - 1` addresses, `spacing` bytes apart. With `first` they are the inputs,
/// and must meet the contract of [`XorLoop::pass`].
#[inline(never)]
unsafe fn pass_of<L: XorLoop, const OP: Op, const N: usize>(
    out: *mut u8,
    first: *const u8,
    rest: *const *const u8,
    spacing: usize,
    span: Span,
) {
    // Neither `[first; N]` nor a loop: a build for size would keep the addresses on the stack.
    let mut inputs = [MaybeUninit::uninit(); N];
    inputs[0].write(first);
    macro_rules! fill {
        ($($index:literal)*) => {$(
            if const { $index < N } {
                // SAFETY: `$index - 1 < N - 1`.
                inputs[const { $index % N }].write(unsafe { *rest.byte_add(spacing.wrapping_mul($index - 1)) });
            }
        )*};
    }
    fill!(1 2 3 4 5 6 7 8 9 10 11);
    // SAFETY: all `N` places are written, with the buffers that the caller vouched for.
    unsafe { L::pass::<OP, N>(out, inputs.as_ptr().cast::<[*const u8; N]>().read(), span) }
}

/// An update of any length. Other passes end with a vector that overlaps the one before, but that
/// would read bytes of `new` twice. So here the last few bytes go to scalar code.
///
/// # Safety
///
/// `L` must be usable, and `span` at least its `MIN_LEN`. The buffers must be valid over it, and apart.
#[inline]
pub(crate) unsafe fn update<L: XorLoop>(
    parity: *mut u8,
    data: *mut u8,
    new: *const u8,
    span: Span,
) {
    let extra = span.len().checked_rem(L::MIN_LEN).unwrap_or(0);
    // SAFETY: the buffers are valid, and with no extra bytes the span is a multiple of `MIN_LEN`.
    unsafe {
        match extra {
            0 => update_vectors::<L>(parity, data, new, span),
            _ => update_ragged::<L>(parity, data, new, span, extra),
        }
    }
}

/// # Safety
///
/// `L` must be usable, and `span` a multiple of its `MIN_LEN` but not empty. The buffers must be
/// valid over it, and apart.
#[inline(never)]
unsafe fn update_vectors<L: XorLoop>(parity: *mut u8, data: *mut u8, new: *const u8, span: Span) {
    // SAFETY: these are the inputs that `UPDATE` takes, in its order, with parity as `out`.
    unsafe { L::pass::<UPDATE, 3>(parity, [parity, data, new], span) }
}

/// # Safety
///
/// The arguments must suit [`update_vectors`], except that `span` has `extra` bytes more.
#[inline(never)]
unsafe fn update_ragged<L: XorLoop>(
    parity: *mut u8,
    data: *mut u8,
    new: *const u8,
    mut span: Span,
    extra: usize,
) {
    // SAFETY: both parts lie within the caller's span, and the first suits the loop.
    unsafe {
        update_vectors::<L>(parity, data, new, span.take(span.len() - extra));
        scalar::remainder::<UPDATE, 3>(parity, &[parity, data, new], span);
    }
}
