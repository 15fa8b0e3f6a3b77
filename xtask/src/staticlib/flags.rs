//! The flags that make a bare library safe in the strictest usual kernel.

const EVERY_ARCH: &[&str] = &[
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
];

/// Code that finds its data from the program counter links at any address, and into a PIE. Every
/// symbol is local, so it needs no global offset table.
const PC_RELATIVE: &str = "-Crelocation-model=pic";

/// They are no-ops on a 64-bit CPU that does not enforce them.
const LANDING_PADS: &str = "-Zcf-protection=branch";

/// RISC-V's landing pads. rustc passes the feature on, but warns that it does not know it. LLVM
/// still complains of a feature that it does not know either.
const ZICFILP: &str = "-Ctarget-feature=+experimental-zicfilp";
const NO_WARNINGS: &str = "-Awarnings";

/// More flags for some values of `target_arch`.
const BY_ARCH: &[(&str, &[&str])] = &[
    ("x86_64", &[PC_RELATIVE, "-Ccode-model=small", LANDING_PADS]),
    // 32-bit x86 has no row: absolute addresses reach everywhere, and a Pentium traps on `endbr32`.
    ("aarch64", &[PC_RELATIVE, "-Zfixed-x18", "-Zbranch-protection=bti"]),
    ("loongarch64", &[PC_RELATIVE]),
    ("riscv64", &[PC_RELATIVE, LANDING_PADS, ZICFILP, NO_WARNINGS]),
    ("s390x", &[PC_RELATIVE]),
    ("powerpc64", &[PC_RELATIVE]),
];

pub fn for_kernel(arch: &str) -> Vec<&'static str> {
    let own = BY_ARCH.iter().find(|row| row.0 == arch).map_or(&[][..], |row| row.1);
    [EVERY_ARCH, own].concat()
}
