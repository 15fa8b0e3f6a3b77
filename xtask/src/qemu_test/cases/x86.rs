//! A PC whose firmware is the guest, or UEFI.

use crate::arch::{self, Arch};
use crate::qemu_test::case::Case;
use crate::qemu_test::emulator::Emulator;

const ROM: &str = "--oformat=binary -Trom.ld";
const MACHINE: &str =
    "-m 128 -smp 2 -serial chardev:console -device isa-debug-exit,iobase=0xf4 -bios image";

pub const QEMU_64: Case = Case::new(Arch::X86_64, ROM, MACHINE);
pub const QEMU_32: Case = Case::new(Arch::X86, ROM, MACHINE);
pub const BOCHS_64: Case = Case { emulator: Emulator::Bochs, ..QEMU_64 };
pub const BOCHS_32: Case = Case { emulator: Emulator::Bochs, ..QEMU_32 };

const UEFI: Case = Case::new(
    Arch::X86_64,
    "",
    "-m 128 -serial chardev:console -device isa-debug-exit,iobase=0xf4 -bios OVMF.fd -kernel image",
)
.built_for("uefi", arch::UEFI);

const GENERIC: &str = "8regs,8regs_prefetch,32regs,32regs_prefetch";
const MMX: &str = "pII_mmx,p5_mmx";
const SSE: &str = "sse,prefetch64-sse";
const TO_AVX: &str = "sse,prefetch64-sse,avx";
const TO_AVX512: &str = "sse,prefetch64-sse,avx,avx512";
const MMX_TO_SSE: &str = "pII_mmx,p5_mmx,sse,prefetch64-sse";
const MMX_TO_AVX: &str = "pII_mmx,p5_mmx,sse,prefetch64-sse,avx";

pub fn in_64_bit_mode() -> Vec<Case> {
    let with_avx = QEMU_64.on("max", "avx", TO_AVX);
    let with_avx512 = BOCHS_64.on("corei3_cnl", "avx512", TO_AVX512);
    let mut cases = vec![
        with_avx512,
        BOCHS_64.on("corei3_cnl", "avx", TO_AVX).set_up("xcr0-7,off"),
        BOCHS_64.on("corei7_skylake_x", "avx", TO_AVX512).set_up("brief"),
        BOCHS_64.on("tigerlake", "avx", TO_AVX512).set_up("brief"),
        with_avx,
        QEMU_64.on("SandyBridge", "avx", TO_AVX).set_up("cr0-em,cr0-ts"),
        QEMU_64.on("Skylake-Server", "avx", TO_AVX),
        QEMU_64.on("max,xsave=off", SSE, SSE).set_up("brief"),
        QEMU_64.on("max,avx=off", SSE, SSE).set_up("brief"),
        QEMU_64.on("max", SSE, SSE).set_up("xcr0-3,off").saying("XCR0 does not enable it"),
        QEMU_64.on("max", SSE, SSE).set_up("fxsave-guard"),
        QEMU_64.on("Nehalem", SSE, SSE),
        QEMU_64.on("qemu64", SSE, SSE).set_up("brief"),
        QEMU_64
            .on("max", GENERIC, "")
            .set_up("off")
            .saying("CR4.OSFXSR is clear; call KernelFpu::enable_this_cpu"),
        QEMU_64
            .on("max", GENERIC, "")
            .set_up("fxsave,cr0-em,off")
            .saying("CR0.EM is set; call KernelFpu::enable_this_cpu"),
        UEFI.on("max", "avx", TO_AVX),
    ];
    cases.extend([
        // Kernels with no FPU support.
        with_avx.set_up("alone").saying("reaches none, or for all code MMX SSE AVX."),
        with_avx.set_up("cr0-em,alone").saying("reaches none,"),
        with_avx512.set_up("alone").saying("reaches none, or for all code MMX SSE AVX AVX-512."),
        // Kernels that switch some of the registers, at once or lazily.
        QEMU_64.on("max", SSE, SSE).set_up("fxsave,alone").saying("reaches MMX SSE,"),
        QEMU_64.on("max", SSE, SSE).set_up("fxsave,cr0-ts,alone").saying("reaches none,"),
        QEMU_64.on("max", SSE, SSE).set_up("xcr0-3,alone").saying("reaches MMX SSE,"),
        BOCHS_64.on("corei3_cnl", "avx", TO_AVX).set_up("xcr0-7,alone").saying("SSE AVX, or"),
        QEMU_64.on("max", GENERIC, "").set_up("cr0-ts,alone").saying("KernelFpu::enable_for_all"),
    ]);
    cases.extend(with_avx.set_up("stack").on_a_painted_stack());
    cases.extend(with_avx512.set_up("stack,brief").on_a_painted_stack());
    cases
}

pub fn in_32_bit_mode() -> Vec<Case> {
    let with_avx = QEMU_32.on("max", "avx", MMX_TO_AVX);
    let mut cases = vec![
        with_avx,
        BOCHS_32.on("corei3_cnl", "avx", MMX_TO_AVX),
        // Only Bochs raises a pending x87 exception at an MMX instruction, as hardware does.
        BOCHS_32.on("p3_katmai", SSE, MMX_TO_SSE).set_up("fxsave-guard"),
        QEMU_32.on("pentium3", SSE, MMX_TO_SSE),
        QEMU_32.on("pentium", MMX, MMX),
        QEMU_32.on("pentium,mmx=off", GENERIC, ""),
        with_avx.set_up("alone").saying("reaches none, or for all code MMX SSE AVX."),
        // With no SSE to enable, there is no cause to close the x87.
        QEMU_32.on("pentium", MMX, MMX).set_up("alone").saying("reaches MMX,"),
    ];
    cases.extend(with_avx.set_up("stack").on_a_painted_stack());
    cases
}
