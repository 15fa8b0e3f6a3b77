//! The C kernels of tests/c: their cases, and how they are built.

use anyhow::{Context, Result};
use xshell::cmd;

use super::case::{Case, Guest, Program};
use super::cases::{aarch64, arm, loongarch64, powerpc64, riscv64, s390x, x86};
use crate::arch;
use crate::c_test::manual::example;
use crate::setup::tool::{self, Tool};
use crate::setup::{capture, llvm, root, shell};

/// One build of a C kernel.
#[derive(Clone, Copy)]
struct Kernel {
    /// With `target`, it tells one build from another.
    label: &'static str,
    target: &'static str,
    compiler: Tool,
    flags: &'static str,
    linker: &'static str,
    /// Where it is loaded, as `--defsym=BASE=`, and the linker's other flags.
    link: &'static str,
    /// Its files in tests/c/machines are `MACHINE.c` and `MACHINE_start.S`.
    machine: &'static str,
    /// Whether the emulator loads a flat image, and not ELF.
    is_flat: bool,
    sources: Sources,
}

#[derive(Clone, Copy)]
enum Sources {
    /// tests/c, and the guard in docs/c.md.
    Current,
    /// tests/released.
    Released,
    ReleasedWithHeader,
}

const X86_64: Kernel = Kernel {
    label: "c-kernel",
    target: arch::X86_64,
    compiler: Tool::program("x86_64-linux-gnu-gcc", "gcc"),
    flags: "-mgeneral-regs-only -mno-red-zone",
    linker: "x86_64-linux-gnu-ld",
    link: "--defsym=BASE=0x100000 --entry=real_mode",
    machine: "x86",
    is_flat: true,
    sources: Sources::Current,
};

const X86: Kernel = Kernel {
    label: "c-kernel,regparm",
    target: arch::X86,
    flags: "-m32 -march=pentium -mgeneral-regs-only -mregparm=3 -mpreferred-stack-boundary=2",
    link: "--defsym=BASE=0x100000 --entry=real_mode -melf_i386",
    ..X86_64
};

/// The kernel of the last release's manual, compiled again with today's header.
const X86_64_RELEASED: Kernel =
    Kernel { label: "c-kernel,released", sources: Sources::Released, ..X86_64 };

/// The same with that release's header, whose relays are part of the binary interface.
const X86_RELEASED: Kernel =
    Kernel { label: "c-kernel,released", sources: Sources::ReleasedWithHeader, ..X86 };

const AARCH64: Kernel = Kernel {
    label: "c-kernel,x18,bti",
    target: arch::AARCH64,
    compiler: Tool::program("aarch64-linux-gnu-gcc", "gcc-aarch64-linux-gnu"),
    flags: "-mgeneral-regs-only -mstrict-align -ffixed-x18 -mbranch-protection=bti",
    linker: "aarch64-linux-gnu-ld",
    link: "--defsym=BASE=0x40200000",
    machine: "aarch64",
    is_flat: false,
    sources: Sources::Current,
};

const ARM: Kernel = Kernel {
    label: "c-kernel,thumb",
    target: arch::ARM,
    compiler: Tool::program("arm-linux-gnueabihf-gcc", "gcc-arm-linux-gnueabihf"),
    flags: "-march=armv7-a -mthumb -mfloat-abi=soft -mno-unaligned-access",
    linker: "arm-linux-gnueabihf-ld",
    link: "--defsym=BASE=0",
    machine: "arm",
    is_flat: true,
    sources: Sources::Current,
};

/// Debian 12 has no gcc for it.
const LOONGARCH64: Kernel = Kernel {
    label: "c-kernel,clang",
    target: arch::LOONGARCH64,
    compiler: Tool::probed("clang-19", "clang-19 lld-19", || {
        ["clang-19", "ld.lld-19"].iter().all(|program| which::which(program).is_ok())
    }),
    flags: "--target=loongarch64-unknown-none -mabi=lp64s -mfpu=none",
    linker: "ld.lld-19",
    link: "--defsym=BASE=0x200000",
    machine: "loongarch64",
    is_flat: false,
    sources: Sources::Current,
};

