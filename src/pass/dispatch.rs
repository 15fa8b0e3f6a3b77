//! Picks a template's loop for a number of inputs.

use super::{CHECK, FOLD, Inputs, LINE, Op, STREAM, Span, UPDATE, WIDEST_PASS, XorLoop, scalar};

/// One pass as `(dest, first, rest, span)`. Its contract is that of [`XorLoop::pass`], with `first`
/// and `rest` as the inputs.
pub(crate) type Pass = unsafe fn(*mut u8, *const u8, Inputs<'_>, Span);

/// A loop as a value, so that one copy of the code for long and wide jobs serves all templates.
pub(crate) struct LoopTable {
    pub(crate) max_inputs: usize,
    pub(crate) max_streamed: usize,
    /// Set only by the self-test, whose buffers are too short to be streamed otherwise.
    pub(crate) always_streams: bool,
    pub(crate) fold: Pass,
    pub(crate) stream: Pass,
    pub(crate) check: Pass,
    pub(crate) check_list: unsafe fn(*mut u8, &Inputs<'_>, Span),
    pub(crate) update: unsafe fn(*mut u8, *mut u8, *const u8, Span),
}

impl LoopTable {
    #[inline]
    pub(crate) const fn of<L: XorLoop>() -> &'static Self {
        const {
            assert!(L::Shared::MAX_INPUTS == L::MAX_INPUTS && L::Shared::MIN_LEN == L::MIN_LEN);
            assert!(L::MAX_INPUTS <= WIDEST_PASS && L::MIN_LEN <= LINE && L::RESIDUE <= LINE);
            let table = Self {
                max_inputs: L::MAX_INPUTS,
                max_streamed: L::MAX_STREAMED,
                always_streams: false,
                stream: pass::<L, STREAM>,
                fold: pass::<L, FOLD>,
                check: pass::<L::Shared, CHECK>,
                check_list: L::Shared::check_list,
                update: update::<L::Shared>,
            };
            // Checks and updates then get only `Plain`'s table, so `max_inputs` is right for them.
            #[cfg(raid_xor_small)]
            let table = Self {
                max_streamed: 0,
                stream: table.fold,
                check: pass::<scalar::Plain, CHECK>,
                check_list: scalar::Plain::check_list,
                update: update::<scalar::Plain>,
                ..table
            };
            &{ table }
        }
    }
}

/// # Safety
///
/// See [`Pass`].
#[inline]
pub(crate) unsafe fn pass<L: XorLoop, const OP: Op>(
    dest: *mut u8,
    first: *const u8,
    rest: Inputs<'_>,
    span: Span,
) {
    let (list, _, spacing) = rest.as_raw();
    // A `match` stays a direct call in a kernel built with retpolines, where a table would not.
    macro_rules! by_count {
        ($($n:literal)*) => {{
            const { assert!(WIDEST_PASS == [$($n),*].len()) };
            match rest.len().wrapping_add(1) {
                $($n if const { $n <= if OP == STREAM { L::MAX_STREAMED } else { L::MAX_INPUTS } } => {
                    // SAFETY: the caller's contract, and `rest` holds `N - 1` addresses.
                    unsafe { pass_of::<L, OP, $n>(dest, first, list, spacing, span) }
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
/// As for [`XorLoop::pass`], and `rest` must lead to `N - 1` addresses, `spacing` bytes apart.
#[inline(never)]
unsafe fn pass_of<L: XorLoop, const OP: Op, const N: usize>(
    dest: *mut u8,
    first: *const u8,
    rest: *const *const u8,
    spacing: usize,
    span: Span,
) {
    let mut inputs = [first; N];
    // Not a loop, which a build for size would keep, with the addresses on the stack.
    macro_rules! fill {
        ($($index:literal)*) => {$(
            if const { $index < N } {
                // SAFETY: `$index - 1 < N - 1`.
                inputs[const { $index % N }] = unsafe { *rest.byte_add(spacing.wrapping_mul($index - 1)) };
            }
        )*};
    }
    fill!(1 2 3 4 5 6 7 8 9 10 11);
    // SAFETY: `inputs` are the `N` buffers that the caller vouched for.
    unsafe { L::pass::<OP, N>(dest, inputs, span) }
}

/// An update of any length. Other passes end with a vector that overlaps the one before, but that
/// would read bytes of `new` twice. So here the last few bytes go to scalar code.
///
/// # Safety
///
/// As for [`XorLoop::pass`], except that `span` need not be a multiple of anything.
#[inline]
pub(crate) unsafe fn update<L: XorLoop>(
    parity: *mut u8,
    data: *mut u8,
    new: *const u8,
    span: Span,
) {
    let extra = span.len().checked_rem(L::MIN_LEN).unwrap_or(0);
    // SAFETY: the caller's contract, and with no extra bytes the span suits the loop.
    unsafe {
        match extra {
            0 => update_vectors::<L>(parity, data, new, span),
            _ => update_ragged::<L>(parity, data, new, span, extra),
        }
    }
}

/// # Safety
///
/// As for [`XorLoop::pass`].
#[inline(never)]
unsafe fn update_vectors<L: XorLoop>(parity: *mut u8, data: *mut u8, new: *const u8, span: Span) {
    // SAFETY: these are the inputs that `UPDATE` takes, in its order, with parity as `dest`.
    unsafe { L::pass::<UPDATE, 3>(parity, [parity, data, new], span) }
}

/// # Safety
///
/// As for [`update`], with `extra` bytes more than a multiple of `MIN_LEN`.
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
