//! `rvv`.

use core::arch::asm;

use crate::cpu::Cpu;
use crate::cpu::features::Features;
use crate::fpu::{FpuGuard, RegisterSet};
use crate::job::run::SimdKernel;
use crate::pass::span::Span;
use crate::pass::{CHECK, Op, UPDATE, XorLoop};
use crate::template::XorBlockTemplate;

/// `rvv`, if `cpu` and the guard can run it.
pub fn rvv<G: FpuGuard>(cpu: Cpu) -> Option<&'static XorBlockTemplate> {
    cpu.template::<Rvv, G>()
}

struct Rvv;

// SAFETY: `rvv.s` uses V on v16-31.
unsafe impl SimdKernel for Rvv {
    const NAME: &'static str = "rvv";
    const NEEDS: Features = Features::V;
    const REGISTERS: RegisterSet = RegisterSet::Rvv;
}

// SAFETY: `vsetvli` never grants more bytes than are left.
unsafe impl XorLoop for Rvv {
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
                inputs = const N,
                is_check = const (OP == CHECK) as u8,
                is_update = const (OP == UPDATE) as u8,
                in("t0") if OP == CHECK { dest } else { dest.wrapping_add(span.start) },
                in("t1") span.len(),
                in("a0") input(0), in("a1") input(1), in("a2") input(2), in("a3") input(3),
                in("a4") input(4), in("a5") input(5), in("a6") input(6), in("a7") input(7),
                clobber_abi("C"),
                options(nostack),
            );
        }
    }
}
