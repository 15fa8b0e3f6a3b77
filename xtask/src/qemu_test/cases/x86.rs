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

const SSSE3: &str = "ssse3";
const TO_AVX2: &str = "ssse3,avx2";
const TO_AVX2_GFNI: &str = "ssse3,avx2,avx2-gfni";
const TO_AVX512_GFNI: &str = "ssse3,avx2,avx2-gfni,avx512-gfni";

pub fn in_64_bit_mode() -> Vec<Case> {
    let with_avx = QEMU_64.on("max", "avx", TO_AVX).with_raid6(TO_AVX2);
    let with_avx512 =
        BOCHS_64.on("sapphire_rapids", "avx512", TO_AVX512).with_raid6(TO_AVX512_GFNI);
    let held_to_avx = BOCHS_64.on("sapphire_rapids", "avx", TO_AVX).with_raid6(TO_AVX2_GFNI);
    let with_sse = |cpu| QEMU_64.on(cpu, SSE, SSE).with_raid6(SSSE3);
    let scalar = QEMU_64.on("max", GENERIC, "");
    let mut cases = vec![
        with_avx512,
        held_to_avx.set_up("xcr0-7,off,brief"),
        BOCHS_64.on("arrow_lake", "avx", TO_AVX).with_raid6(TO_AVX2_GFNI),
        // These two lower their clock for ZMM code, and only the second has GFNI.
        BOCHS_64.on("corei7_skylake_x", "avx", TO_AVX512).with_raid6(TO_AVX2).set_up("brief"),
        (BOCHS_64.on("tigerlake", "avx", TO_AVX512).set_up("brief"))
            .with_raid6("ssse3,avx2,avx512-gfni,avx2-gfni"),
        with_avx,
        QEMU_64.on("SandyBridge", "avx", TO_AVX).with_raid6(SSSE3).set_up("cr0-em,cr0-ts,brief"),
        // XCR0 enables ZMM state, which no instruction here can reach.
        QEMU_64.on("Skylake-Server", "avx", TO_AVX).with_raid6(TO_AVX2),
        with_sse("max,xsave=off").set_up("brief"),
        with_sse("max,avx=off").set_up("brief"),
        with_sse("max").set_up("xcr0-3,off").saying("XCR0 does not enable it; if the kernel"),
        with_sse("max").set_up("fxsave-guard"),
        with_sse("Nehalem"),
        QEMU_64.on("qemu64", SSE, SSE).set_up("brief").saying("CPU does not report SSSE3"),
        scalar.set_up("off").saying("AVX but CR4.OSFXSR is clear; call KernelFpu::enable_this_cpu"),
        scalar.set_up("fxsave,cr0-em,off").saying("CR0.EM is set; call KernelFpu::enable_this_cpu"),
        UEFI.on("max", "avx", TO_AVX).with_raid6(TO_AVX2),
        // Kernels with no FPU support.
        with_avx.set_up("alone").saying("reaches none, or for all code MMX SSE AVX."),
        with_avx.set_up("cr0-em,alone").saying("reaches none,"),
        with_avx512.set_up("alone").saying("reaches none, or for all code MMX SSE AVX AVX-512."),
        // Kernels that switch some of the registers, at once or lazily.
        with_sse("max").set_up("fxsave,alone").saying("reaches MMX SSE,"),
        with_sse("max").set_up("fxsave,cr0-ts,alone").saying("reaches none,"),
        with_sse("max").set_up("xcr0-3,alone").saying("reaches MMX SSE,"),
        held_to_avx.set_up("xcr0-7,alone").saying("reaches MMX SSE AVX,"),
        scalar.set_up("cr0-ts,alone").saying("call KernelFpu::enable_for_all_code"),
    ];
    cases.extend(with_avx.set_up("stack").on_a_painted_stack());
    cases.extend(with_avx512.set_up("stack,brief").on_a_painted_stack());
    cases
}

pub fn in_32_bit_mode() -> Vec<Case> {
    let with_avx = QEMU_32.on("max", "avx", MMX_TO_AVX).with_raid6(TO_AVX2);
    let mut cases = vec![
        with_avx,
        BOCHS_32.on("sapphire_rapids", "avx", MMX_TO_AVX).with_raid6(TO_AVX2_GFNI),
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
