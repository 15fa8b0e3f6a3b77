//! QEMU's RISC-V `virt` machine.

use crate::arch::Arch;
use crate::qemu_test::case::Case;

/// In S-mode, under OpenSBI.
pub const VIRT: Case = Case::new(
    Arch::Riscv64,
    "--oformat=binary --defsym=BASE=0x80200000 -Tflat.ld",
    "-machine virt -m 128 -smp 2 -serial chardev:console -kernel image",
);

// Nothing is forced, and an emulator's vector unit may well lose the calibration.
const SCALAR: &str = "8regs,32regs";
const OR_RVV: &str = "8regs,32regs,rvv";

const VLEN_128: &str = "rv64,v=true,vlen=128,vext_spec=v1.0";
const VLEN_1024: &str = "rv64,v=true,vlen=1024,vext_spec=v1.0";

pub fn cases() -> Vec<Case> {
    let with_v = |cpu| VIRT.on(cpu, OR_RVV, "rvv").set_up("has-v");
    vec![
        with_v(VLEN_128),
        with_v(VLEN_1024),
        VIRT.on(VLEN_128, SCALAR, ""),
        VIRT.on("rv64,v=false", SCALAR, ""),
    ]
}
