//! A small soft-float kernel that uses raid-xor through its public API, and checks what it does.
//!
//! It prints `PASS` or `FAIL` on the serial port, and powers off.

#![no_std]
#![no_main]

#[macro_use]
mod console;

#[cfg_attr(any(target_arch = "x86", target_arch = "x86_64"), path = "x86/mod.rs")]
#[cfg_attr(target_arch = "aarch64", path = "aarch64/mod.rs")]
#[cfg_attr(target_arch = "riscv64", path = "riscv64/mod.rs")]
mod arch;
mod command_line;
mod interrupts;
mod jobs;
#[path = "../../common/oracle.rs"]
mod oracle;
mod second_cpu;
mod spy;
mod state;

use raid_xor::{CALIBRATION_SCRATCH, Cpu, FpuGuard, XorBlockTemplate};

use crate::command_line::words;

// So that Cargo links again when a linker script changes.
const _: [&str; 2] = [include_str!("../rom.ld"), include_str!("../flat.ld")];

/// Sets the machine up as the command line says, and runs [`check_everything`].
extern "C" fn kernel_main() -> ! {
    arch::start();
    println!("PASS");
    arch::power_off()
}

fn check_everything<G: FpuGuard>(cpu: Cpu) {
    let mut scratch = [0; CALIBRATION_SCRATCH];
    jobs::rebuild_md_members(&mut scratch);
    println!("ok: jobs before init");

    println!("{}", raid_xor::arch_xor_init_with::<G>(cpu));
    let chosen = raid_xor::xor_active().name();
    println!("{}", raid_xor::calibrate_xor_blocks(arch::now, &mut scratch).unwrap());
    let fastest = raid_xor::xor_active().name();
    if fastest == chosen {
        println!("chosen: {chosen}");
    } else {
        println!("chosen: {chosen}, then {fastest} by calibration");
    }
    assert!(words("choose").last() == Some(chosen), "init chose wrongly");
    assert!(words("choose").any(|name| name == fastest), "calibration chose no candidate");
    assert!(
        simd_templates().map(XorBlockTemplate::name).eq(words("usable")),
        "wrong templates listed"
    );

    for template in raid_xor::xor_templates() {
        raid_xor::xor_force(raid_xor::xor_find(template.name()).unwrap());
        jobs::compare_with_oracle(raid_xor::xor_active(), jobs::MANY_SHAPES);
        jobs::rebuild_md_members(&mut scratch);
        println!("ok: {}: oracle and md rebuild", template.name());
    }

    for template in simd_templates() {
        raid_xor::xor_force(template);
        let spied = spy::template::<spy::Spy<G>>(cpu, template.name());
        state::check_that_it_survives(spied);
        state::check_that_a_broken_guard_is_caught(spy::template::<spy::Forgetful>(
            cpu,
            template.name(),
        ));
        println!("ok: {}: registers and flags survive; a broken guard is caught", template.name());
        if !spy::must_decline() {
            interrupts::check(spied);
            println!("ok: {}: jobs in interrupts", template.name());
        }
    }

    second_cpu::check();
    println!("ok: second CPU");
}

fn simd_templates() -> impl Iterator<Item = &'static XorBlockTemplate> {
    raid_xor::xor_templates().filter(|template| !template.name().contains("regs"))
}

#[panic_handler]
fn panic(info: &core::panic::PanicInfo<'_>) -> ! {
    println!("FAIL: {info}");
    arch::power_off()
}
