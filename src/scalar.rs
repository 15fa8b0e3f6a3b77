//! The kernel in plain integer registers, for every architecture.

use core::ops::{BitOr, BitXor};

use crate::kernel::Kernel;
use crate::span::Span;

const WORD: usize = size_of::<usize>();
const STEP: usize = 8 * WORD;

/// Elsewhere the compiler may split a word of unknown alignment into bytes, so aligned buffers
/// get a loop of their own.
const UNALIGNED_IS_FREE: bool = cfg!(any(target_arch = "x86", target_arch = "x86_64"));

/// Eight machine words a step, then single words, then bytes.
///
/// `HELD` words are summed in registers before any is stored: 1 for `8regs`, 8 for `32regs`.
pub(crate) struct Words<const HELD: usize, const PREFETCH: bool>;

/// What runs wherever a SIMD kernel cannot, or would not pay.
pub(crate) type Fallback = Words<8, false>;

/// What one access moves.
trait Unit: Copy + BitXor<Output = Self> + BitOr<Output = Self> + Into<usize> {}
impl Unit for u8 {}
impl Unit for usize {}

/// What a pass does with the XOR of its inputs.
#[derive(Clone, Copy)]
enum Sink {
    /// Only reports whether it is zero.
    Test,
    /// Stores it.
    Store { dest: *mut u8 },
    /// Stores it, and copies the first input.
    Update { parity: *mut u8, data: *mut u8 },
}

/// Sums `HELD` units at offset `at`, hands them to `sink`, and returns their OR.
///
/// # Safety
///
/// The units must lie within every buffer, and be aligned in each if `ALIGNED`.
#[inline(always)]
unsafe fn block<U: Unit, const HELD: usize, const ALIGNED: bool, const N: usize>(
    sink: Sink,
    inputs: [*const u8; N],
    at: usize,
) -> usize {
    let read = |buffer: *const u8| {
        let units = buffer.wrapping_add(at).cast::<[U; HELD]>();
        // SAFETY: the caller vouches for the bounds and the alignment.
        unsafe { if ALIGNED { units.read() } else { units.read_unaligned() } }
    };
    let write = |buffer: *mut u8, value| {
        let units = buffer.wrapping_add(at).cast::<[U; HELD]>();
        // SAFETY: as for `read`, and a sink's buffers are writable.
        unsafe { if ALIGNED { units.write(value) } else { units.write_unaligned(value) } }
    };

    let first = read(inputs[0]);
    let mut sums = first;
    for &input in inputs.iter().skip(1) {
        for (sum, unit) in sums.iter_mut().zip(read(input)) {
            *sum = *sum ^ unit;
        }
    }
    match sink {
        Sink::Test => return sums.iter().fold(0, |all, &sum| all | sum.into()),
        Sink::Store { dest } => write(dest, sums),
        Sink::Update { parity, data } => {
            write(parity, sums);
            write(data, first);
        }
    }
    0
}

impl<const HELD: usize, const PREFETCH: bool> Words<HELD, PREFETCH> {
    /// Runs one pass. For [`Sink::Test`], returns whether every sum was zero.
    ///
    /// # Safety
    ///
    /// The contract of [`Kernel`]'s methods.
    #[inline(always)]
    unsafe fn pass<const N: usize>(sink: Sink, inputs: [*const u8; N], span: Span) -> bool {
        let dest = match sink {
            Sink::Store { dest } => dest.cast_const(),
            Sink::Test | Sink::Update { .. } => inputs[0],
        };
        let starts_on_a_word =
            |buffer: *const u8| buffer.wrapping_add(span.start).cast::<usize>().is_aligned();
        // SAFETY: the caller's contract; an update writes only to buffers that are also inputs,
        // so the test covers every buffer.
        unsafe {
            if !UNALIGNED_IS_FREE
                && starts_on_a_word(dest)
                && inputs.into_iter().all(starts_on_a_word)
            {
                Self::sweep::<true, N>(sink, inputs, span)
            } else {
                Self::sweep::<false, N>(sink, inputs, span)
            }
        }
    }

    /// # Safety
    ///
    /// As for [`Self::pass`]; and if `ALIGNED`, `span` must start on a word in every buffer.
    #[inline(always)]
    unsafe fn sweep<const ALIGNED: bool, const N: usize>(
        sink: Sink,
        inputs: [*const u8; N],
        mut span: Span,
    ) -> bool {
        let mut residue = 0;
        while span.len() >= STEP {
            let at = span.take(STEP).start;
            if PREFETCH {
                inputs.into_iter().for_each(|input| prefetch(input.wrapping_add(span.start)));
            }
            for index in 0..STEP / (HELD * WORD) {
                let at = at + index * HELD * WORD;
                // SAFETY: these words are within the step, a whole number of words from the start.
                residue |= unsafe { block::<usize, HELD, ALIGNED, N>(sink, inputs, at) };
            }
        }
        while span.len() >= WORD {
            let at = keep_rolled(span.take(WORD).start);
            // SAFETY: the word was within `span`, a whole number of words from the start.
            residue |= unsafe { block::<usize, 1, ALIGNED, N>(sink, inputs, at) };
        }
        for at in span.range() {
            // SAFETY: the byte is within `span`.
            residue |= unsafe { block::<u8, 1, true, N>(sink, inputs, keep_rolled(at)) };
        }
        residue == 0
    }
}

// SAFETY: `sweep` accesses only what it takes from `span`; a prefetch is no access.
unsafe impl<const HELD: usize, const PREFETCH: bool> Kernel for Words<HELD, PREFETCH> {
    const MAX_INPUTS: usize = 5;
    const MIN_LEN: usize = 0;

    #[inline(always)]
    unsafe fn fold<const N: usize>(dest: *mut u8, inputs: [*const u8; N], span: Span) {
        // SAFETY: the same contract.
        unsafe { Self::pass(Sink::Store { dest }, inputs, span) };
    }

    #[inline(always)]
    unsafe fn cancels<const N: usize>(inputs: [*const u8; N], span: Span) -> bool {
        // SAFETY: the same contract.
        unsafe { Self::pass(Sink::Test, inputs, span) }
    }

    #[inline(always)]
    unsafe fn update(parity: *mut u8, data: *mut u8, new: *const u8, span: Span) {
        // SAFETY: the same contract.
        unsafe { Self::pass(Sink::Update { parity, data }, [new, data, parity], span) };
    }
}

/// Hides an index from the optimiser, which would unroll a loop of at most seven turns into
/// kilobytes of code.
#[inline(always)]
fn keep_rolled(index: usize) -> usize {
    core::hint::black_box(index)
}

/// Asks for the line at `address`, which need not be mapped. Does nothing where some CPU of the
/// architecture would trap on the hint.
#[inline(always)]
fn prefetch(address: *const u8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 CPU has this hint, whatever its vector state, and it never faults.
    unsafe {
        core::arch::asm!("prefetcht0 [{}]", in(reg) address, options(nostack, readonly, preserves_flags));
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: this hint is in the base instruction set, and it never faults.
    unsafe {
        core::arch::asm!("prfm pldl1keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags));
    }
    let _ = address;
}
