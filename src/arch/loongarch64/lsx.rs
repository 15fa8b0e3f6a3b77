//! `lsx` and `lasx`. They keep to the registers over f8-19, which no function is asked to save.

use core::arch::asm;
use core::ffi::CStr;

use crate::cpu::{Cpu, Features};
use crate::fpu::{FpuGuard, RegisterSet};
use crate::pass::{CHECK, Op, Span, UPDATE, XorLoop};
use crate::template::XorBlockTemplate;

/// `lsx`, if `cpu` and the guard can run it.
pub fn lsx<G: FpuGuard>(cpu: Cpu) -> Option<&'static XorBlockTemplate> {
    XorBlockTemplate::if_usable::<Lsx, G>(cpu)
}

/// `lasx`, if `cpu` and the guard can run it.
pub fn lasx<G: FpuGuard>(cpu: Cpu) -> Option<&'static XorBlockTemplate> {
    XorBlockTemplate::if_usable::<Lasx, G>(cpu)
}

/// The loop for vectors of this many bytes.
pub(super) struct Vectors<const BYTES: usize>;
pub(super) type Lsx = Vectors<16>;
pub(super) type Lasx = Vectors<32>;

// SAFETY: the assembly uses LSX on vr8-19, or LASX on xr8-13. A step runs only while more than `MIN_LEN`
// bytes are left, and the last `MIN_LEN` are in `span`.
unsafe impl<const BYTES: usize> XorLoop for Vectors<BYTES> {
    const NAME: &'static CStr = if BYTES == 16 { c"lsx" } else { c"lasx" };
    const NEEDS: Features = if BYTES == 16 { Features::LSX } else { Features::LASX };
    const REGISTERS: Option<RegisterSet> =
        Some(if BYTES == 16 { RegisterSet::Lsx } else { RegisterSet::Lasx });

    type Shared = Self;

    const MAX_INPUTS: usize = 8;
    const MIN_LEN: usize = 64;

    #[inline(always)]
    unsafe fn pass<const OP: Op, const N: usize>(out: *mut u8, inputs: [*const u8; N], span: Span) {
        let input = span.starts_in(&inputs);
        // SAFETY: the instructions are usable, and the buffers are valid over `span`.
        // The block changes only what it names: to the compiler, a
        // floating-point register stands for the vector that it is part of.
        unsafe {
            asm!(
                include_str!("lsx.s"),
                input_count = const N,
                is_check = const (OP == CHECK) as u8,
                is_update = const (OP == UPDATE) as u8,
                vector = const BYTES,
                in("$a0") input(0), in("$a1") input(1), in("$a2") input(2), in("$a3") input(3),
                in("$a4") input(4), in("$a5") input(5), in("$a6") input(6), in("$a7") input(7),
                out("$t0") _, out("$t1") _, out("$t2") _, out("$t3") _,
                in("$t4") if OP == CHECK { out } else { out.wrapping_add(span.start) },
                in("$t5") span.len() - Self::MIN_LEN,
                out("$f8") _, out("$f9") _, out("$f10") _, out("$f11") _, out("$f12") _, out("$f13") _,
                out("$f14") _, out("$f15") _, out("$f16") _, out("$f17") _, out("$f18") _, out("$f19") _,
                options(nostack, preserves_flags),
            );
        }
    }
}
