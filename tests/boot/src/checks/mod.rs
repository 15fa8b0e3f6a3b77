//! The checks that every machine shares.

pub mod interrupts;
pub mod jobs;
pub mod second_cpu;
mod spy;
mod state;

use raid_xor::{CALIBRATION_SCRATCH, Cpu, FpuGuard, XorBlockTemplate};

use self::spy::Spy;
use crate::command_line::words;
use crate::{Board, Machine};

/// Runs every check under the guard `G`.
pub fn everything<G: FpuGuard>(cpu: Cpu) {
    let mut scratch = [0; CALIBRATION_SCRATCH];
    jobs::rebuild_md_members(&mut scratch);
    println!("ok: jobs before init");

    println!("{}", raid_xor::arch_xor_init_with::<G>(cpu));
    check_the_choice(&mut scratch);

    for template in raid_xor::xor_templates() {
        raid_xor::xor_force(raid_xor::xor_find(template.name()).unwrap());
        jobs::compare_with_oracle(raid_xor::xor_active(), jobs::MANY_SHAPES);
        jobs::rebuild_md_members(&mut scratch);
        println!("ok: {}: oracle and md rebuild", template.name());
    }

    if Board::HAS_SECTIONS {
        simd_templates().for_each(|template| check_sections::<G>(cpu, template));
    } else {
        let last = raid_xor::xor_active();
        state::check_that_it_survives(last);
        interrupts::check(last);
        println!("ok: {}: registers and flags survive; jobs in interrupts", last.name());
    }
    second_cpu::check();
}

/// Compares what init chose and listed, and what calibration then chooses, with the command line.
fn check_the_choice(scratch: &mut [u8]) {
    let chosen = raid_xor::xor_active().name();
    println!("{}", raid_xor::calibrate_xor_blocks(Board::now, scratch).unwrap());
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
}

fn check_sections<G: FpuGuard>(cpu: Cpu, template: &'static XorBlockTemplate) {
    let name = template.name();
    raid_xor::xor_force(template);
    let spied = spy::template::<Spy<G>>(cpu, name);
    state::check_that_it_survives(spied);
    state::check_that_a_broken_guard_is_caught(spy::template::<spy::Forgetful>(cpu, name));
    println!("ok: {name}: registers and flags survive; a broken guard is caught");
    if spy::sections_open() {
        interrupts::check(spied);
        println!("ok: {name}: jobs in interrupts");
    }
}

/// Every usable template that is not plain integer code.
pub fn simd_templates() -> impl Iterator<Item = &'static XorBlockTemplate> {
    raid_xor::xor_templates().filter(|template| !template.name().contains("regs"))
}
