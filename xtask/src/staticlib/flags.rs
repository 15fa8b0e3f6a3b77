//! The flags that make a library fit for the strictest usual kernel, or user program.

use super::platform::Platform;

const EVERY_KERNEL: &[&str] = &[
    // A panic is one trap instruction, which the kernel reports as it does any other.
    "-Zunstable-options",
    "-Cpanic=immediate-abort",
    "-Cforce-frame-pointers=yes",
    // A linker script may have no place for `.eh_frame`.
    "-Cforce-unwind-tables=no",
    "-Cno-redzone=yes",
    // Under IBT a jump table needs `notrack`, which kernels leave disabled.
    "-Cjump-tables=no",
    // Direct calls, even to `memcpy`: a module loader makes no global offset table.
    "-Zplt=yes",
    SEPARATE_STATICS,
];

/// LLVM likes to join statics into one block. `--gc-sections` must then keep all of it, with every
/// template that any part points to.
const SEPARATE_STATICS: &str = "-Cllvm-args=-enable-global-merge=false";

/// Code that finds its data from the program counter links at any address, and into a PIE. Every
/// symbol is local, so it needs no global offset table.
const PC_RELATIVE: &str = "-Crelocation-model=pic";

/// They are no-ops on a 64-bit CPU that does not enforce them.
const LANDING_PADS: &str = "-Zcf-protection=branch";

/// AArch64's landing pads.
const BTI: &str = "-Zbranch-protection=bti";

/// RISC-V's landing pads.
const ZICFILP: &str = "-Ctarget-feature=+experimental-zicfilp";

/// Scalar code must never load a misaligned word: that traps on Loongson's 2K series, and on Arm
/// with the MMU off or alignment checks on. Some targets allow it, and so may a JSON file.
const ALIGNED_ARM: &str = "-Ctarget-feature=+strict-align";
const ALIGNED_LOONGARCH: &str = "-Ctarget-feature=-ual";

/// Each s390x frame points to its caller's. The frame pointer alone does not give that.
const BACK_CHAIN: &str = "-Ctarget-feature=+backchain";

/// rustc passes the features above on, but warns that they are unstable or unknown to it. LLVM
/// still complains of a feature that it does not know either.
const NO_WARNINGS: &str = "-Awarnings";

/// Flags for some values of `target_arch`.
type ByArch = &'static [(&'static str, &'static [&'static str])];

const KERNELS: ByArch = &[
    ("x86_64", &[PC_RELATIVE, "-Ccode-model=small", LANDING_PADS]),
    // 32-bit x86 has no row: absolute addresses reach everywhere, and a Pentium traps on `endbr32`.
    ("aarch64", &[PC_RELATIVE, "-Zfixed-x18", BTI, ALIGNED_ARM, NO_WARNINGS]),
    ("arm", &[ALIGNED_ARM, NO_WARNINGS]),
    ("loongarch64", &[PC_RELATIVE, ALIGNED_LOONGARCH, NO_WARNINGS]),
    ("riscv64", &[PC_RELATIVE, LANDING_PADS, ZICFILP, NO_WARNINGS]),
    ("s390x", &[PC_RELATIVE, BACK_CHAIN, NO_WARNINGS]),
    ("powerpc64", &[PC_RELATIVE]),
];

/// One object without the note for IBT and shadow stacks turns them off for a whole program. BTI is
/// not here: unlike these, it would not apply to the toolchain's `std`, which is already compiled.
const USER_PROGRAMS: ByArch = &[("x86_64", &["-Zcf-protection=full"])];

pub fn for_platform(Platform { arch, is_hosted, is_elf, .. }: &Platform) -> Vec<&'static str> {
    let own = |table: ByArch| table.iter().find(|row| row.0 == arch).map_or(&[][..], |row| row.1);
    match (is_hosted, is_elf) {
        (false, _) => [EVERY_KERNEL, own(KERNELS)].concat(),
        (true, true) => [&[SEPARATE_STATICS], own(USER_PROGRAMS)].concat(),
        (true, false) => Vec::new(),
    }
}
