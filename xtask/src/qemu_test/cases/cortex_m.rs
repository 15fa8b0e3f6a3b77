//! QEMU's micro:bit, with more memory than the real one for the checks' buffers.

use crate::arch::Arch;
use crate::qemu_test::case::Case;

const MICROBIT: Case = Case::new(
    Arch::CortexM,
    "-Tsrc/cortex_m/link.ld",
    "-machine microbit -global nrf51-soc.flash-size=0x100000 -global nrf51-soc.sram-size=0x200000 \
        -serial chardev:console -kernel image",
);

pub fn cases() -> Vec<Case> {
    let m0 = MICROBIT.on("cortex-m0", "8regs,8regs_prefetch,32regs,32regs_prefetch", "");
    [m0].into_iter().chain(m0.set_up("stack").on_a_painted_stack()).collect()
}
