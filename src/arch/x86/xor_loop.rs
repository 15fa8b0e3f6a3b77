//! Makes a [`XorLoop`] of `xor_loop.s` and one instruction set's few macros.

use core::arch::asm;

use crate::pass::span::{LINE, Span};
use crate::pass::{CHECK, Op, STREAM, XorLoop};

/// How a pass is unrolled.
#[derive(Clone, Copy)]
pub(crate) struct Unroll {
    /// It serves passes from this many inputs, up to the next shape.
    from_inputs: usize,
    /// Vectors summed side by side: 1, 2, 4 or 8.
    pub(super) group: usize,
    /// Bytes in one turn of the loop: one to sixteen groups.
    pub(super) stride: usize,
    /// Whether inputs are taken two at a time, with `v_xor_two`.
    pub(super) in_pairs: bool,
}

impl Unroll {
    pub(super) const fn from_inputs(from_inputs: usize, group: usize, stride: usize) -> Self {
        Self { from_inputs, group, stride, in_pairs: false }
    }

    #[cfg(target_arch = "x86_64")]
    pub(super) const fn in_pairs(self) -> Self {
        Self { in_pairs: true, ..self }
    }
}

/// What is particular to one x86 template.
///
/// # Safety
///
/// `xor_pass` must be `define_pass!`'s, over macros that move `WIDTH` bytes.
pub(crate) unsafe trait Isa {
    /// See [`XorLoop::Shared`].
    type Shared: Isa;

    /// Bytes in a vector.
    const WIDTH: usize;
    /// The most inputs in one pass.
    const INPUTS: usize;
    /// The most inputs in a streaming pass. More than one needs `v_stream`.
    const STREAMED: usize = 0;
    /// In rising order, from one input.
    const SHAPES: &[Unroll];
    /// How far ahead to prefetch, once for each line of each input, or 0.
    const PREFETCH: usize = 0;

    /// Runs the assembler macro of this name.
    ///
    /// # Safety
    ///
    /// That macro's contract, and [`XorLoop::pass`]'s.
    unsafe fn xor_pass<const OP: Op, const N: usize>(
        dest: *mut u8,
        inputs: [*const u8; N],
        len: usize,
    );
}

pub(super) const fn shape<I: Isa>(op: Op, inputs: usize) -> Unroll {
    let mut index = I::SHAPES.len() - 1;
    while I::SHAPES[index].from_inputs > inputs {
        index -= 1;
    }
    // Streaming waits on memory, and so gains nothing from more code.
    if op == STREAM { Unroll::from_inputs(1, 1, LINE) } else { I::SHAPES[index] }
}

/// Defines [`Isa::xor_pass`], given the assembler macros that `xor_loop.s` asks for.
macro_rules! define_pass {
    ($macros:literal) => {
        #[cfg(target_arch = "x86")]
        define_pass!($macros, "ecx", 0 1 2 3);
        #[cfg(target_arch = "x86_64")]
        define_pass!($macros, "rcx", 0 1 2 3 4 5 6 7 8 9 10 11);
    };
    ($macros:literal, $index:tt, $($input:literal)+) => {
        #[inline(always)]
        unsafe fn xor_pass<const OP: $crate::pass::Op, const N: usize>(
            dest: *mut u8,
            inputs: [*const u8; N],
            len: usize,
        ) {
            // SAFETY: the caller's contract. The block changes only the index, the flags and
            // vector registers, all of which are declared.
            unsafe {
                core::arch::asm!(
                    $macros,
                    include_str!("xor_loop.s"),
                    concat!("xor_pass ", $index, ", {dest}", $(", {", $input, "}"),+),
                    // The next block in this object file defines the macros anew.
                    "forget_macros",
                    ".purgem forget_macros",
                    // Operands past the Nth repeat the first, and so take no register of their own.
                    $(in(reg) inputs[const { if $input < N { $input } else { 0 } }],)+
                    dest = in(reg) dest,
                    inputs = const N,
                    op = const OP,
                    FOLD = const $crate::pass::FOLD,
                    CHECK = const $crate::pass::CHECK,
                    UPDATE = const $crate::pass::UPDATE,
                    STREAM = const $crate::pass::STREAM,
                    width = const Self::WIDTH,
                    group = const super::xor_loop::shape::<Self>(OP, N).group,
                    stride = const super::xor_loop::shape::<Self>(OP, N).stride,
                    in_pairs = const super::xor_loop::shape::<Self>(OP, N).in_pairs as u8,
                    prefetch = const Self::PREFETCH,
                    streamed = const Self::STREAMED,
                    inout($index) len.wrapping_neg() => _,
                    clobber_abi("C"),
                    options(nostack),
                );
            }
        }
    };
}

/// Of 32-bit x86's seven registers, a frame pointer, the index and `dest` take three.
const fn within_registers(inputs: usize) -> usize {
    if cfg!(target_arch = "x86") && inputs > 4 { 4 } else { inputs }
}

// SAFETY: `xor_pass` touches only the `len` bytes before each pointer, as `len` is at least a
// vector.
unsafe impl<I: Isa> XorLoop for I {
    type Shared = I::Shared;

    const MAX_INPUTS: usize = within_registers(I::INPUTS);
    const MAX_STREAMED: usize = within_registers(I::STREAMED);
    const MIN_LEN: usize = I::WIDTH;
    const RESIDUE: usize = I::WIDTH;

    #[inline(always)]
    unsafe fn pass<const OP: Op, const N: usize>(
        dest: *mut u8,
        mut inputs: [*const u8; N],
        span: Span,
    ) {
        if const { OP == STREAM && N == 1 } {
            let (dest, src) = (dest.wrapping_add(span.start), inputs[0].wrapping_add(span.start));
            // SAFETY: `span` is valid in both buffers, and a streamed `dest` is no input.
            return unsafe { copy(dest, src, span.len()) };
        }
        for input in &mut inputs {
            *input = input.wrapping_add(span.end);
        }
        let dest = if OP == CHECK { dest } else { dest.wrapping_add(span.end) };
        // SAFETY: the caller's contract, with the buffers' pointers moved to the end of `span`.
        unsafe { I::xor_pass::<OP, N>(dest, inputs, span.len()) }
    }
}

/// A string move writes whole lines without reading them, and yet leaves them in the cache. The
/// embedder's `memcpy` may well be a byte loop.
///
/// # Safety
///
/// As for [`core::ptr::copy_nonoverlapping`].
#[inline(always)]
unsafe fn copy(dest: *mut u8, src: *const u8, len: usize) {
    // SAFETY: the caller's contract, and Rust keeps the direction flag clear.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        asm!("rep movsb", inout("rdi") dest => _, inout("rsi") src => _, inout("rcx") len => _, options(nostack, preserves_flags));
        // The compiler keeps esi for itself.
        #[cfg(target_arch = "x86")]
        asm!("xchg esi, eax", "rep movsb", "mov esi, eax", inout("edi") dest => _, inout("eax") src => _, inout("ecx") len => _, options(nostack, preserves_flags));
    }
}
