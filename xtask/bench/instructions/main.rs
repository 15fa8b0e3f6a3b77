//! Counts the instructions of scalar jobs on riscv64, where the compiler must assume that a
//! misaligned access traps. It runs in M-mode on QEMU's `virt` machine, and prints a table.

#![no_main]
#![no_std]

use core::arch::{asm, global_asm};
use core::fmt::{self, Write};
use core::hint::black_box;

use raid_xor::XorBlockTemplate;
use raid_xor::templates::{XOR_BLOCK_8REGS, XOR_BLOCK_32REGS};

const LEN: usize = 512;
const WORD: usize = size_of::<usize>();
const MAX_SOURCES: usize = 11;

const UART: *mut u8 = 0x1000_0000 as _;
const FINISHER: *mut u32 = 0x10_0000 as _;

// The stack is 8 MiB into memory, well above this program.
global_asm!(".globl _start", "_start:", "li sp, 0x80800000", "j {}", sym start);

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Buffer([u8; LEN + WORD]);

/// Takes the destination, a second buffer that may be written, and the sources.
type Job = fn(&XorBlockTemplate, &mut [u8], &mut [u8], &[&[u8]]) -> Result<(), raid_xor::XorError>;

/// Each job, and the numbers of sources that it is counted with.
const JOBS: [(&str, Job, &[usize]); 4] = [
    ("xor_gen", |template, dest, _, srcs| template.xor_gen(dest, srcs), &[1, 2, 4, 7, 11]),
    ("xor_parity", |template, dest, _, srcs| template.xor_parity(dest, srcs), &[2, 4, 7, 11]),
    ("xor_update", |template, dest, data, new| template.xor_update(dest, data, new[0]), &[1]),
    ("xor_check", |template, _, _, bufs| template.xor_check(bufs), &[2, 3, 5, 8, 11]),
];

extern "C" fn start() -> ! {
    print_table().expect("the UART cannot fail");
    power_off(0x5555)
}

fn print_table() -> fmt::Result {
    writeln!(Uart, "Instructions on riscv64, with all buffers 1 to 7 bytes off a word.\n")?;
    writeln!(Uart, "| {:27} | aligned | worst misaligned | ratio |", "cell")?;
    writeln!(Uart, "|{:-<29}|---------|------------------|-------|", "")?;
    let mut worst_ratio = 0.0;
    for template in [&XOR_BLOCK_8REGS, &XOR_BLOCK_32REGS] {
        for (name, job, counts) in JOBS {
            for &count in counts {
                let at = |offset| instructions(template, job, count, offset);
                let (aligned, worst) = (at(0), (1..WORD).map(at).fold(0, u64::max));
                let ratio = worst as f64 / aligned as f64;
                worst_ratio = ratio.max(worst_ratio);
                write!(Uart, "| {name:10} {LEN}B x{count:<2} {:7} ", template.name())?;
                writeln!(Uart, "| {aligned:7} | {worst:16} | {ratio:5.2} |")?;
            }
        }
    }
    writeln!(Uart, "\nThe worst ratio is {worst_ratio:.2}x.")
}

/// What one job takes, when every buffer starts `offset` bytes past an aligned address.
fn instructions(template: &XorBlockTemplate, job: Job, count: usize, offset: usize) -> u64 {
    let mut buffers = [Buffer([0; LEN + WORD]); MAX_SOURCES + 2];
    let [dest, data, srcs @ ..] = buffers.each_mut().map(|buffer| &mut buffer.0[offset..][..LEN]);
    let srcs = srcs.map(|src| &*src);
    let (job, template, srcs) = black_box((job, template, &srcs[..count]));

    let before = instructions_retired();
    let result = job(template, dest, data, srcs);
    let after = instructions_retired();
    result.expect("zeros are a consistent stripe");
    after - before
}

/// Exact under QEMU's `-icount shift=0`.
fn instructions_retired() -> u64 {
    let count;
    // SAFETY: M-mode may read this counter.
    unsafe { asm!("csrr {}, minstret", out(reg) count) };
    count
}

struct Uart;

impl Write for Uart {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        // SAFETY: this is the UART's data register.
        text.bytes().for_each(|byte| unsafe { UART.write_volatile(byte) });
        Ok(())
    }
}

fn power_off(command: u32) -> ! {
    loop {
        // SAFETY: this is the register that ends the emulator.
        unsafe { FINISHER.write_volatile(command) };
    }
}

#[panic_handler]
fn panic(info: &core::panic::PanicInfo<'_>) -> ! {
    _ = writeln!(Uart, "{info}");
    // QEMU exits with status 1.
    power_off(0x1_3333)
}
