//! What only x86-64's own registers can show of the stock guard's save code.

#![cfg(all(target_arch = "x86_64", target_pointer_width = "64"))]

use std::arch::asm;
use std::pin::Pin;

use raid_xor::shim::SavingFpu;
use raid_xor::{FpuGuard, RegisterSet};

/// The stock guards are `Unpin`, so a kernel's `kernel_fpu_begin` may return one by value.
#[test]
fn a_guard_that_moves_during_its_section_still_restores() {
    const PATTERN: u64 = 0x1122_3344_5566_7788;
    assert!(SavingFpu::supports(RegisterSet::Xmm));
    // Its size is no multiple of a line, so these have different alignments.
    let mut guards: [SavingFpu; 4] = Default::default();
    for place in 1..guards.len() {
        let restored: u64;
        // SAFETY: every x86-64 CPU has SSE, and `end` follows `begin`. Compiled code may use xmm5
        // between the blocks, which would only fail the test.
        unsafe {
            asm!("movq xmm5, {}", in(reg) PATTERN, out("xmm5") _);
            assert!(Pin::new(&mut guards[0]).begin(RegisterSet::Xmm));
            guards.swap(0, place);
            asm!("xorps xmm5, xmm5", out("xmm5") _);
            Pin::new(&mut guards[place]).end(RegisterSet::Xmm);
            asm!("movq {}, xmm5", out(reg) restored);
        }
        assert_eq!(restored, PATTERN);
    }
}
