//! QEMU's AArch64 `virt` machine.

use crate::arch::{self, Arch};
use crate::qemu_test::case::Case;

/// The loader enters the guest at the highest level that the machine has, where `-kernel` would
/// leave EL3 first. The device tree takes the first MiB of RAM.
pub const VIRT: Case = Case::new(
    Arch::Aarch64,
    "--oformat=binary --defsym=BASE=0x40200000 -Tflat.ld",
    "-machine virt,gic-version=2 -m 128 -smp 2 -serial chardev:console \
        -device loader,file=image,addr=0x40200000,cpu-num=0",
);

const WITH_EL2: Case = Case {
    machine: "-machine virt,gic-version=2,virtualization=on -m 128 -smp 2 -serial chardev:console \
        -device loader,file=image,addr=0x40200000,cpu-num=0",
    ..VIRT
};

const WITH_EL3: Case = Case {
    machine: "-machine virt,gic-version=2,secure=on -m 128 -serial chardev:console \
        -device loader,file=image,addr=0x40200000,cpu-num=0",
    ..VIRT
};

// Nothing is forced, and an emulator's vector unit may well lose the calibration.
const SCALAR: &str = "8regs,32regs";
const OR_NEON: &str = "8regs,32regs,neon";
const OR_EOR3: &str = "8regs,32regs,eor3";
const BOTH: &str = "neon,eor3";

pub fn cases() -> Vec<Case> {
    let with_neon = |case: Case| case.on("cortex-a53", OR_NEON, "neon").with_raid6("neon");
    let with_eor3 = |case: Case, cpu| case.on(cpu, OR_EOR3, BOTH).with_raid6("neon");
    let max = with_eor3(VIRT, "max");
    // With SVE on, `max` has vectors of 2048 bits: too long to save all that `eor3` and RAID 6 use.
    let longest_vectors = VIRT.on("max", OR_NEON, "neon").set_up("sve");
    let hard_float = max.built_for("hard-float", arch::AARCH64_HARD_FLOAT);
    let mut cases = vec![
        max.set_up("sme"),
        with_eor3(VIRT, "max,sve-max-vq=3").set_up("sve"),
        VIRT.on("max,sve-max-vq=4", OR_NEON, "neon").set_up("sve"),
        longest_vectors.saying("SVE's vectors are too long"),
        VIRT.on("max", SCALAR, "").set_up("el1-only,off").saying("SVE or SME may hide state"),
        with_neon(VIRT),
        VIRT.on("cortex-a53,neon=off,vfp=off", SCALAR, "").saying("CPU does not report NEON"),
        with_neon(VIRT).set_up("el0"),
        max.built_for("big-endian", arch::AARCH64_BE),
        hard_float,
        (WITH_EL2.on("cortex-a53", SCALAR, "").set_up("under-el2,off"))
            .saying("has it off; call KernelFpu::enable_this_cpu"),
        with_neon(WITH_EL2).set_up("el2"),
        with_eor3(WITH_EL2, "max").set_up("el2,sme"),
        with_eor3(WITH_EL2, "max,sve-max-vq=2").set_up("el2,sve"),
        with_eor3(WITH_EL2, "max,sve-max-vq=2").set_up("el2,e2h,sve,sme"),
        WITH_EL3
            .on("cortex-a53", SCALAR, "")
            .set_up("el3")
            .saying("not run at EL3; supply a guard"),
    ];
    let alone = [
        max.set_up("sme,alone"),
        max.set_up("el1-only,alone"),
        longest_vectors.set_up("sve,alone"),
        with_eor3(WITH_EL2, "max").set_up("el2,alone"),
        with_eor3(WITH_EL2, "max").set_up("el2,e2h,sme,alone"),
    ];
    cases.extend(alone.map(|case| case.saying("reaches none, or for all code NEON.")));
    cases.push(hard_float.set_up("alone").saying("reaches NEON,"));
    cases.extend(max.set_up("stack").on_a_painted_stack());
    cases.extend(longest_vectors.set_up("sve,stack,brief").on_a_painted_stack());
    cases
}
