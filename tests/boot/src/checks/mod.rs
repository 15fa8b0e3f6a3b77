//! The checks that every machine shares.

pub mod alone;
pub mod interrupts;
pub mod jobs;
mod painted_stack;
pub mod second_cpu;
mod spy;
pub mod stack_use;
pub mod state;
mod user_templates;
mod ways_in;

use raid_xor::{CALIBRATION_SCRATCH, Cpu, FpuGuard, KernelFpu, Registry, XorBlockTemplate};

use self::spy::Spy;
use crate::command_line::{set_up_with, words};
use crate::{Board, Machine, raid5};

/// Runs every check under the guard `G`.
pub fn everything<G: FpuGuard>(cpu: Cpu) {
    choice_and_results::<G>(cpu);
    if set_up_with("brief") {
        return;
    }
    if Board::HAS_SECTIONS {
        simd_templates().for_each(|template| check_sections::<G>(cpu, template));
    } else {
        let last = raid_xor::xor_active();
        state::check_that_it_survives(last);
        interrupts::check(last);
        println!("ok: {}: registers and flags survive; jobs in interrupts", last.name());
    }
    Board::check_own_states();
    second_cpu::check();

    if let Some(best) = simd_templates().last().filter(|_| Board::HAS_SECTIONS) {
        let spied = spy::template::<Spy<G>>(cpu, best.name());
        check_the_example(spied);
        // SAFETY: this CPU is set up for every listed template, and the other has stopped.
        unsafe { KernelFpu::assume_all_cpus_enabled() };
        state::check_each_pattern(spied);
        println!("ok: registers and flags survive when all CPUs are assumed enabled");
        unguarded_init(cpu);
    }
}

/// The checks that need no privilege: init, calibration, and the bytes that each template gives.
pub fn choice_and_results<G: FpuGuard>(cpu: Cpu) {
    let mut scratch = [0; CALIBRATION_SCRATCH];
    jobs::rebuild_md_members(&mut scratch);
    println!("ok: jobs before init");

    init::<G>(cpu);
    calibrate(&mut scratch);

    // Where there are SIMD templates, the time is better spent on every shape under a spy.
    let shapes =
        if simd_templates().next().is_some() { jobs::ONE_SHAPE } else { jobs::MANY_SHAPES };
    for template in raid_xor::xor_templates() {
        raid_xor::xor_force(raid_xor::xor_find(template.name()).unwrap());
        jobs::compare_with_oracle(raid_xor::xor_active(), shapes);
        jobs::rebuild_md_members(&mut scratch);
        println!("ok: {}: oracle and md rebuild", template.name());
    }
}

/// Compares what init chooses and lists with the command line.
fn init<G: FpuGuard>(cpu: Cpu) {
    println!("{}", raid_xor::arch_xor_init_with::<G>(cpu));
    let chosen = raid_xor::xor_active().name();
    println!("chosen: {chosen}");
    assert!(words("choose").last() == Some(chosen), "init chose wrongly");
    assert!(
        simd_templates().map(XorBlockTemplate::name).eq(words("usable")),
        "wrong templates listed"
    );
}

fn calibrate(scratch: &mut [u8]) {
    println!("{}", raid_xor::calibrate_xor_blocks(Board::now, scratch).unwrap());
    let fastest = raid_xor::xor_active().name();
    assert!(words("choose").any(|name| name == fastest), "calibration chose no candidate");
}

fn check_sections<G: FpuGuard>(cpu: Cpu, template: &'static XorBlockTemplate) {
    let name = template.name();
    let spied = spy::template::<Spy<G>>(cpu, name);
    // The raw jobs reach only the active template.
    raid_xor::xor_force(spied);
    state::check_that_it_survives(spied);
    state::check_lazy_switching(spied);
    raid_xor::xor_force(template);
    interrupts::check(spied);

    let unguarded = Registry::new();
    // SAFETY: the unit is on and interrupts are off. All that a job destroys is a test pattern.
    unsafe { unguarded.arch_init_unguarded(cpu) };
    state::check_that_damage_is_caught(unguarded.find(name).unwrap());
    println!("ok: {name}: registers and flags survive, but not unguarded; jobs in interrupts");
}

/// Each step of the RAID 5 example must open a section.
fn check_the_example(spied: &'static XorBlockTemplate) {
    raid_xor::xor_force(spied);
    let mut memory = raid5::Memory::BLANK;
    spy::SECTIONS.reset();
    let outcome = raid5::tour(&mut memory, |step| {
        assert!(spy::SECTIONS.get() > 0, "no section opened when it {step}");
        spy::SECTIONS.reset();
    });
    assert_eq!(outcome, Ok(()));
    println!("ok: the RAID 5 example");
}

/// The unit must be on, and interrupts off.
pub fn unguarded_init(cpu: Cpu) {
    // SAFETY: nothing can interrupt a job, and all that one destroys is a test pattern.
    let chosen = unsafe { raid_xor::arch_xor_init_unguarded(cpu) }.chosen();
    assert!(core::ptr::eq(chosen, raid_xor::xor_active()), "the report names another template");
    jobs::compare_with_oracle(chosen, jobs::MANY_SHAPES);
    state::check_that_damage_is_caught(chosen);
    println!("ok: {}: unguarded", chosen.name());
}

/// Every usable template that is not plain integer code.
pub fn simd_templates() -> impl Iterator<Item = &'static XorBlockTemplate> {
    raid_xor::xor_templates().filter(|template| !template.name().contains("regs"))
}
