//! `neon` and `eor3`. They keep to v16-31, which no calling convention asks a function to save.

use core::arch::asm;

use crate::cpu::Cpu;
use crate::cpu::features::Features;
use crate::fpu::{FpuGuard, RegisterSet};
use crate::job::run::SimdKernel;
use crate::pass::span::Span;
use crate::pass::{CHECK, Op, UPDATE, XorLoop};
use crate::template::XorBlockTemplate;

/// `neon`, if `cpu` and the guard can run it.
pub fn neon<G: FpuGuard>(cpu: Cpu) -> Option<&'static XorBlockTemplate> {
    cpu.template::<Neon<false>, G>()
}

/// `eor3`, if `cpu` and the guard can run it: `neon` with SHA-3's three-way XOR.
pub fn eor3<G: FpuGuard>(cpu: Cpu) -> Option<&'static XorBlockTemplate> {
    cpu.template::<Neon<true>, G>()
}

struct Neon<const TERNARY: bool>;

// SAFETY: `neon.s` uses NEON on v16-31, and `eor3` only if `TERNARY`.
unsafe impl<const TERNARY: bool> SimdKernel for Neon<TERNARY> {
    const NAME: &'static str = if TERNARY { "eor3" } else { "neon" };
    const NEEDS: Features = if TERNARY { Features::SHA3 } else { Features::NEON };
    const REGISTERS: RegisterSet = RegisterSet::Neon;
}

// SAFETY: a step runs only while more than 64 bytes are left, and the last 64 are in `span`.
unsafe impl<const TERNARY: bool> XorLoop for Neon<TERNARY> {
    type Shared = Self;

    const MAX_INPUTS: usize = 8;
    const MIN_LEN: usize = 64;
    const RESIDUE: usize = 64;

    #[inline(always)]
    unsafe fn pass<const OP: Op, const N: usize>(
        dest: *mut u8,
        inputs: [*const u8; N],
        span: Span,
    ) {
        let input = span.starts_in(&inputs);
        // SAFETY: the caller's contract. x0-x11 and v16-31 are all that the block changes, and
        // the C convention lets it.
        unsafe {
            asm!(
                include_str!("neon.s"),
                inputs = const N,
                is_check = const (OP == CHECK) as u8,
                is_update = const (OP == UPDATE) as u8,
                ternary = const TERNARY as u8,
                in("x0") if OP == CHECK { dest } else { dest.wrapping_add(span.start) },
                in("x1") input(0), in("x2") input(1), in("x3") input(2), in("x4") input(3),
                in("x5") input(4), in("x6") input(5), in("x7") input(6), in("x8") input(7),
                in("x9") input(1),
                in("x10") span.len() - Self::MIN_LEN,
                clobber_abi("C"),
                options(nostack),
            );
        }
    }
}
