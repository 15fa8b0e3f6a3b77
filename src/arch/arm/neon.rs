//! `neon`. It keeps to q8-15, which no calling convention asks a function to save, and which
//! overlap no single-precision register.

use core::ffi::CStr;

use super::system::wide_asm;
use crate::cpu::{Cpu, Features};
use crate::fpu::{FpuGuard, RegisterSet};
use crate::pass::{CHECK, Op, Span, UPDATE, XorLoop};
use crate::template::XorBlockTemplate;

/// `neon`, if `cpu` and the guard can run it.
pub fn neon<G: FpuGuard>(cpu: Cpu) -> Option<&'static XorBlockTemplate> {
    XorBlockTemplate::if_usable::<Neon, G>(cpu)
}

pub(super) struct Neon;

// SAFETY: the assembly uses NEON on q8-13. A step runs only while more than `MIN_LEN` bytes are left,
// and the last `MIN_LEN` are in `span`.
unsafe impl XorLoop for Neon {
    const NAME: &'static CStr = c"neon";
    const NEEDS: Features = Features::NEON;
    const REGISTERS: Option<RegisterSet> = Some(RegisterSet::Neon);

    type Shared = Self;

    /// Every register that is free on all targets: r6, r7, r9 and r11 are not.
    const MAX_INPUTS: usize = 7;
    const MIN_LEN: usize = 32;

    #[inline(always)]
    unsafe fn pass<const OP: Op, const N: usize>(out: *mut u8, inputs: [*const u8; N], span: Span) {
        let input = span.starts_in(&inputs);
        // Thumb-1 cannot pass an operand above r7, so the block loads these itself.
        let pointers = [0, 1, 2, if OP == UPDATE { 1 } else { 3 }, 4, 5, 6].map(input);
        // SAFETY: the instructions are usable, and the buffers are valid over `span`.
        // The block changes only the flags and what it names.
        unsafe {
            wide_asm!(
                include_str!("neon.s");
                input_count = const N,
                is_check = const (OP == CHECK) as u8,
                is_update = const (OP == UPDATE) as u8,
                inout("r0") if OP == CHECK { out } else { out.wrapping_add(span.start) } => _,
                inout("r1") &raw const pointers => _,
                inout("r2") span.len() - Self::MIN_LEN => _,
                out("r4") _, out("r5") _, out("r8") _, out("r10") _, out("r12") _,
                out("q8") _, out("q9") _, out("q10") _, out("q11") _, out("q12") _, out("q13") _,
                options(nostack)
            );
        }
    }
}
