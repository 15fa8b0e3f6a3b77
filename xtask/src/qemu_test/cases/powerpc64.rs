//! QEMU's `pseries` machine, with the guest in place of its firmware.

use crate::arch::{self, Arch};
use crate::qemu_test::case::Case;

pub const LITTLE: Case = Case::new(
    Arch::Powerpc64,
    "--oformat=binary --defsym=BASE=0 -Tflat.ld",
    "-machine pseries -m 256 -serial chardev:console -bios image",
);
const BIG: Case = LITTLE.built_for("big-endian", arch::POWERPC64_BE);

const SCALAR: &str = "8regs,8regs_prefetch,32regs,32regs_prefetch";
pub const OR_ALTIVEC: &str = "8regs,8regs_prefetch,32regs,32regs_prefetch,altivec";

pub fn cases() -> Vec<Case> {
    let with_altivec = |case: Case, cpu| case.on(cpu, OR_ALTIVEC, "altivec");
    let without = |case: Case, cpu, says| case.on(cpu, SCALAR, "").saying(says);
    let mut cases = vec![
        with_altivec(LITTLE, "power8"),
        with_altivec(LITTLE.set_up("brief"), "power10"),
        without(LITTLE.set_up("off"), "power9", "MSR.VEC is clear"),
        with_altivec(LITTLE.set_up("alone"), "power9").saying("none, or for all code AltiVec."),
        with_altivec(BIG.set_up("assume"), "power9"),
        // It has no VSX.
        with_altivec(BIG, "970"),
        // It has no AltiVec, though MSR.VEC can be set.
        without(BIG, "power5+", "CPU does not report AltiVec"),
    ];
    cases.extend(with_altivec(LITTLE, "power9").set_up("stack").on_a_painted_stack());
    cases
}
