//! QEMU's LoongArch `virt` machine.

use crate::arch::{self, Arch};
use crate::qemu_test::case::Case;

/// It loads only ELF files, and some versions insist on 1 GiB.
pub const VIRT: Case = Case::new(
    Arch::Loongarch64,
    "--defsym=BASE=0x200000 -Tflat.ld",
    "-machine virt -m 1G -serial chardev:console -kernel image",
);

// Nothing is forced, and an emulator's vector unit may well lose the calibration.
const SCALAR: &str = "8regs,8regs_prefetch,32regs,32regs_prefetch";
const OR_LSX: &str = "8regs,8regs_prefetch,32regs,32regs_prefetch,lsx";
pub const OR_LASX: &str = "8regs,8regs_prefetch,32regs,32regs_prefetch,lsx,lasx";

pub fn cases() -> Vec<Case> {
    let with_lasx = VIRT.on("la464", OR_LASX, "lsx,lasx");
    let mut cases = vec![
        with_lasx,
        with_lasx.built_for("hard-float", arch::LOONGARCH64_HARD_FLOAT),
        VIRT.on("la464", OR_LSX, "lsx").set_up("lsx-only,off").saying("LASX but EUEN has it off"),
        with_lasx.set_up("alone").saying("reaches none, or for all code LSX LASX."),
        VIRT.on("la464", SCALAR, "").set_up("off").saying("LSX but EUEN has it off"),
        VIRT.on("la464,lasx=off", OR_LSX, "lsx").saying("CPU does not report LASX"),
        VIRT.on("la464,lsx=off", SCALAR, "").saying("CPU does not report LSX"),
    ];
    cases.extend(with_lasx.set_up("stack").on_a_painted_stack());
    cases
}
