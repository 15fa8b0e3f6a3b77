//! A kernel's set-up and jobs, with no `std`, for Miri to run as another architecture. Miri stops at
//! any assembly, so the library must reach none there.

#![no_std]
#![no_main]

use raid_xor::*;

/// Whole words, as the loops in assembly need before they start.
#[repr(align(64))]
struct Block([u8; 320]);

#[unsafe(no_mangle)]
fn miri_start(_: isize, _: *const *const u8) -> isize {
    // SAFETY: there is no CPU to set up, and no register to lose.
    unsafe { KernelFpu::enable_this_cpu() };
    arch_xor_init::<KernelFpu>();
    // Calibration is too slow here, and runs nothing but these.
    let all_are_right = xor_templates().all(|template| {
        xor_force(template);
        jobs_are_right() == Ok(true)
    });
    raid6::init::<KernelFpu>(Cpu::detect());
    isize::from(!(all_are_right && raid6_is_right() == Ok(true)))
}

fn jobs_are_right() -> Result<bool, XorError> {
    let [Block(a), Block(b), Block(new), Block(parity)] =
        &mut [1, 2, 4, 0].map(|it| Block([it; 320]));
    xor_parity(parity, &[a, b])?;
    xor_update(parity, a, new)?;
    xor_check(&[a, b, parity])?;
    xor_gen(parity, &[a])?;
    Ok(parity == b)
}

fn raid6_is_right() -> Result<bool, XorError> {
    let mut stripe = [[1; 100], [2; 100], [0; 100], [0; 100]];
    let [a, b, p, q] = &mut stripe;
    raid6::generate(p, q, [&*a, &*b])?;
    (*a, *b) = ([0; 100], [0; 100]);
    raid6::recover(&mut stripe, &[0, 1])?;
    Ok(stripe == [[1; 100], [2; 100], [3; 100], [5; 100]])
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    // SAFETY: only Miri runs this program. It stops here, and prints the calls that led to it.
    unsafe { core::hint::unreachable_unchecked() }
}
