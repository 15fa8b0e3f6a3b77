//! Picks a kernel's loop for a number of inputs.

use core::mem::MaybeUninit;

use crate::pass::span::{LINE, Span, first_line};
use crate::pass::{CHECK, FOLD, Op, STREAM, UPDATE, WIDEST_PASS, XorLoop};

/// One pass as `(dest, first, rest, span)`. Its contract is that of [`XorLoop::pass`], with `first`
/// and `rest` as the inputs.
pub(crate) type Pass = unsafe fn(*mut u8, *const u8, &[&[u8]], Span);

/// A kernel as a value, so that one copy of the code for long and wide jobs serves all kernels.
pub(crate) struct LoopTable {
    pub(crate) max_inputs: usize,
    pub(crate) max_streamed: usize,
    pub(crate) fold: Pass,
    pub(crate) stream: Pass,
    pub(crate) check: unsafe fn(*const u8, &[&[u8]], Span) -> bool,
    pub(crate) update: unsafe fn(*mut u8, *mut u8, *const u8, Span),
}

impl LoopTable {
    #[inline(always)]
    pub(crate) fn of<K: XorLoop>() -> &'static Self {
        const {
            assert!(K::Shared::MAX_INPUTS == K::MAX_INPUTS && K::Shared::MIN_LEN == K::MIN_LEN);
            &Self {
                max_inputs: K::MAX_INPUTS,
                max_streamed: K::MAX_STREAMED,
                stream: pass::<K, STREAM>,
                fold: pass::<K, FOLD>,
                check: xors_to_zero::<K::Shared>,
                update: update::<K::Shared>,
            }
        }
    }
}

/// # Safety
///
/// See [`Pass`].
#[inline]
pub(crate) unsafe fn pass<K: XorLoop, const OP: Op>(
    dest: *mut u8,
    first: *const u8,
    rest: &[&[u8]],
    span: Span,
) {
    // A `match` stays a direct call in a kernel built with retpolines, where a table would not.
    macro_rules! by_count {
        ($($n:literal)*) => {{
            const { assert!(K::MAX_INPUTS <= WIDEST_PASS && WIDEST_PASS == [$($n),*].len()) };
            match rest.len() + 1 {
                $($n if const { $n <= if OP == STREAM { K::MAX_STREAMED } else { K::MAX_INPUTS } } => {
                    // SAFETY: the caller's contract, and `rest` holds `N - 1` slices.
                    unsafe { pass_of::<K, OP, $n>(dest, first, rest.as_ptr(), span) }
                })*
                // SAFETY: the caller keeps the count within the kernel's limit.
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
/// As for [`XorLoop::pass`], and `rest` must point to `N - 1` slices.
#[inline(never)]
unsafe fn pass_of<K: XorLoop, const OP: Op, const N: usize>(
    dest: *mut u8,
    first: *const u8,
    rest: *const &[u8],
    span: Span,
) {
    let mut inputs = [first; N];
    for (index, input) in inputs.iter_mut().skip(1).enumerate() {
        // SAFETY: `index < N - 1`.
        *input = unsafe { (*rest.add(index)).as_ptr() };
    }
    // SAFETY: `inputs` are the `N` buffers that the caller vouched for.
    unsafe { K::pass::<OP, N>(dest, inputs, span) }
}

/// # Safety
///
/// As for [`XorLoop::pass`].
#[inline(never)]
pub(crate) unsafe fn update<K: XorLoop>(
    parity: *mut u8,
    data: *mut u8,
    new: *const u8,
    span: Span,
) {
    // SAFETY: these are the inputs that `UPDATE` takes, in its order, with parity as `dest`.
    unsafe { K::pass::<UPDATE, 3>(parity, [parity, data, new], span) }
}

/// Whether `first` and `rest` XOR to zero throughout `span`.
///
/// # Safety
///
/// See [`Pass`].
#[inline(never)]
pub(crate) unsafe fn xors_to_zero<K: XorLoop>(
    first: *const u8,
    rest: &[&[u8]],
    span: Span,
) -> bool {
    const WORD: usize = size_of::<usize>();

    let mut room = [MaybeUninit::uninit(); 2 * LINE];
    let residue = first_line(&mut room).cast::<usize>();
    // SAFETY: the caller's contract, and the pass fills the words that are then read. Integer code
    // tests them, so a kernel needs no mask register, and nothing beyond SSE1.
    unsafe {
        pass::<K, CHECK>(residue.cast(), first, rest, span);
        (0..K::RESIDUE / WORD).fold(0, |all, word| all | residue.add(word).read()) == 0
    }
}
