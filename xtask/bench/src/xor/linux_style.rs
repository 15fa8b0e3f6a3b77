//! A reimplementation of Linux's loops from their description: four sources a pass, one loop for
//! each count, and `vzeroupper` at the end. It is not Linux's code.
//!
//! Linux takes only aligned multiples of 512 bytes. So that there is a peer for every shape, the
//! AVX loops here use unaligned moves, which cost nothing on aligned data, and a tail follows.

use std::arch::asm;

/// The instruction set, as a const parameter.
pub type Style = u8;
pub const SSE: Style = 0;
pub const SSE_PREFETCH: Style = 1;
pub const AVX: Style = 2;
pub const AVX512: Style = 3;

/// Loops over `$len` bytes, `$step` at a time. In `$body`, `{i}` counts up to zero from the ends of
/// `{d}` and the sources `{0}` to `{3}`, of which `{n}` count.
macro_rules! sweep {
    ($dest:expr, $srcs:expr, $len:expr, $step:expr, $($body:literal),+) => {
        asm!(
            "# style {style}", ".p2align 5", "2:", $($body,)+ "add {i}, {step}", "jnz 2b",
            in(reg) $srcs[0].wrapping_add($len),
            in(reg) $srcs[1 % N].wrapping_add($len),
            in(reg) $srcs[2 % N].wrapping_add($len),
            in(reg) $srcs[3 % N].wrapping_add($len),
            d = in(reg) $dest.wrapping_add($len),
            n = const N,
            style = const STYLE,
            step = const $step,
            i = inout(reg) $len.wrapping_neg() => _,
            out("xmm0") _, out("xmm1") _, out("xmm2") _, out("xmm3") _,
            options(nostack),
        )
    };
}

/// # Safety
///
/// The CPU must have AVX.
#[inline(always)]
unsafe fn vzeroupper() {
    // SAFETY: the CPU has the instruction, and all sixteen registers that it changes are declared.
    unsafe { asm!("vzeroupper", clobber_abi("C"), options(nostack, nomem)) };
}

const fn step(style: Style, sources: usize) -> usize {
    match (style, sources) {
        (AVX512, 1 | 2) => 128,
        (AVX512, _) => 64,
        (AVX, _) => 512,
        _ => 256,
    }
}

/// `len` must be a positive multiple of the step.
#[inline(always)]
unsafe fn pass<const STYLE: Style, const N: usize>(
    dest: *mut u8,
    srcs: *const *mut u8,
    len: usize,
) {
    // SAFETY: the contract of `xor_gen`.
    unsafe {
        let srcs = srcs.cast::<[*mut u8; N]>().read();
        match STYLE {
            AVX512 => sweep!(
                dest,
                srcs,
                len,
                step(AVX512, N),
                r"
                .irp r, 0, 1
                .if \r * 64 < {step}
                    vmovdqu64 zmm\r, [{d} + {i} + \r * 64]
                  .if {n} & 1
                    vpxorq zmm\r, zmm\r, [{0} + {i} + \r * 64]
                  .else
                    vmovdqu64 zmm2, [{0} + {i} + \r * 64]
                    vpternlogq zmm\r, zmm2, [{1} + {i} + \r * 64], 0x96
                  .endif
                  .if {n} >= 3
                    vmovdqu64 zmm2, [{2} + {i}]
                  .endif
                  .if {n} == 3
                    vpternlogq zmm\r, zmm2, [{1} + {i}], 0x96
                  .elseif {n} == 4
                    vpternlogq zmm\r, zmm2, [{3} + {i}], 0x96
                  .endif
                .endif
                .endr
                vmovdqu64 [{d} + {i}], zmm0
                .if {step} == 128
                    vmovdqu64 [{d} + {i} + 64], zmm1
                .endif"
            ),
            AVX => sweep!(
                dest,
                srcs,
                len,
                step(AVX, N),
                r"
                .irp at, 0, 128, 256, 384
                .irp r, 0, 1, 2, 3
                    vmovups ymm\r, [{d} + {i} + \at + \r * 32]
                    vxorps ymm\r, ymm\r, [{0} + {i} + \at + \r * 32]
                    .if {n} > 1; vxorps ymm\r, ymm\r, [{1} + {i} + \at + \r * 32]; .endif
                    .if {n} > 2; vxorps ymm\r, ymm\r, [{2} + {i} + \at + \r * 32]; .endif
                    .if {n} > 3; vxorps ymm\r, ymm\r, [{3} + {i} + \at + \r * 32]; .endif
                    vmovups [{d} + {i} + \at + \r * 32], ymm\r
                .endr
                .endr"
            ),
            _ => sweep!(
                dest,
                srcs,
                len,
                step(SSE, N),
                r"
                .irp at, 0, 64, 128, 192
                .irp r, 0, 1, 2, 3
                    movaps xmm\r, [{d} + {i} + \at + \r * 16]
                    xorps xmm\r, [{0} + {i} + \at + \r * 16]
                    .if {n} > 1; xorps xmm\r, [{1} + {i} + \at + \r * 16]; .endif
                    .if {n} > 2; xorps xmm\r, [{2} + {i} + \at + \r * 16]; .endif
                    .if {n} > 3; xorps xmm\r, [{3} + {i} + \at + \r * 16]; .endif
                    movaps [{d} + {i} + \at + \r * 16], xmm\r
                .endr
                .if {style} == 1
                    prefetchnta [{d} + {i} + \at + 256]
                    prefetchnta [{0} + {i} + \at + 256]
                    .if {n} > 1; prefetchnta [{1} + {i} + \at + 256]; .endif
                    .if {n} > 2; prefetchnta [{2} + {i} + \at + 256]; .endif
                    .if {n} > 3; prefetchnta [{3} + {i} + \at + 256]; .endif
                .endif
                .endr"
            ),
        }
    }
}

