//! Makes a loop of `xor_loop.s` and one instruction set's few macros.

use core::arch::asm;

use crate::pass::{LINE, Op, STREAM, UPDATE};

/// How a pass is unrolled.
#[derive(Clone, Copy)]
pub(super) struct Unroll {
    /// It is for passes from this many inputs, up to the next row.
    from_inputs: usize,
    /// Vectors summed side by side in one step: 1, 2, 4 or 8.
    pub(super) abreast: usize,
    /// Bytes in one turn of the loop: one to sixteen steps.
    pub(super) stride: usize,
    /// Whether inputs are taken two at a time, with `raid_xor_xor_two`.
    pub(super) in_pairs: bool,
}

impl Unroll {
    pub(super) const fn from_inputs(from_inputs: usize, abreast: usize, stride: usize) -> Self {
        Self { from_inputs, abreast, stride, in_pairs: false }
    }

    #[cfg(target_arch = "x86_64")]
    pub(super) const fn in_pairs(self) -> Self {
        Self { in_pairs: true, ..self }
    }

    /// The row for a pass. `rows` are in rising order, from one input.
    pub(super) const fn pick(rows: &[Self], op: Op, inputs: usize, vector_bytes: usize) -> Self {
        let mut index = rows.len() - 1;
        while rows[index].from_inputs > inputs {
            index -= 1;
        }
        match op {
            // Streaming waits on memory, and so gains nothing from more code.
            STREAM => Self::from_inputs(1, 1, LINE),
            // An update writes two buffers. Switching between them at every part of a line takes
            // nearly twice as long on Zen 3, if they are misaligned.
            UPDATE if vector_bytes < LINE => Self { abreast: 4, ..rows[index] },
            _ => rows[index],
        }
    }
}

/// Of 32-bit x86's seven registers, a frame pointer, the index and `out` take three.
pub(super) const fn within_registers(inputs: usize) -> usize {
    if cfg!(target_arch = "x86") && inputs > 4 { 4 } else { inputs }
}

/// Defines `MIN_LEN` and `pass` of an [`XorLoop`](crate::pass::XorLoop). It keeps
/// within its span if `macros` move `vector_bytes` at a time.
///
/// `prefetch` is how far ahead to prefetch each line of each input, or 0.
macro_rules! define_pass {
    (vector_bytes: $bytes:literal, prefetch: $prefetch:expr, unroll: $unroll:expr, macros: $macros:literal $(,)?) => {
        const MIN_LEN: usize = $bytes;

        #[cfg(target_arch = "x86")]
        define_pass!($bytes, $prefetch, $unroll, $macros, "ecx" "eax" "edx", 0 1 2 3);
        #[cfg(target_arch = "x86_64")]
        define_pass!($bytes, $prefetch, $unroll, $macros, "rcx" "rax" "rdx", 0 1 2 3 4 5 6 7 8 9 10 11);
    };
    ($bytes:literal, $prefetch:expr, $unroll:expr, $macros:literal, $index:tt $entry:tt $buffer:tt, $($input:literal)+) => {
        #[inline(always)]
        unsafe fn pass<const OP: $crate::pass::Op, const N: usize>(
            out: *mut u8,
            inputs: [*const u8; N],
            span: $crate::pass::Span,
        ) {
            use $crate::pass::{CHECK, FOLD, STREAM, UPDATE};

            if const { OP == STREAM && N == 1 } {
                let (out, src) = (out.wrapping_add(span.start), inputs[0].wrapping_add(span.start));
                // SAFETY: `span` is valid in both buffers, and a streamed `out` is no input.
                return unsafe { super::xor_loop::copy(out, src, span.len()) };
            }
            // SAFETY: the instructions are usable, and the buffers are valid over `span`, to whose
            // end each pointer is moved. The block changes only the index, the flags and vector registers, all of them declared.
            unsafe {
                core::arch::asm!(
                    $macros,
                    include_str!("xor_loop.s"),
                    concat!("raid_xor_pass ", $index, ", {out}", $(", {", $input, "}"),+),
                    // The next block in this object file defines the macros anew.
                    ".irp name, each, add_inputs, sum, update, replace, prefetch, step, pass, load, store, xor, xor_two, or, clear, finish",
                    r".purgem raid_xor_\name",
                    ".endr",
                    ".if {can_stream}", ".purgem raid_xor_stream", ".endif",
                    // Operands past the Nth repeat the first, and so take no register of their own.
                    $(in(reg) inputs[const { if $input < N { $input } else { 0 } }].wrapping_add(span.end),)+
                    out = in(reg) if OP == CHECK { out } else { out.wrapping_add(span.end) },
                    input_count = const N,
                    op = const OP,
                    FOLD = const FOLD,
                    CHECK = const CHECK,
                    UPDATE = const UPDATE,
                    STREAM = const STREAM,
                    vector = const $bytes,
                    abreast = const Unroll::pick(&$unroll, OP, N, $bytes).abreast,
                    stride = const Unroll::pick(&$unroll, OP, N, $bytes).stride,
                    in_pairs = const Unroll::pick(&$unroll, OP, N, $bytes).in_pairs as u8,
                    prefetch = const $prefetch,
                    can_stream = const (Self::MAX_STREAMED > 1) as u8,
                    inout($index) span.len().wrapping_neg() => _,
                    clobber_abi("C"),
                    options(nostack),
                );
            }
        }
    };
}

/// A string move writes whole lines without reading them, and yet leaves them in the cache. The
/// embedder's `memcpy` may well be a byte loop.
///
/// # Safety
///
/// Both buffers must be valid for `len` bytes, and apart.
#[inline(always)]
pub(super) unsafe fn copy(out: *mut u8, src: *const u8, len: usize) {
    // SAFETY: the move keeps within both buffers, and Rust keeps the direction flag clear.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        asm!("rep movsb", inout("rdi") out => _, inout("rsi") src => _, inout("rcx") len => _, options(nostack, preserves_flags));
        // The compiler keeps esi for itself.
        #[cfg(target_arch = "x86")]
        asm!("xchg esi, eax", "rep movsb", "mov esi, eax", inout("edi") out => _, inout("eax") src => _, inout("ecx") len => _, options(nostack, preserves_flags));
    }
}
