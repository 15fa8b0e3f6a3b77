//! The four templates that run on any CPU.

use super::XorBlockTemplate;
use crate::fpu::NoGuard;
use crate::pass::scalar::Words;

const fn words<const HELD: usize, const PREFETCH: bool>() -> XorBlockTemplate {
    // SAFETY: integer code runs on any machine, and needs no guard.
    unsafe { XorBlockTemplate::built_in::<Words<HELD, PREFETCH>, NoGuard>() }
}

/// `8regs`: eight words a step, each finished before the next.
pub static XOR_BLOCK_8REGS: XorBlockTemplate = words::<1, false>();

/// `8regs_prefetch`: `8regs`, prefetching one step ahead.
pub static XOR_BLOCK_8REGS_P: XorBlockTemplate = words::<1, true>();

/// `32regs`: eight words a step, all held in registers. It is active before init.
pub static XOR_BLOCK_32REGS: XorBlockTemplate = words::<8, false>();

/// `32regs_prefetch`: `32regs`, prefetching one step ahead.
pub static XOR_BLOCK_32REGS_P: XorBlockTemplate = words::<8, true>();
