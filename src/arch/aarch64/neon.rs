//! `neon` and `eor3`. They keep to v16-31, which no calling convention asks a function to save.

use core::arch::asm;
use core::ffi::CStr;

use crate::cpu::{Cpu, Features};
use crate::fpu::{FpuGuard, RegisterSet};
use crate::pass::{CHECK, Op, Span, UPDATE, XorLoop};
use crate::template::XorBlockTemplate;

/// `neon`, if `cpu` and the guard can run it.
pub fn neon<G: FpuGuard>(cpu: Cpu) -> Option<&'static XorBlockTemplate> {
    XorBlockTemplate::if_usable::<Neon<NEON>, G>(cpu)
        .or_else(|| XorBlockTemplate::if_usable::<Neon<FEW>, G>(cpu))
}

/// `eor3`, if `cpu` and the guard can run it: `neon` with SHA-3's three-way XOR.
pub fn eor3<G: FpuGuard>(cpu: Cpu) -> Option<&'static XorBlockTemplate> {
    XorBlockTemplate::if_usable::<Neon<EOR3>, G>(cpu)
}

pub(super) type Variant = u8;
/// One vector a step, in three registers: for a guard that has room to save no more.
pub(super) const FEW: Variant = 0;
pub(super) const NEON: Variant = 1;
pub(super) const EOR3: Variant = 2;

pub(super) struct Neon<const VARIANT: Variant>;

// SAFETY: the assembly uses NEON on v16-31, or v16-18 for `FEW`, and `eor3` only for `EOR3`. A step
// runs only while more than `MIN_LEN` bytes are left, and the last `MIN_LEN` are in `span`.
unsafe impl<const VARIANT: Variant> XorLoop for Neon<VARIANT> {
    const NAME: &'static CStr = if VARIANT == EOR3 { c"eor3" } else { c"neon" };
    const NEEDS: Features = if VARIANT == EOR3 { Features::SHA3 } else { Features::NEON };
    const REGISTERS: Option<RegisterSet> =
        Some(if VARIANT == FEW { RegisterSet::NeonFew } else { RegisterSet::Neon });

    type Shared = Self;

    const MAX_INPUTS: usize = 8;
    const MIN_LEN: usize = if VARIANT == FEW { 16 } else { 64 };

    #[inline(always)]
    unsafe fn pass<const OP: Op, const N: usize>(out: *mut u8, inputs: [*const u8; N], span: Span) {
        let input = span.starts_in(&inputs);
        // SAFETY: the instructions are usable, and the buffers are valid over `span`.
        // The block changes only x0-x11, the flags and v16-31, which
        // are named one by one: `clobber_abi` would make a hard-float build save d8-15.
        unsafe {
            asm!(
                include_str!("neon.s"),
                input_count = const N,
                is_check = const (OP == CHECK) as u8,
                is_update = const (OP == UPDATE) as u8,
                ternary = const (VARIANT == EOR3) as u8,
                step = const Self::MIN_LEN,
                input = const if VARIANT == FEW { 17 } else { 20 },
                last = const if VARIANT == FEW { 18 } else { 28 },
                inout("x0") if OP == CHECK { out } else { out.wrapping_add(span.start) } => _,
                inout("x1") input(0) => _, inout("x2") input(1) => _, inout("x3") input(2) => _,
                inout("x4") input(3) => _, inout("x5") input(4) => _, inout("x6") input(5) => _,
                inout("x7") input(6) => _, inout("x8") input(7) => _,
                inout("x9") input(1) => _,
                inout("x10") span.len() - Self::MIN_LEN => _,
                out("x11") _,
                out("v16") _, out("v17") _, out("v18") _, out("v19") _, out("v20") _, out("v21") _,
                out("v22") _, out("v23") _, out("v24") _, out("v25") _, out("v26") _, out("v27") _,
                out("v28") _, out("v29") _, out("v30") _, out("v31") _,
                options(nostack),
            );
        }
    }
}
