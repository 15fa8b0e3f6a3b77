//! QEMU's `s390-ccw-virtio` machine.

use crate::arch::Arch;
use crate::qemu_test::case::Case;

pub const CCW: Case = Case::new(
    Arch::S390x,
    "--defsym=BASE=0x20000 -Tflat.ld",
    "-machine s390-ccw-virtio -m 128 -device sclpconsole,chardev=console -kernel image",
);

pub fn cases() -> Vec<Case> {
    let [with_vectors, without] =
        ["max", "qemu,vx=off,vxeh=off"].map(|cpu| CCW.on(cpu, "xc", "xc"));
    [&[with_vectors, without][..], &with_vectors.set_up("stack").on_a_painted_stack()].concat()
}