const RISCV64: Kernel = Kernel {
    label: "c-kernel,lp64d",
    target: arch::RISCV64_HARD_FLOAT,
    compiler: Tool::program("riscv64-linux-gnu-gcc", "gcc-riscv64-linux-gnu"),
    flags: "-march=rv64gc -mabi=lp64d -mcmodel=medany -msmall-data-limit=0",
    linker: "riscv64-linux-gnu-ld",
    link: "--defsym=BASE=0x80200000",
    machine: "riscv64",
    is_flat: false,
    sources: Sources::Current,
};

const RISCV64_M_MODE: Kernel = Kernel {
    label: "c-kernel,lp64,m-mode",
    target: arch::RISCV64,
    flags: "-march=rv64imac_zicsr -mabi=lp64 -mcmodel=medany -msmall-data-limit=0 -DMACHINE_MODE",
    link: "--defsym=BASE=0x80000000",
    ..RISCV64
};

const S390X: Kernel = Kernel {
    label: "c-kernel",
    target: arch::S390X,
    compiler: Tool::program("s390x-linux-gnu-gcc", "gcc-s390x-linux-gnu"),
    flags: "-msoft-float",
    linker: "s390x-linux-gnu-ld",
    link: "--defsym=BASE=0x20000",
    machine: "s390x",
    is_flat: false,
    sources: Sources::Current,
};

const POWERPC64: Kernel = Kernel {
    label: "c-kernel",
    target: arch::POWERPC64,
    compiler: Tool::program("powerpc64le-linux-gnu-gcc", "gcc-powerpc64le-linux-gnu"),
    flags: "-msoft-float -mno-altivec -mno-vsx",
    linker: "powerpc64le-linux-gnu-ld",
    link: "--defsym=BASE=0",
    machine: "powerpc64",
    is_flat: true,
    sources: Sources::Current,
};

/// XOR's choice is in each case, and RAID 6's is a line that the kernel must print.
fn boots() -> Vec<(Kernel, Case)> {
    let [int, ssse3, avx2] = ["raid6: using int\n", "raid6: using ssse3\n", "raid6: using avx2\n"];
    let with_v = riscv64::VIRT
        .on("rv64,v=true,vlen=128,vext_spec=v1.0", "8regs,32regs,rvv", "rvv")
        .saying("raid6: using rvv\n");
    let with_sve = aarch64::VIRT.on("max,sve-max-vq=2", "8regs,32regs,eor3", "neon,eor3");
    let (sse, mmx_to_avx) = ("sse,prefetch64-sse", "pII_mmx,p5_mmx,sse,prefetch64-sse,avx");
    let from_reset = "-machine virt -m 128 -serial chardev:console -bios none -kernel image";
    vec![
        (
            X86_64,
            x86::BOCHS_64
                .on("sapphire_rapids", "avx512", "sse,prefetch64-sse,avx,avx512")
                .saying("raid6: using avx512-gfni\n"),
        ),
        (X86_64, x86::QEMU_64.on("max", "avx", "sse,prefetch64-sse,avx").saying(avx2)),
        // Here nothing is forced, so calibration runs.
        (X86_64, x86::QEMU_64.on("Nehalem", sse, sse).saying(ssse3)),
        (X86_64_RELEASED, x86::QEMU_64.on("max", "avx", "")),
        (X86, x86::QEMU_32.on("max", "avx", mmx_to_avx).saying(avx2)),
        // Unlike QEMU, Bochs traps an MMX instruction while an x87 exception is pending.
        (X86, x86::BOCHS_32.on("corei3_cnl", "avx", mmx_to_avx).saying(avx2)),
        (X86_RELEASED, x86::QEMU_32.on("max", "avx", "")),
        (AARCH64, with_sve.saying("raid6: using neon\n")),
        (ARM, arm::VERSATILE.on("cortex-a9", arm::OR_NEON, "neon").saying(int)),
        (LOONGARCH64, loongarch64::VIRT.on("la464", loongarch64::OR_LASX, "lsx,lasx").saying(int)),
        (RISCV64, with_v),
        (RISCV64_M_MODE, Case { machine: from_reset, ..with_v }),
        (S390X, s390x::CCW.on("max", "xc", "").saying(int)),
        (POWERPC64, powerpc64::LITTLE.on("power9", powerpc64::OR_ALTIVEC, "altivec").saying(int)),
    ]
}

