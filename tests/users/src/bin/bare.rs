//! A `no_std` user with no code of its own, so that all of its disassembly is the library's.

#![no_std]
#![no_main]

use core::hint::black_box;

use raid_xor::{CALIBRATION_SCRATCH, Cpu, KernelFpu};
use raid_xor_users::NoGuard;

// With LTO, these share one assembler with the library's blocks.
#[cfg(feature = "assembler-names")]
core::arch::global_asm!(include_str!("../assembler_names.s"), options(raw));

#[cfg_attr(target_os = "uefi", unsafe(export_name = "efi_main"))]
#[cfg_attr(not(target_os = "uefi"), unsafe(export_name = "_start"))]
extern "C" fn start(scratch: &mut [u8; CALIBRATION_SCRATCH], clock: extern "C" fn() -> u64) {
    // `black_box` keeps the compiler from dropping a template or a result.
    black_box(raid_xor::arch_xor_init_with::<KernelFpu>(black_box(Cpu::detect())));
    black_box(raid_xor::arch_xor_init_with::<NoGuard>(black_box(Cpu::detect())));
    _ = black_box(raid_xor::calibrate_xor_blocks(|| clock(), scratch));
    _ = black_box(raid_xor::xor_register(black_box(raid_xor::xor_active())));
    black_box(raid_xor::xor_find(black_box("")));
    _ = black_box(raid_xor::xor_gen(black_box(&mut []), black_box(&[])));
    _ = black_box(raid_xor::xor_parity(black_box(&mut []), black_box(&[])));
    _ = black_box(raid_xor::xor_update(black_box(&mut []), black_box(&mut []), black_box(&[])));
    _ = black_box(raid_xor::xor_check(black_box(&[])));
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    loop {
        core::hint::spin_loop();
    }
}
