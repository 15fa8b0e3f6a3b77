//! A small kernel that uses raid-xor through its public API, and checks what it does.
//!
//! It prints `PASS` or `FAIL` on the serial port, and powers off. To add an architecture, implement
//! [`Machine`] in a folder of its own, and list its cases in xtask/src/qemu_test/cases.

#![no_std]
#![no_main]

#[macro_use]
mod console;

#[cfg_attr(any(target_arch = "x86", target_arch = "x86_64"), path = "x86/mod.rs")]
#[cfg_attr(target_arch = "aarch64", path = "aarch64/mod.rs")]
#[cfg_attr(all(target_arch = "arm", target_has_atomic = "64"), path = "arm/mod.rs")]
#[cfg_attr(target_arch = "loongarch64", path = "loongarch64/mod.rs")]
#[cfg_attr(target_arch = "riscv64", path = "riscv64/mod.rs")]
#[cfg_attr(all(target_arch = "arm", not(target_has_atomic = "8")), path = "cortex_m/mod.rs")]
#[cfg_attr(target_arch = "s390x", path = "s390x/mod.rs")]
#[cfg_attr(target_arch = "powerpc64", path = "powerpc64/mod.rs")]
mod arch;
mod checks;
mod command_line;
mod machine;
#[path = "../../common/oracle.rs"]
mod oracle;
#[expect(unused_attributes, reason = "`no_std` applies only where the example is the crate")]
#[clippy::msrv = "1.85"]
#[path = "../../../examples/raid.rs"]
mod raid;
#[path = "../../common/raid6_oracle.rs"]
mod raid6_oracle;

use crate::arch::Board;
use crate::command_line::set_up_with;
use crate::machine::Machine;

// So that Cargo links again when a linker script changes.
const _: [&str; 2] = [include_str!("../rom.ld"), include_str!("../flat.ld")];

extern "C" fn kernel_main() -> ! {
    let cpu = Board::set_up();
    if cfg!(feature = "stack-only") || set_up_with("stack") {
        checks::stack_use::check(cpu)
    } else if set_up_with("alone") {
        checks::alone::check(cpu)
    } else {
        Board::check(cpu)
    }
    println!("PASS");
    Board::power_off()
}

#[panic_handler]
fn panic(info: &core::panic::PanicInfo<'_>) -> ! {
    println!("FAIL: {info}");
    Board::power_off()
}
