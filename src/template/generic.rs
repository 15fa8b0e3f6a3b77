//! The four templates that run on any CPU.

use crate::job::run::Unguarded;
use crate::pass::scalar::{Shared, Words};
use crate::template::XorBlockTemplate;
use crate::template::built_in::BuiltIn;

const fn words<const HELD: usize, const PREFETCH: bool>(name: &'static str) -> XorBlockTemplate {
    let jobs = BuiltIn::of::<Unguarded<Words<HELD, PREFETCH>>, Unguarded<Shared>>();
    // SAFETY: integer code runs on any machine.
    unsafe { XorBlockTemplate::fused(name, jobs) }
}

/// `8regs`: eight words a step, each finished before the next.
pub static XOR_BLOCK_8REGS: XorBlockTemplate = words::<1, false>("8regs");

/// `8regs_prefetch`: `8regs`, prefetching one step ahead.
pub static XOR_BLOCK_8REGS_P: XorBlockTemplate = words::<1, true>("8regs_prefetch");

/// `32regs`: eight words a step, all held in registers. It serves before initialisation.
pub static XOR_BLOCK_32REGS: XorBlockTemplate = words::<8, false>("32regs");

/// `32regs_prefetch`: `32regs`, prefetching one step ahead.
pub static XOR_BLOCK_32REGS_P: XorBlockTemplate = words::<8, true>("32regs_prefetch");

/// In Linux's order of registration.
pub(crate) static GENERIC: [&XorBlockTemplate; 4] =
    [&XOR_BLOCK_8REGS, &XOR_BLOCK_8REGS_P, &XOR_BLOCK_32REGS, &XOR_BLOCK_32REGS_P];
