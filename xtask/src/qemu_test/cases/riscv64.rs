//! QEMU's RISC-V `virt` machine.

use crate::arch::{self, Arch};
use crate::qemu_test::case::{Case, Guest};

/// In S-mode, under OpenSBI.
pub const VIRT: Case = Case::new(
    Arch::Riscv64,
    "--oformat=binary --defsym=BASE=0x80200000 -Tflat.ld",
    "-machine virt -m 128 -smp 2 -serial chardev:console -kernel image",
);

const IN_M_MODE: Case = Case {
    label: "m-mode",
    guest: Guest {
        features: "machine-mode",
        link: "--oformat=binary --defsym=BASE=0x80000000 -Tflat.ld",
        ..VIRT.guest
    },
    machine: "-machine virt -m 128 -serial chardev:console -bios image",
    ..VIRT
};

// Nothing is forced, and an emulator's vector unit may well lose the calibration.
const SCALAR: &str = "8regs,32regs";
const OR_RVV: &str = "8regs,32regs,rvv";

const VLEN_128: &str = "rv64,v=true,vlen=128,vext_spec=v1.0";
const VLEN_256: &str = "rv64,v=true,vlen=256,vext_spec=v1.0";
const VLEN_1024: &str = "rv64,v=true,vlen=1024,vext_spec=v1.0";

pub fn cases() -> Vec<Case> {
    let with_v = |cpu| VIRT.on(cpu, OR_RVV, "rvv").set_up("has-v");
    // RAID 6 uses more registers than XOR, and at this length the guard has no room for them.
    let longest = with_v(VLEN_1024);
    let with_raid6 = |cpu| with_v(cpu).with_raid6("rvv");
    let mut cases = vec![
        with_raid6(VLEN_128),
        with_raid6(VLEN_256),
        longest.saying("raid6: not using rvv: CPU has V but its vectors are too long"),
        with_raid6(VLEN_128).set_up("has-v,alone").saying("reaches none, or for all code V."),
        VIRT.on(VLEN_128, SCALAR, "").saying("say so with Cpu::assume"),
        VIRT.on("rv64,v=false", SCALAR, ""),
        with_raid6(VLEN_128).built_for("hard-float", arch::RISCV64_HARD_FLOAT),
        IN_M_MODE.on(VLEN_128, OR_RVV, "rvv").with_raid6("rvv").set_up("has-v"),
    ];
    // A second hart would only wait in the firmware.
    let machine = "-machine virt -m 128 -serial chardev:console -kernel image";
    cases.extend(
        Case { machine, ..with_raid6(VLEN_256) }.set_up("has-v,stack").on_a_painted_stack(),
    );
    cases
}
