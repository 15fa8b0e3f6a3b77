//! Makes a [`Kernel`] of `pass.s` and one instruction set's few macros.

use core::mem::MaybeUninit;

use crate::kernel::{CHECK, Kernel, Op};
use crate::span::Span;

/// Of 32-bit x86's seven registers, a frame pointer, the index and `dest` take three.
const POINTER_REGISTERS: usize = if cfg!(target_arch = "x86") { 4 } else { 12 };

/// How a pass is unrolled.
pub(super) struct Shape {
    /// Vectors summed side by side: 1, 2 or 4.
    pub(super) group: usize,
    /// Bytes in one turn of the loop: one to four groups.
    pub(super) stride: usize,
}

/// What is particular to one x86 template.
///
/// # Safety
///
/// `xor_pass` must be [`define_pass`]'s, over macros that move `WIDTH` bytes.
pub(super) unsafe trait Isa {
    /// Bytes in a vector.
    const WIDTH: usize;
    /// The most inputs in one pass.
    const INPUTS: usize;
    /// For one or two inputs, and for more, which leave less need to unroll.
    const SHAPES: [Shape; 2];
    /// Whether the macros include `v_xor_two`.
    const TERNARY: bool = false;
    /// How far ahead to prefetch, once for each group and input, or 0.
    const PREFETCH: usize = 0;

    /// Runs the assembler macro of this name.
    ///
    /// # Safety
    ///
    /// That macro's contract, and [`Kernel`]'s.
    unsafe fn xor_pass<const OP: Op, const N: usize>(
        dest: *mut u8,
        inputs: [*const u8; N],
        len: usize,
    );
}

/// Defines [`Isa::xor_pass`], given the assembler macros that `pass.s` asks for.
macro_rules! define_pass {
    ($macros:literal) => {
        #[cfg(target_arch = "x86")]
        $crate::arch::native::kernel::define_pass!($macros, "ecx", 0 1 2 3);
        #[cfg(target_arch = "x86_64")]
        $crate::arch::native::kernel::define_pass!($macros, "rcx", 0 1 2 3 4 5 6 7 8 9 10 11);
    };
    ($macros:literal, $index:tt, $($input:literal)+) => {
        #[inline(always)]
        unsafe fn xor_pass<const OP: $crate::kernel::Op, const N: usize>(dest: *mut u8, inputs: [*const u8; N], len: usize) {
            use $crate::kernel::{CHECK, UPDATE};
            // SAFETY: the caller's contract. The block changes only the index, the flags and
            // vector registers, all of which are declared.
            unsafe {
                core::arch::asm!(
                    $macros,
                    include_str!("pass.s"),
                    concat!("xor_pass ", $index, ", {dest}", $(", {", $input, "}"),+),
                    // The next block in this object file defines them anew.
                    ".irp name, v_load, v_store, v_xor, v_or, v_finish, each, xor_in, sum, copy_vector, write, prefetch_all, step, xor_pass",
                    r".purgem \name",
                    ".endr",
                    ".if {ternary}\n.purgem v_xor_two\n.endif",
                    // Operands past the Nth repeat the first, and so take no register of their own.
                    $(in(reg) inputs[const { if $input < N { $input } else { 0 } }],)+
                    dest = in(reg) dest,
                    inputs = const N,
                    is_check = const (OP == CHECK) as u8,
                    is_update = const (OP == UPDATE) as u8,
                    width = const Self::WIDTH,
                    group = const Self::SHAPES[(N > 2) as usize].group,
                    stride = const Self::SHAPES[(N > 2) as usize].stride,
                    ternary = const Self::TERNARY as u8,
                    prefetch = const Self::PREFETCH,
                    inout($index) len.wrapping_neg() => _,
                    clobber_abi("C"),
                    options(nostack),
                );
            }
        }
    };
}
pub(super) use define_pass;

// SAFETY: `xor_pass` touches only the `len` bytes before each pointer, as `len` is at least a vector.
unsafe impl<I: Isa> Kernel for I {
    const MAX_INPUTS: usize =
        if I::INPUTS < POINTER_REGISTERS { I::INPUTS } else { POINTER_REGISTERS };
    const MIN_LEN: usize = I::WIDTH;

    #[inline(always)]
    unsafe fn pass<const OP: Op, const N: usize>(
        dest: *mut u8,
        mut inputs: [*const u8; N],
        span: Span,
    ) -> bool {
        for input in &mut inputs {
            *input = input.wrapping_add(span.end);
        }
        if OP != CHECK {
            // SAFETY: the caller's contract, with pointers moved to the end of `span`.
            unsafe { I::xor_pass::<OP, N>(dest.wrapping_add(span.end), inputs, span.len()) };
            return true;
        }

        // Integer code tests the residue: that needs no mask register, and nothing beyond SSE1.
        #[repr(align(64))]
        struct Residue([MaybeUninit<usize>; 64 / size_of::<usize>()]);
        let mut residue = Residue([MaybeUninit::uninit(); 64 / size_of::<usize>()]);
        let end = residue.0.as_mut_ptr().cast::<u8>().wrapping_add(I::WIDTH);
        // SAFETY: as above, and `end` follows room for one vector, which the pass fills.
        unsafe {
            I::xor_pass::<OP, N>(end, inputs, span.len());
            let words = residue.0.iter().take(I::WIDTH / size_of::<usize>());
            words.fold(0, |all, word| all | word.assume_init()) == 0
        }
    }
}
