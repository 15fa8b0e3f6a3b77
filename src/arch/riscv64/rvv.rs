//! `rvv`.

use core::arch::asm;
use core::ffi::CStr;

use super::save::vtype_for;
use crate::cpu::{Cpu, Features};
use crate::fpu::{FpuGuard, RegisterSet};
use crate::pass::{CHECK, Inputs, Op, Span, UPDATE, XorLoop};
use crate::template::XorBlockTemplate;

/// `rvv`, if `cpu` and the guard can run it.
pub fn rvv<G: FpuGuard>(cpu: Cpu) -> Option<&'static XorBlockTemplate> {
    XorBlockTemplate::if_usable::<Rvv<true>, G>(cpu)
        .or_else(|| XorBlockTemplate::if_usable::<Rvv<false>, G>(cpu))
}

/// The loop keeps to [`RegisterSet::RvvFew`]. It asks a guard for that if `ASKS_FOR_FEW`, and
/// otherwise for all of `Rvv`, which is the set that guards with a task's save area know.
pub(super) struct Rvv<const ASKS_FOR_FEW: bool>;

// SAFETY: the assembly uses V on the groups at v16 and v24, at the size that `RvvFew` allows. `vsetvl`
// never grants more bytes than are left.
unsafe impl<const ASKS_FOR_FEW: bool> XorLoop for Rvv<ASKS_FOR_FEW> {
    const NAME: &'static CStr = c"rvv";
    const NEEDS: Features = Features::V;
    const REGISTERS: Option<RegisterSet> =
        Some(if ASKS_FOR_FEW { RegisterSet::RvvFew } else { RegisterSet::Rvv });

    type Shared = Self;

    const MAX_INPUTS: usize = 8;
    const MIN_LEN: usize = 1;
    const RESIDUE: usize = 8;

    #[inline(always)]
    unsafe fn pass<const OP: Op, const N: usize>(
        dest: *mut u8,
        inputs: [*const u8; N],
        span: Span,
    ) {
        let input = span.starts_in(&inputs);
        // SAFETY: the caller's contract. t0-t3, a0-a7 and vector state are all that the block
        // changes, and the C convention lets it.
        unsafe {
            asm!(
                include_str!("rvv.s"),
                input_count = const N,
                is_check = const (OP == CHECK) as u8,
                is_update = const (OP == UPDATE) as u8,
                in("t0") if OP == CHECK { dest } else { dest.wrapping_add(span.start) },
                in("t1") span.len(),
                in("t4") vtype_for(RegisterSet::RvvFew),
                in("a0") input(0), in("a1") input(1), in("a2") input(2), in("a3") input(3),
                in("a4") input(4), in("a5") input(5), in("a6") input(6), in("a7") input(7),
                clobber_abi("C"),
                options(nostack),
            );
        }
    }

    unsafe fn check_list(residue: *mut u8, bufs: &Inputs<'_>, span: Span) {
        let (first, end, spacing) = bufs.as_raw();
        // SAFETY: the caller's contract. t0-t3, a0-a6 and vector state are all that the block
        // changes, and the C convention lets it.
        unsafe {
            asm!(
                include_str!("check_list.s"),
                in("a0") residue, in("a1") first, in("a2") end, in("a3") spacing,
                in("a4") span.start, in("a5") span.len(), in("a6") vtype_for(RegisterSet::RvvFew),
                clobber_abi("C"),
                options(nostack),
            );
        }
    }
}
