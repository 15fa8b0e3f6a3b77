//! `rvv`.

use core::arch::asm;
use core::ffi::CStr;
use core::pin::Pin;

use super::save::vtype_for;
use crate::cpu::{Cpu, Features};
use crate::fpu::{FpuGuard, RegisterSet};
use crate::pass::{CHECK, Op, Span, UPDATE, XorLoop};
use crate::template::XorBlockTemplate;

/// `rvv`, if `cpu` and the guard can run it.
pub fn rvv<G: FpuGuard>(cpu: Cpu) -> Option<&'static XorBlockTemplate> {
    XorBlockTemplate::if_usable::<Rvv, G>(cpu)
        .or_else(|| XorBlockTemplate::if_usable::<Rvv, AskForAll<G>>(cpu))
}

/// Lends `RvvFew` by asking `G` for all of `Rvv`, the only set that some guards know.
#[derive(Default)]
pub(super) struct AskForAll<G>(G);

// SAFETY: `G` does the work, and `RvvFew` is a part of `Rvv`.
unsafe impl<G: FpuGuard> FpuGuard for AskForAll<G> {
    const MAX_SECTION_BYTES: usize = G::MAX_SECTION_BYTES;
    const MIN_SECTION_BYTES: usize = G::MIN_SECTION_BYTES;

    fn supports(_: RegisterSet) -> bool {
        G::supports(RegisterSet::Rvv)
    }

    unsafe fn begin(self: Pin<&mut Self>, _: RegisterSet) -> bool {
        // SAFETY: nothing moves the field, and `G` has said that it supports the set.
        unsafe { self.map_unchecked_mut(|it| &mut it.0).begin(RegisterSet::Rvv) }
    }

    unsafe fn end(self: Pin<&mut Self>, _: RegisterSet) {
        // SAFETY: nothing moves the field, and `begin` asked for the same set.
        unsafe { self.map_unchecked_mut(|it| &mut it.0).end(RegisterSet::Rvv) }
    }
}

pub(super) struct Rvv;

// SAFETY: the assembly uses V on the groups at v16 and v24, at the size that `RvvFew` allows. `vsetvl`
// never grants more bytes than are left.
unsafe impl XorLoop for Rvv {
    const NAME: &'static CStr = c"rvv";
    const NEEDS: Features = Features::V;
    const REGISTERS: Option<RegisterSet> = Some(RegisterSet::RvvFew);

    type Shared = Self;

    const MAX_INPUTS: usize = 8;
    const MIN_LEN: usize = 1;

    #[inline(always)]
    unsafe fn pass<const OP: Op, const N: usize>(out: *mut u8, inputs: [*const u8; N], span: Span) {
        let input = span.starts_in(&inputs);
        // SAFETY: the unit is on, and the buffers are valid over `span`.
        // t0-t3, a0-a7 and vector state are all that the block
        // changes, and the C convention lets it.
        unsafe {
            asm!(
                include_str!("rvv.s"),
                input_count = const N,
                is_check = const (OP == CHECK) as u8,
                is_update = const (OP == UPDATE) as u8,
                in("t0") if OP == CHECK { out } else { out.wrapping_add(span.start) },
                in("t1") span.len(),
                in("t4") vtype_for(RegisterSet::RvvFew),
                in("a0") input(0), in("a1") input(1), in("a2") input(2), in("a3") input(3),
                in("a4") input(4), in("a5") input(5), in("a6") input(6), in("a7") input(7),
                clobber_abi("C"),
                options(nostack),
            );
        }
    }
}
