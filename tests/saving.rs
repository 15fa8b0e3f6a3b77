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

/// Registers 0-15, each at the widest that any CPU has.
type Vectors = [[u8; 64]; 16];

/// Runs `$line` for each register `\n`, with `{0}` pointing to `$vectors`.
macro_rules! for_registers {
    ($vectors:expr, $line:literal) => {
        asm!(
            ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15", $line, ".endr",
            in(reg) $vectors, clobber_abi("C"),
        )
    };
}

/// Loads the first `width` bytes of each of `before`, changes all that a `Ymm` template may change
/// in a section, and returns what the registers then hold.
fn after_an_avx_section(before: &Vectors, width: usize) -> Vectors {
    let (mut guard, mut after) = (SavingFpu::default(), [[0; 64]; 16]);
    let has_zmm = is_x86_feature_detected!("avx512f");
    // SAFETY: the caller has found AVX, and asks for 64 bytes only with AVX-512. `end` follows
    // `begin`. Compiled code may use a register between the blocks, which would only fail the test.
    unsafe {
        asm!("vzeroall", clobber_abi("C"));
        match width {
            16 => for_registers!(before, r"vmovups xmm\n, [{0} + 64 * \n]"),
            32 => for_registers!(before, r"vmovups ymm\n, [{0} + 64 * \n]"),
            _ => for_registers!(before, r"vmovups zmm\n, [{0} + 64 * \n]"),
        }
        assert!(Pin::new(&mut guard).begin(RegisterSet::Ymm));
        asm!(
            r".irp n, 0,1,2,3,4,5; vcmptrueps ymm\n, ymm\n, ymm\n; .endr",
            "vzeroupper",
            clobber_abi("C"),
        );
        Pin::new(&mut guard).end(RegisterSet::Ymm);
        match has_zmm {
            true => for_registers!(&raw mut after, r"vmovups [{0} + 64 * \n], zmm\n"),
            false => for_registers!(&raw mut after, r"vmovups [{0} + 64 * \n], ymm\n"),
        }
    }
    after
}

/// The guard saves at the width in use, and skips upper parts only if they are all zero.
#[test]
fn an_avx_section_restores_every_register_at_every_width() {
    let widths = [
        (16, is_x86_feature_detected!("avx")),
        (32, is_x86_feature_detected!("avx")),
        (64, is_x86_feature_detected!("avx512f")),
    ];
    assert!(SavingFpu::supports(RegisterSet::Ymm));
    let filled = |width: usize| -> Vectors {
        let byte = |register, at| if at < width { (register * 67 + at) as u8 | 1 } else { 0 };
        std::array::from_fn(|register| std::array::from_fn(|at| byte(register, at)))
    };
    for (width, is_present) in widths {
        if !is_present {
            eprintln!("skipped: this CPU has no AVX registers of {width} bytes");
            continue;
        }
        for before in [filled(width), filled(16)] {
            assert_eq!(after_an_avx_section(&before, width), before, "{width} bytes");
        }
        for (register, at) in (0..16).flat_map(|register| (16..width).map(move |at| (register, at)))
        {
            let mut one_upper_bit = filled(16);
            one_upper_bit[register][at] = 0x80;
            let after = after_an_avx_section(&one_upper_bit, width);
            assert_eq!(after, one_upper_bit, "byte {at} of register {register}, of {width} bytes");
        }
    }
}
