//! x32 code, with its 32-bit pointers, under a guard that does nothing. Few kernels run x32
//! programs, so this one is started as a 64-bit process, and moves its stack below 4 GiB.

#![no_std]
#![no_main]

use core::arch::{asm, global_asm};
use core::pin::Pin;

use raid_xor::*;

const _: () = assert!(size_of::<usize>() == 4);

const STACK_BYTES: usize = 1 << 20;
static mut STACK: [u128; STACK_BYTES / 16] = [0; _];

global_asm!(
    ".globl _start",
    "_start:",
    "lea esp, [{stack} + {bytes}]",
    "call {main}",
    stack = sym STACK,
    bytes = const STACK_BYTES,
    main = sym main,
);

#[derive(Default)]
struct NoGuard;

// SAFETY: it runs only in a Linux process, whose vector state the kernel enables and switches.
unsafe impl FpuGuard for NoGuard {
    fn supports(_: RegisterSet) -> bool {
        true
    }

    unsafe fn begin(self: Pin<&mut Self>, _: RegisterSet) -> bool {
        true
    }

    unsafe fn end(self: Pin<&mut Self>, _: RegisterSet) {}
}

extern "C" fn main() -> ! {
    arch_xor_init::<NoGuard>();
    let right = |template| [1, 63, 520, 4096].into_iter().all(|len| is_right(template, len));
    exit(if right(xor_active()) && xor_templates().all(right) { 0 } else { 1 })
}

fn is_right(template: &XorBlockTemplate, len: usize) -> bool {
    let (mut d0, d1, new, mut parity) = ([0x0F; 4096], [0x55; 4096], [0x33; 4096], [0; 4096]);
    let (d0, d1, new, parity) = (&mut d0[..len], &d1[..len], &new[..len], &mut parity[..len]);
    let all = |buffer: &[u8], value| buffer.iter().all(|&byte| byte == value);

    let mut right = template.xor_parity(parity, &[d0, d1]).is_ok() && all(parity, 0x5A);
    right &= template.xor_update(parity, d0, new).is_ok() && all(parity, 0x66) && all(d0, 0x33);
    right &= template.xor_check(&[d0, d1, parity]).is_ok();
    let offset = len / 2;
    d0[offset] ^= 1;
    right &= template.xor_check(&[d0, d1, parity]) == Err(XorError::ParityMismatch { offset });
    right && template.xor_gen(parity, &[d1]).is_ok() && all(parity, 0x33)
}

fn exit(status: u32) -> ! {
    const EXIT_GROUP: u32 = 231;
    // SAFETY: this system call takes no pointer, and does not return.
    unsafe { asm!("syscall", in("eax") EXIT_GROUP, in("edi") status, options(noreturn)) }
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    exit(2)
}