impl Kernel {
    fn guest(self) -> Guest {
        Guest { target: self.target, program: Program::C, features: self.label, link: self.link }
    }
}

pub fn cases() -> impl Iterator<Item = Case> {
    let boots = boots().into_iter();
    boots.map(|(kernel, case)| Case { label: kernel.label, guest: kernel.guest(), ..case })
}

const CFLAGS: &str = "-std=c11 -O2 -Wall -Wextra -Werror -ffreestanding -fno-pie \
    -fno-stack-protector -fno-asynchronous-unwind-tables";

/// As a user would: with the Makefile of docs/c.md, and on x86 its guard.
pub fn build(guest: Guest) -> Result<Vec<u8>> {
    let kernel = boots().into_iter().map(|boot| boot.0).find(|kernel| kernel.guest() == guest);
    let Kernel { target, compiler, flags, linker, link, machine, is_flat, sources, .. } =
        kernel.context("no such C kernel")?;
    tool::require(&[compiler, Tool::program("make", "make")])?;

    let sh = shell()?;
    let folder = sh.create_temp_dir()?;
    let folder = folder.path();
    sh.write_file(folder.join("Makefile"), example("## In a kernel")?)?;
    let start = format!("tests/c/machines/{machine}_start.S");
    for file in [&start, "tests/c/kernel.ld", "tests/boot/src/x86/boot.s"] {
        sh.copy_file(file, folder)?;
    }
    let copy = |from: &str, files: &[&str]| {
        files.iter().try_for_each(|file| sh.copy_file(format!("{from}/{file}"), folder))
    };
    match sources {
        Sources::Current => {
            copy("tests/c", &["kernel.h", "painted.h", "kernel.c", "raid6.c"])?;
            copy("tests/c/machines", &[&format!("{machine}.c")])?;
            if machine == "x86" {
                sh.write_file(folder.join("guard.c"), example("## Your own guard")?)?;
            }
        }
        Sources::Released => copy("tests/released", &["kernel.c", "guard.c"])?,
        Sources::ReleasedWithHeader => {
            copy("tests/released", &["kernel.c", "guard.c", "raid_xor.h"])?
        }
    }
    let c_files =
        sh.read_dir(folder)?.into_iter().filter(|it| it.extension() == Some("c".as_ref()));
    let objects = c_files.filter_map(|file| Some(format!(" {}.o", file.file_stem()?.display())));
    let objects: String = objects.collect();
    // Like Linux and xv6, today's kernel has no standard headers.
    let headers = if matches!(sources, Sources::Current) { "-nostdinc" } else { "" };

    sh.change_dir(folder);
    let make = cmd!(sh, "make --silent kernel.elf")
        .env("RAID_XOR", root())
        .env("RAID_XOR_TARGET", target)
        .env("OBJS", format!("{machine}_start.o{objects}"))
        .env("CC", format!("{} {flags}", compiler.name))
        .env("CPPFLAGS", headers)
        .env("CFLAGS", CFLAGS)
        .env("LD", linker)
        .env("LDFLAGS", format!("{link} -Tkernel.ld -z noexecstack"));
    capture(make)?;
    if is_flat {
        let objcopy = llvm::require("llvm-objcopy")?;
        capture(cmd!(sh, "{objcopy} -O binary kernel.elf image"))?;
    }
    Ok(sh.read_binary_file(if is_flat { "image" } else { "kernel.elf" })?)
}
