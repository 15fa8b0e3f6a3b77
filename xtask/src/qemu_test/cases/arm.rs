//! QEMU's Versatile board, with 32-bit Arm CPUs of each kind.

use crate::arch::{self, Arch};
use crate::qemu_test::case::Case;

pub const VERSATILE: Case = Case::new(
    Arch::Arm,
    "--oformat=binary --defsym=BASE=0 -Tflat.ld",
    "-machine versatilepb -m 128 -serial chardev:console -device loader,file=image,force-raw=on \
     -audiodev none,id=silence -global pl041.audiodev=silence",
);

// Nothing is forced, and an emulator's vector unit may well lose the calibration.
const SCALAR: &str = "arm4regs,8regs,32regs";
pub const OR_NEON: &str = "arm4regs,8regs,32regs,neon";

pub fn cases() -> Vec<Case> {
    let with_neon = |cpu| VERSATILE.on(cpu, OR_NEON, "neon");
    let without = |cpu| VERSATILE.on(cpu, SCALAR, "").saying("CPU does not report NEON");
    let mut cases = vec![
        with_neon("cortex-a9"),
        with_neon("cortex-a15").set_up("hyp"),
        with_neon("cortex-a8").built_for("thumb,hard-float", arch::THUMB_HARD_FLOAT),
        with_neon("cortex-a8").built_for("armv6", arch::ARMV6),
        with_neon("cortex-a9").set_up("alone").saying("reaches none, or for all code NEON."),
        with_neon("cortex-a15").set_up("hyp,alone").saying("reaches none, or for all code NEON."),
        without("cortex-a9,neon=off").set_up("alone"),
        without("cortex-a9").set_up("off").saying("call KernelFpu::enable_this_cpu first"),
        without("cortex-a9,neon=off"),
        without("cortex-a9,neon=off,vfp=off").set_up("off"),
        without("cortex-r5"),
        without("cortex-r5f"),
        without("arm1136").built_for("armv6", arch::ARMV6),
        without("arm1176").built_for("armv6", arch::ARMV6),
    ];
    cases.extend(with_neon("cortex-a9").set_up("stack").on_a_painted_stack());
    cases
}
