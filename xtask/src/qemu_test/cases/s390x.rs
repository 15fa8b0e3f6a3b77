//! QEMU's `s390-ccw-virtio` machine.

use crate::arch::Arch;
use crate::qemu_test::case::Case;

const CCW: Case = Case::new(
    Arch::S390x,
    "--defsym=BASE=0x20000 -Tflat.ld",
    "-machine s390-ccw-virtio -m 128 -device sclpconsole,chardev=console -kernel image",
);

pub fn cases() -> Vec<Case> {
    ["max", "qemu,vx=off,vxeh=off"].map(|cpu| CCW.on(cpu, "xc", "xc")).to_vec()
}
