//! The machines that the Rust guest boots on, and what it must choose on each.

pub mod aarch64;
pub mod arm;
mod cortex_m;
pub mod loongarch64;
pub mod powerpc64;
pub mod riscv64;
pub mod s390x;
pub mod x86;

use super::case::Case;

pub fn all() -> Vec<Case> {
    [
        x86::in_64_bit_mode(),
        x86::in_32_bit_mode(),
        aarch64::cases(),
        arm::cases(),
        loongarch64::cases(),
        riscv64::cases(),
        cortex_m::cases(),
        s390x::cases(),
        powerpc64::cases(),
    ]
    .concat()
}
