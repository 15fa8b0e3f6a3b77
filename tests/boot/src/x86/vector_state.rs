//! The control registers, for the states between reset and `KernelFpu::enable_for_all_code`.

use core::arch::asm;
#[cfg(target_arch = "x86")]
use core::arch::x86::{__cpuid, __cpuid_count};
#[cfg(target_arch = "x86_64")]
use core::arch::x86_64::{__cpuid, __cpuid_count};

use raid_xor::{Cpu, Features};

pub const CR0_EM: usize = 1 << 2;
pub const CR0_TS: usize = 1 << 3;
pub const CR4_OSFXSR: usize = 1 << 9;
const CR4_OSXMMEXCPT: usize = 1 << 10;
const CR4_OSXSAVE: usize = 1 << 18;

const LEAF1_EDX_SSE: u32 = 1 << 25;
const LEAF1_ECX_XSAVE: u32 = 1 << 26;

/// Turns on x87, MMX and SSE, as far as the CPU has them.
pub fn enable_sse() {
    write_cr0(read_cr0() & !(CR0_EM | CR0_TS));
    if __cpuid(1).edx & LEAF1_EDX_SSE != 0 {
        write_cr4(read_cr4() | CR4_OSFXSR | CR4_OSXMMEXCPT);
    }
}

/// Turns on as much of `wanted` as the CPU offers: 0x03 is SSE, and 0x07 AVX too.
pub fn enable_xsave(wanted: u32) {
    if __cpuid(1).ecx & LEAF1_ECX_XSAVE != 0 {
        write_cr4(read_cr4() | CR4_OSXSAVE);
        let offered = __cpuid_count(0xD, 0).eax;
        // SAFETY: this is ring 0 with OSXSAVE set, and the CPU offers these bits.
        unsafe { asm!("xsetbv", in("ecx") 0, in("eax") wanted & offered, in("edx") 0) };
    }
}

/// The units that the control registers leave open to any code.
pub fn open_units() -> Features {
    let mut open = Cpu::detect().features() & (Features::MMX | Features::SSE | Features::AVX);
    if read_cr4() & CR4_OSFXSR == 0 {
        open -= Features::SSE;
    }
    if read_cr0() & (CR0_EM | CR0_TS) == 0 { open } else { Features::empty() }
}

/// XCR0, or zero if there is none yet.
pub fn read_xcr0() -> u32 {
    let mut xcr0 = 0;
    if read_cr4() & CR4_OSXSAVE != 0 {
        // SAFETY: OSXSAVE is set.
        unsafe { asm!("xgetbv", in("ecx") 0, out("eax") xcr0, out("edx") _) };
    }
    xcr0
}

pub fn read_cr0() -> usize {
    let value;
    // SAFETY: this is ring 0.
    unsafe { asm!("mov {}, cr0", out(reg) value) };
    value
}

pub fn read_cr4() -> usize {
    let value;
    // SAFETY: this is ring 0.
    unsafe { asm!("mov {}, cr4", out(reg) value) };
    value
}

pub fn write_cr0(value: usize) {
    // SAFETY: callers change only the FPU's bits, and no compiled code here uses the FPU.
    unsafe { asm!("mov cr0, {}", in(reg) value) };
}

fn write_cr4(value: usize) {
    // SAFETY: callers set only vector bits that CPUID has shown to exist.
    unsafe { asm!("mov cr4, {}", in(reg) value) };
}
