//! The C interface. `raid_xor.h` is generated from this crate, doc comments included.

#![no_std]

mod buffers;
mod guard;
mod jobs;

use core::ffi::{CStr, c_char, c_int};
use core::sync::atomic::AtomicBool;
use core::sync::atomic::Ordering::Relaxed;

pub use guard::*;
pub use jobs::*;
use raid_xor::{Cpu, Features, KernelFpu};

#[cfg(all(feature = "freestanding", any(target_feature = "sse", target_feature = "neon")))]
compile_error!(
    "use a soft-float target: on this one, the compiler would use vector registers outside the guard"
);

/// Success.
pub const RAID_XOR_OK: c_int = 0;
/// The buffers given to raid_xor_check do not XOR to zero.
pub const RAID_XOR_MISMATCH: c_int = 1;
/// A pointer is null.
pub const RAID_XOR_ERR_NULL: c_int = -1;
/// A buffer to be written overlaps another argument.
pub const RAID_XOR_ERR_OVERLAP: c_int = -2;
/// No buffer can be that long: the length or count is probably a negative number.
pub const RAID_XOR_ERR_LENGTH: c_int = -3;
/// No template of that name can run here.
pub const RAID_XOR_ERR_NAME: c_int = -4;

static HAS_RISCV_V: AtomicBool = AtomicBool::new(false);

fn cpu() -> Cpu {
    if cfg!(target_arch = "riscv64") && HAS_RISCV_V.load(Relaxed) {
        // SAFETY: the contract of `raid_xor_assume_riscv_v`.
        unsafe { Cpu::assume(Features::V) }
    } else {
        Cpu::detect()
    }
}

/// Chooses a template for this CPU, under the stock guard, which masks interrupts and saves what
/// the template changes. Call it once at boot, after enabling vector state. Until then, scalar
/// code runs.
#[unsafe(no_mangle)]
pub extern "C" fn raid_xor_init() {
    raid_xor::arch_xor_init_with::<KernelFpu>(cpu());
}

/// Like raid_xor_init, but under the kernel's own guard.
///
/// # Safety
///
/// `guard` must stay valid and unchanged from now on, and keep the promises of its fields.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn raid_xor_init_with_guard(guard: *const Guard) -> c_int {
    // SAFETY: the pointer is null, or stays valid and unchanged for ever.
    if !unsafe { guard.as_ref() }.is_some_and(guard::install) {
        return RAID_XOR_ERR_NULL;
    }
    raid_xor::arch_xor_init_with::<guard::Callbacks>(cpu());
    RAID_XOR_OK
}

/// Says, before init, that the machine has RISC-V's vector extension, which S-mode cannot find
/// out. It does nothing on other architectures.
///
/// # Safety
///
/// Every hart must have version 1.0 of V, and with the stock guard, run in S-mode.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn raid_xor_assume_riscv_v() {
    HAS_RISCV_V.store(true, Relaxed);
}

/// Switches at once to the template of this name, such as "avx". Not for interrupt handlers.
///
/// # Safety
///
/// `name` must be null or a C string.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn raid_xor_force(name: *const c_char) -> c_int {
    if name.is_null() {
        return RAID_XOR_ERR_NULL;
    }
    // SAFETY: `name` is not null, and so is a C string.
    let name = unsafe { CStr::from_ptr(name) }.to_bytes();
    let template = raid_xor::xor_templates().find(|template| template.name().as_bytes() == name);
    template.map(raid_xor::xor_force).map_or(RAID_XOR_ERR_NAME, |()| RAID_XOR_OK)
}

/// The name of the template in use, as a string that lasts for ever.
#[unsafe(no_mangle)]
pub extern "C" fn raid_xor_active_name() -> *const c_char {
    // Rust's names have no terminator.
    const NAMES: &[u8] = b"8regs\x008regs_prefetch\x0032regs\x0032regs_prefetch\0\
        pII_mmx\0p5_mmx\0sse\0prefetch64-sse\0avx\0avx512\0neon\0eor3\0rvv\0";
    let active = raid_xor::xor_active().name().as_bytes();
    let name = NAMES.split(|&byte| byte == 0).find(|&name| name == active);
    name.map_or(c"unnamed".as_ptr(), |name| name.as_ptr().cast())
}

/// Nothing reaches this: the library has no path to a panic.
#[cfg(all(feature = "freestanding", not(panic = "unwind")))]
#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    loop {
        core::hint::spin_loop();
    }
}
