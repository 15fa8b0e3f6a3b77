//! A `no_std` user that calls the whole interface and has next to no code of its own, so that its
//! disassembly is the library's. It is never run. `inspect` finds these modules by their names.

#![no_std]
#![no_main]

use core::hint::black_box;

// With LTO, these share one assembler with the library's blocks.
#[cfg(feature = "assembler-names")]
core::arch::global_asm!(include_str!("../assembler_names.s"), options(raw));

/// Defines functions, and `keep`, which stops the linker from dropping them.
macro_rules! kept {
    ($(fn $name:ident($($argument:ident: $type:ty),*) $body:block)*) => {
        $(fn $name($($argument: $type),*) {
            // SAFETY: this program is never run.
            #[allow(unused_unsafe)]
            let _ = core::hint::black_box(&unsafe { $body });
        })*

        pub fn keep() {
            $(core::hint::black_box($name as *const ());)*
        }
    };
}

mod jobs {
    use raid_xor::{self as xor, raid6, raw};

    kept! {
        fn xor_gen(dest: &mut [u8], srcs: &[&[u8]]) { xor::xor_gen(dest, srcs) }
        fn xor_parity(dest: &mut [u8], srcs: &[&[u8]]) { xor::xor_parity(dest, srcs) }
        fn xor_update(parity: &mut [u8], data: &mut [u8], new: &[u8]) { xor::xor_update(parity, data, new) }
        fn xor_check(bufs: &[&[u8]]) { xor::xor_check(bufs) }

        fn xor_gen_from(dest: &mut [u8], srcs: &[[u8; 512]]) { xor::xor_gen_from(dest, srcs) }
        fn xor_parity_from(dest: &mut [u8], data: &[u8]) { xor::xor_parity_from(dest, data.chunks(4096)) }
        fn xor_check_from(bufs: &[&mut [u8]]) { xor::xor_check_from(bufs) }
        fn xor_rebuild(members: &mut [&mut [u8]], lost: usize) { xor::xor_rebuild(members, lost) }
        fn xor_mismatches(bufs: &[[u8; 4096]], sector: usize) {
            xor::xor_mismatches(bufs, sector).map(|mut sectors| sectors.next())
        }

        fn xor_raw_gen(dest: *mut u8, srcs: &[*const u8], len: usize) { raw::xor_gen(dest, srcs, len) }
        fn xor_raw_parity(dest: *mut u8, srcs: &[*const u8], len: usize) {
            raw::xor_parity(dest, srcs, len)
        }
        fn xor_raw_update(parity: *mut u8, data: *mut u8, new: *const u8, len: usize) {
            raw::xor_update(parity, data, new, len)
        }
        fn xor_raw_check(bufs: &[*const u8], len: usize) { raw::xor_check(bufs, len) }

        fn raid6_generate(p: &mut [u8], q: &mut [u8], data: &[u8]) { raid6::generate(p, q, data.chunks(4096)) }
        fn raid6_update(p: &mut [u8], q: &mut [u8], index: usize, old: &[u8], new: &[u8]) {
            raid6::update(p, q, index, old, new)
        }
        fn raid6_recover(members: &mut [&mut [u8]], lost: &[usize]) { raid6::recover(members, lost) }
        fn raid6_check(members: &[&[u8]]) { raid6::check(members) }
        fn raid6_mismatches(members: &[[u8; 4096]], sector: usize) {
            if let Ok(sectors) = &mut raid6::mismatches(members, sector) { sectors.next() } else { None }
        }
        fn raid6_accumulate(p: *mut u8, q: *mut u8, first: usize, data: &[*const u8], len: usize) {
            raid6::raw::accumulate(p, q, first, data, len)
        }
    }
}

/// What works before an MMU is on, beside the jobs.
mod lock_free {
    use raid_xor::*;

    #[cfg(not(target_arch = "riscv64"))]
    use raid_xor::KernelFpu as OtherFpu;
    #[cfg(target_arch = "riscv64")]
    use raid_xor::MachineFpu as OtherFpu;

    kept! {
        fn enable() { KernelFpu::enable_this_cpu() }
        fn enable_all() { KernelFpu::enable_for_all_code() }
        fn init() { arch_xor_init::<KernelFpu>() }
        fn init_with(cpu: Cpu) { arch_xor_init_with::<OtherFpu>(cpu) }
        fn init_unguarded(cpu: Cpu) { arch_xor_init_unguarded(cpu) }
        fn force(template: &'static XorBlockTemplate) { xor_force(template) }
        fn raid6_init(cpu: Cpu) { raid6::init::<KernelFpu>(cpu) }
        fn raid6_force(index: usize) { raid6::templates().nth(index).map(raid6::force) }
    }
}

mod locking {
    use raid_xor::*;

    /// A user's loop that takes no stack, so that the library's part can be measured.
    struct Empty;

    // SAFETY: it uses no register.
    unsafe impl SimdXor for Empty {
        const NAME: &'static str = "empty";
        const REGISTERS: RegisterSet = if cfg!(any(target_arch = "aarch64", target_arch = "arm")) {
            RegisterSet::Neon
        } else if cfg!(target_arch = "loongarch64") {
            RegisterSet::Lsx
        } else if cfg!(target_arch = "riscv64") {
            RegisterSet::Rvv
        } else if cfg!(target_arch = "powerpc64") {
            RegisterSet::Altivec
        } else {
            RegisterSet::Ymm
        };

        unsafe fn accumulate(dest: &mut [u8], srcs: &[&[u8]]) {
            core::hint::black_box((dest, srcs));
        }
    }

    kept! {
        fn register(cpu: Cpu) { XorBlockTemplate::simd::<Empty, KernelFpu>(cpu).map(xor_register) }
        fn calibrate(scratch: &mut [u8]) {
            calibrate_xor_blocks(|| core::hint::black_box(0), scratch)
        }
        fn find(name: &str) { xor_find(name) }
        fn unforce() { xor_unforce() }
    }
}

/// Faults that `inspect` must see, to show that it is not blind.
mod controls {
    kept! {
        fn panics(bytes: &[u8]) { bytes[7] }
        fn spills() {
            #[cfg(all(target_arch = "aarch64", target_feature = "neon"))]
            core::arch::asm!("", out("d8") _);
            #[cfg(all(target_arch = "arm", target_abi = "eabihf"))]
            core::arch::asm!("", out("s16") _);
            #[cfg(target_arch = "loongarch64")]
            core::arch::asm!("", out("$fs0") _);
            #[cfg(target_arch = "riscv64")]
            core::arch::asm!("", out("fs0") _);
        }
    }
}

#[cfg_attr(target_os = "uefi", unsafe(export_name = "efi_main"))]
#[cfg_attr(not(target_os = "uefi"), unsafe(export_name = "_start"))]
extern "C" fn start() {
    black_box([jobs::keep, lock_free::keep, locking::keep, controls::keep]);
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    loop {
        core::hint::spin_loop();
    }
}
