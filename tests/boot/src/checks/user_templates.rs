//! Templates such as a user would write, whose jobs the crate derives.

use raid_xor::{Cpu, RegisterSet, SimdXor, XorBlockTemplate};

use crate::machine::StockGuard;

/// It takes next to no stack of its own.
fn xor_bytes(dest: &mut [u8], mut srcs: &[&[u8]]) {
    while let [src, rest @ ..] = srcs {
        let (mut at, len) = (0, dest.len());
        while at < len {
            dest[at] ^= src[at];
            at += 1;
        }
        srcs = rest;
    }
}

static USER: XorBlockTemplate = XorBlockTemplate::new("user", xor_bytes);

/// The same loop, in sections.
struct InSections<const FEW_REGISTERS: bool>;

// SAFETY: it uses no vector register, beyond any that the target gives to all compiled code.
unsafe impl<const FEW_REGISTERS: bool> SimdXor for InSections<FEW_REGISTERS> {
    const NAME: &str = "user-simd";
    const REGISTERS: RegisterSet = if cfg!(target_arch = "aarch64") {
        if FEW_REGISTERS { RegisterSet::NeonFew } else { RegisterSet::Neon }
    } else if cfg!(target_arch = "riscv64") {
        if FEW_REGISTERS { RegisterSet::RvvFew } else { RegisterSet::Rvv }
    } else {
        RegisterSet::Xmm
    };

    unsafe fn accumulate(dest: &mut [u8], srcs: &[&[u8]]) {
        xor_bytes(dest, srcs);
    }
}

/// With long RISC-V vectors, the guard refuses the one that asks for all the registers.
pub fn all(cpu: Cpu) -> impl Iterator<Item = &'static XorBlockTemplate> {
    let few = XorBlockTemplate::simd::<InSections<true>, StockGuard>(cpu);
    let many = XorBlockTemplate::simd::<InSections<false>, StockGuard>(cpu);
    few.into_iter().chain(many).chain([&USER])
}
