//! What each job asks of a loop.
//!
//! Every job starts alike. For a few bytes at a time, the loop walks a list of buffers from the last
//! to the first, and keeps two sums in registers:
//!
//! ```text
//! p = p + buffer
//! q = 2 q + buffer
//! ```
//!
//! At the end, buffer `i` has been doubled `i` times, so `p` and `q` are the list's P and Q. The jobs
//! differ only in what they then do with the sums. That is a *recipe*: a set of the steps below,
//! which a loop carries out in this order. `stored_p` and the other names are fields of
//! [`Job`](super::job::Job).

/// A set of steps. Const generics cannot take a richer type yet.
pub(crate) type Recipe = u16;

/// The walk takes the lost buffers for zeros, and does not read them.
pub(crate) const SKIPS_LOST: Recipe = 1 << 0;
/// The walk sums `q`. Without this step, `q` starts as zero.
pub(crate) const SUMS_Q: Recipe = 1 << 1;
/// `p += stored_p`
pub(crate) const ADDS_P: Recipe = 1 << 2;
/// `q += stored_q`
pub(crate) const ADDS_Q: Recipe = 1 << 3;
/// `q *= q_factor`
pub(crate) const SCALES_Q: Recipe = 1 << 4;
/// `q += p_factor * p`
pub(crate) const P_INTO_Q: Recipe = 1 << 5;
/// `p += q`
pub(crate) const Q_INTO_P: Recipe = 1 << 6;
/// `p += stored_p`, for a job in which that must not reach `q`.
pub(crate) const ADDS_P_LAST: Recipe = 1 << 7;
/// `q += stored_q`, for a job in which that must not be scaled.
pub(crate) const ADDS_Q_LAST: Recipe = 1 << 8;
/// `out_p = p`
pub(crate) const WRITES_P: Recipe = 1 << 9;
/// `out_q = q`
pub(crate) const WRITES_Q: Recipe = 1 << 10;
/// Those two writes bypass the cache. The span starts on a line of both buffers.
pub(crate) const STREAMS: Recipe = 1 << 11;
/// The span is bad unless `p` is zero. This step comes only together with the next.
pub(crate) const TESTS_P: Recipe = 1 << 12;
/// The span is bad unless `q` is zero.
pub(crate) const TESTS_Q: Recipe = 1 << 13;

const WRITES_BOTH: Recipe = WRITES_P | WRITES_Q;

/// Leaves in `p` and `q` what the stored P and Q hold beyond the listed data. That is zero in a clean
/// stripe. Otherwise it is the P and Q of the lost data, or of the errors.
const FINDS_RESIDUES: Recipe = SUMS_Q | ADDS_P | ADDS_Q;

/// The recipes that loops are compiled for. [`Job`](super::job::Job)'s constructors explain each.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u16)]
pub(crate) enum Kind {
    Generate = SUMS_Q | WRITES_BOTH,
    GenerateUncached = SUMS_Q | WRITES_BOTH | STREAMS,
    Accumulate = SUMS_Q | ADDS_P | SCALES_Q | ADDS_Q_LAST | WRITES_BOTH,
    Update = ADDS_Q | P_INTO_Q | ADDS_P_LAST | WRITES_BOTH,
    RecoverByXor = SKIPS_LOST | WRITES_P,
    RecoverQ = SUMS_Q | WRITES_Q,
    RecoverDataAndP = SKIPS_LOST | SUMS_Q | ADDS_Q | SCALES_Q | Q_INTO_P | WRITES_BOTH,
    RecoverDataAndQ = SKIPS_LOST | SUMS_Q | ADDS_P | P_INTO_Q | WRITES_BOTH,
    RecoverTwoData = SKIPS_LOST | FINDS_RESIDUES | SCALES_Q | P_INTO_Q | Q_INTO_P | WRITES_BOTH,
    Check = FINDS_RESIDUES | TESTS_P | TESTS_Q,
    Blame = FINDS_RESIDUES | SCALES_Q | P_INTO_Q | TESTS_Q,
}

impl Kind {
    /// Whether doing some bytes twice is harmless. It is not if the job adds to what it overwrites.
    #[inline]
    pub(super) fn can_repeat(self) -> bool {
        self as Recipe & (ADDS_P_LAST | ADDS_Q_LAST) == 0
    }
}

/// An `asm!` block for a loop. Its text can test each step of `$recipe` by name, as in `.if {SUMS_Q}`.
/// Each name must appear there, if only in a comment.
#[allow(unused_macros, clippy::allow_attributes, reason = "some architectures have no vector loop")]
macro_rules! asm_for_recipe {
    (@[$($step:ident)*] $recipe:expr, $text:expr, $($operands:tt)*) => {
        core::arch::asm!(
            $text,
            $($step = const ($recipe & $crate::raid6::recipe::$step != 0) as u8,)*
            $($operands)*
        )
    };
    ($($arguments:tt)*) => {
        $crate::raid6::recipe::asm_for_recipe!(
            @[SKIPS_LOST SUMS_Q ADDS_P ADDS_Q SCALES_Q P_INTO_Q Q_INTO_P ADDS_P_LAST ADDS_Q_LAST
              WRITES_P WRITES_Q STREAMS TESTS_P TESTS_Q]
            $($arguments)*
        )
    };
}
#[allow(
    unused_imports,
    clippy::allow_attributes,
    reason = "some architectures have no vector loop"
)]
pub(crate) use asm_for_recipe;
