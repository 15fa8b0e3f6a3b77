//! `xc`.

use core::arch::asm;
use core::ffi::CStr;

use crate::cpu::Features;
use crate::fpu::{NoGuard, RegisterSet};
use crate::pass::scalar::Fallback;
use crate::pass::{CHECK, LINE, Op, Span, UPDATE, XorLoop};
use crate::template::XorBlockTemplate;

/// `xc`: XORs memory into memory, 256 bytes an instruction. It needs no guard. Under Miri, which
/// cannot run assembly, this is `32regs`.
// SAFETY: both loops run on any s390x, and change no vector register.
pub static XOR_BLOCK_XC: XorBlockTemplate = unsafe {
    match cfg!(miri) {
        true => XorBlockTemplate::built_in::<Fallback, NoGuard>(),
        false => XorBlockTemplate::built_in::<Xc, NoGuard>(),
    }
};

struct Xc;

// SAFETY: the assembly uses only instructions of the z10, the oldest model that Rust compiles for. A step
// runs only while that many bytes are left, and the last is as long as what is left then.
unsafe impl XorLoop for Xc {
    const NAME: &'static CStr = c"xc";
    const NEEDS: Features = Features::empty();
    const REGISTERS: Option<RegisterSet> = None;

    type Shared = Self;

    const MAX_INPUTS: usize = 8;
    const MIN_LEN: usize = 1;

    #[inline(always)]
    unsafe fn pass<const OP: Op, const N: usize>(out: *mut u8, inputs: [*const u8; N], span: Span) {
        let input = span.starts_in(&inputs);
        // SAFETY: the instructions are usable, and the buffers are valid over `span`.
        // The block changes only r1-r10 and the condition code.
        unsafe {
            asm!(
                include_str!("xc.s"),
                input_count = const N,
                is_check = const (OP == CHECK) as u8,
                is_update = const (OP == UPDATE) as u8,
                step = const if OP == CHECK { LINE } else { 256 },
                inout("r1") span.len() => _,
                inout("r2") if OP == CHECK { out } else { out.wrapping_add(span.start) } => _,
                inout("r3") input(0) => _, inout("r4") input(1) => _, inout("r5") input(2) => _,
                inout("r6") input(3) => _, inout("r7") input(4) => _, inout("r8") input(5) => _,
                inout("r9") input(6) => _, inout("r10") input(7) => _,
                options(nostack),
            );
        }
    }
}