/// XORs `count` sources into `dest`.
///
/// # Safety
///
/// The CPU must have the style's instructions. Each buffer must hold `len` bytes, and for SSE be
/// aligned to 16.
#[inline(never)]
pub unsafe fn xor_gen<const STYLE: Style>(
    dest: *mut u8,
    srcs: *const *mut u8,
    count: usize,
    len: usize,
) {
    let whole = len & !(step(STYLE, 1) - 1);
    // SAFETY: the caller's contract.
    unsafe {
        let mut done = 0;
        while done < count && whole > 0 {
            match count - done {
                1 => pass::<STYLE, 1>(dest, srcs.add(done), whole),
                2 => pass::<STYLE, 2>(dest, srcs.add(done), whole),
                3 => pass::<STYLE, 3>(dest, srcs.add(done), whole),
                _ => pass::<STYLE, 4>(dest, srcs.add(done), whole),
            }
            done += 4;
        }
        if STYLE >= AVX {
            vzeroupper();
        }
        if whole < len {
            tail(dest, srcs, count, whole, len);
        }
    }
}

#[inline(never)]
unsafe fn tail(dest: *mut u8, srcs: *const *mut u8, count: usize, start: usize, end: usize) {
    // SAFETY: the contract of `xor_gen`.
    unsafe {
        let dest = std::slice::from_raw_parts_mut(dest.add(start), end - start);
        for src in std::slice::from_raw_parts(srcs, count) {
            let src = std::slice::from_raw_parts(src.add(start), end - start);
            dest.iter_mut().zip(src).for_each(|(to, from)| *to ^= from);
        }
    }
}

/// Whether these buffers are all zero, read four at a time at the machine's full width. On one
/// buffer it is md's scan after a check; on a stripe, the physical limit.
///
/// # Safety
///
/// As for [`xor_gen`], with an AVX style.
#[inline(never)]
pub unsafe fn is_zero<const STYLE: Style>(
    buffers: *const *mut u8,
    count: usize,
    len: usize,
) -> bool {
    #[inline(always)]
    unsafe fn scan<const STYLE: Style, const N: usize>(
        buffers: *const *mut u8,
        len: usize,
    ) -> bool {
        #[repr(align(64))]
        struct Sum([u64; 8]);
        let mut sum = Sum([0; 8]);
        // SAFETY: the contract of `is_zero`, with `len` a positive multiple of 256.
        unsafe {
            let buffers = buffers.cast::<[*mut u8; N]>().read();
            asm!(
                r"
                .irp r, 0, 1, 2, 3; vxorps xmm\r, xmm\r, xmm\r; .endr
                .p2align 5
                2:
                .irp r, 0, 1, 2, 3
                  .irp buffer, {0}, {1}, {2}, {3}
                    .ifc \buffer, {0}; .set .Lleft, {n}; .endif
                    .if .Lleft > 0 && {wide}
                      vporq zmm\r, zmm\r, [\buffer + {i} + \r * 64]
                    .elseif .Lleft > 0
                      vorps ymm\r, ymm\r, [\buffer + {i} + \r * 64]
                      vorps ymm\r, ymm\r, [\buffer + {i} + \r * 64 + 32]
                    .endif
                    .set .Lleft, .Lleft - 1
                  .endr
                .endr
                add {i}, 256
                jnz 2b
                .if {wide}
                  vpternlogq zmm0, zmm1, zmm2, 0xFE; vporq zmm0, zmm0, zmm3; vmovups [{sum}], zmm0
                .else
                  vorps ymm0, ymm0, ymm1; vorps ymm0, ymm0, ymm2; vorps ymm0, ymm0, ymm3; vmovups [{sum}], ymm0
                .endif",
                inout(reg) buffers[0].add(len) => _,
                inout(reg) buffers[1 % N].add(len) => _,
                inout(reg) buffers[2 % N].add(len) => _,
                inout(reg) buffers[3 % N].add(len) => _,
                n = const N,
                wide = const (STYLE == AVX512) as u8,
                sum = in(reg) &raw mut sum,
                i = inout(reg) len.wrapping_neg() => _,
                out("xmm0") _, out("xmm1") _, out("xmm2") _, out("xmm3") _,
                options(nostack),
            );
            vzeroupper();
        }
        sum.0.iter().fold(0, |all, word| all | word) == 0
    }

    let (whole, mut zero) = (len & !255, true);
    // SAFETY: the caller's contract.
    unsafe {
        let mut done = 0;
        while done < count && whole > 0 {
            zero &= match count - done {
                1 => scan::<STYLE, 1>(buffers.add(done), whole),
                2 => scan::<STYLE, 2>(buffers.add(done), whole),
                3 => scan::<STYLE, 3>(buffers.add(done), whole),
                _ => scan::<STYLE, 4>(buffers.add(done), whole),
            };
            done += 4;
        }
        for buffer in std::slice::from_raw_parts(buffers, if whole < len { count } else { 0 }) {
            let tail = std::slice::from_raw_parts(buffer.add(whole), len - whole);
            zero &= tail.iter().fold(0, |all, byte| all | byte) == 0;
        }
    }
    zero
}
