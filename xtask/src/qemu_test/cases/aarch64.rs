//! QEMU's AArch64 `virt` machine.

use crate::arch::{self, Arch};
use crate::qemu_test::case::Case;

pub const VIRT: Case = Case::new(
    Arch::Aarch64,
    "--oformat=binary --defsym=BASE=0x40080000 -Tflat.ld",
    "-machine virt,gic-version=2 -m 128 -smp 2 -serial chardev:console -kernel image",
);

// Nothing is forced, and an emulator's vector unit may well lose the calibration.
const OR_NEON: &str = "8regs,32regs,neon";
const OR_EOR3: &str = "8regs,32regs,eor3";

pub fn cases() -> Vec<Case> {
    let max = VIRT.on("max", OR_EOR3, "neon,eor3");
    vec![
        max.set_up("sme"),
        Case { cpu: "max,sve-max-vq=4", ..max }.set_up("sve"),
        Case { cpu: "max,sve-max-vq=8", ..max }.set_up("sve"),
        max.set_up("sve,too-long"),
        VIRT.on("cortex-a53", OR_NEON, "neon"),
        max.built_for("big-endian", arch::AARCH64_BE),
    ]
}
