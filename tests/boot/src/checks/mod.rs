//! The checks that every machine shares.

pub mod alone;
pub mod interrupts;
mod jobs;
mod painted_stack;
mod raid6_jobs;
pub mod second_cpu;
mod spy;
pub mod stack_use;
pub mod state;
pub mod subject;
mod user_templates;
mod ways_in;

use raid_xor::{CALIBRATION_SCRATCH, Cpu, FpuGuard, KernelFpu, XorBlockTemplate, raid6};

use self::spy::Spy;
use self::subject::{Shapes, Subject};
use crate::command_line::{set_up_with, words};
use crate::{Board, Machine, raid};

/// Runs every check under the guard `G`.
pub fn everything<G: FpuGuard>(cpu: Cpu) {
    choice_and_results::<G>(cpu);
    if set_up_with("brief") {
        return;
    }
    if Board::HAS_SECTIONS {
        Subject::all_simd().for_each(|subject| check_sections::<G>(cpu, subject));
    } else {
        for last in Subject::active() {
            state::check_that_it_survives(last);
            interrupts::check(last, last);
            println!("ok: {last}: registers and flags survive; jobs in interrupts");
        }
    }
    Board::check_own_states();
    second_cpu::check();

    if let Some(best) = simd_templates().last().filter(|_| Board::HAS_SECTIONS) {
        let best = [Subject::Xor(best), Subject::Raid6(raid6::templates().last().unwrap())];
        let spied = best.map(|subject| subject.under::<Spy<G>>(cpu));
        check_the_example(spied);
        // SAFETY: this CPU is set up for every listed template, and the other has stopped.
        unsafe { KernelFpu::assume_all_cpus_enabled() };
        spied.into_iter().filter(|it| it.is_simd()).for_each(state::check_each_pattern);
        println!("ok: registers and flags survive when all CPUs are assumed enabled");
        unguarded_init(cpu);
    }
}

/// The checks that need no privilege: init, calibration, and the bytes that each template gives.
pub fn choice_and_results<G: FpuGuard>(cpu: Cpu) {
    let mut scratch = [0; CALIBRATION_SCRATCH];
    Subject::active().into_iter().for_each(|subject| _ = subject.run_every_job());
    println!("ok: jobs before init");

    init::<G>(cpu);
    calibrate(&mut scratch);

    // Where there are SIMD templates, the time is better spent on every shape under a spy.
    let shapes = if simd_templates().next().is_some() { Shapes::One } else { Shapes::Many };
    for subject in Subject::all() {
        subject.compare_with_oracle(shapes);
        match subject {
            Subject::Xor(_) => jobs::rebuild_md_members(&mut scratch),
            Subject::Raid6(_) => raid6_jobs::recover_md_members(|| {}),
        }
        println!("ok: {subject}: oracle, and md's members");
    }
}

/// Compares what both inits choose and list with the command line.
fn init<G: FpuGuard>(cpu: Cpu) {
    println!("{}\n{}", raid_xor::arch_xor_init_with::<G>(cpu), raid6::init::<G>(cpu));
    let (xor, raid6) = (raid_xor::xor_active().name(), raid6::active().name());
    println!("chosen: {xor}, raid6 {raid6}");
    assert!(words("choose").last() == Some(xor), "init chose wrongly");
    assert!(
        simd_templates().map(XorBlockTemplate::name).eq(words("usable")),
        "wrong templates listed"
    );

    let expected = || core::iter::once("int").chain(words("raid6"));
    assert!(expected().last() == Some(raid6), "RAID 6's init chose wrongly");
    assert!(
        raid6::templates().count() == expected().count()
            && raid6::templates().all(|it| expected().any(|name| name == it.name())),
        "wrong RAID 6 templates listed"
    );
}

fn calibrate(scratch: &mut [u8]) {
    println!("{}", raid_xor::calibrate_xor_blocks(Board::now, scratch).unwrap());
    let fastest = raid_xor::xor_active().name();
    assert!(words("choose").any(|name| name == fastest), "calibration chose no candidate");
}

fn check_sections<G: FpuGuard>(cpu: Cpu, subject: Subject) {
    let spied = subject.under::<Spy<G>>(cpu);
    state::check_that_it_survives(spied);
    state::check_lazy_switching(spied);
    if let Subject::Raid6(_) = spied {
        spy::SECTIONS.reset();
        raid6_jobs::recover_md_members(|| require_a_section("mended md's stripe"));
        println!("ok: {subject}: recovered two of md's members in SIMD, and named a spoiled one");
    }
    interrupts::check(spied, subject);

    // SAFETY: the unit is on and interrupts are off. All that a job destroys is a test pattern.
    state::check_that_damage_is_caught(unsafe { subject.unguarded(cpu) });
    subject.under::<G>(cpu).force();
    println!("ok: {subject}: registers and flags survive, but not unguarded; jobs in interrupts");
}

/// Fails unless a spy has opened a section since the last call.
fn require_a_section(step: &str) {
    assert!(spy::SECTIONS.get() > 0, "no section opened: {step}");
    spy::SECTIONS.reset();
}

/// Each step of the example must open a section, if its template is SIMD.
fn check_the_example(spied: [Subject; 2]) {
    spied.into_iter().for_each(Subject::force);
    let mut memory = raid::Memory::BLANK;
    spy::SECTIONS.reset();
    let outcome = raid::tour(&mut memory, |step| {
        if spied[1].is_simd() || !step.starts_with("RAID 6") {
            require_a_section(step);
        }
    });
    assert_eq!(outcome, Ok(()));
    println!("ok: the example");
}

/// The unit must be on, and interrupts off.
pub fn unguarded_init(cpu: Cpu) {
    // SAFETY: nothing can interrupt a job, and all that one destroys is a test pattern.
    let chosen = unsafe { raid_xor::arch_xor_init_unguarded(cpu) }.chosen();
    assert!(core::ptr::eq(chosen, raid_xor::xor_active()), "the report names another template");
    Subject::Xor(chosen).compare_with_oracle(Shapes::Many);
    state::check_that_damage_is_caught(Subject::Xor(chosen));
    println!("ok: {}: unguarded", chosen.name());
}

/// XOR's usable templates that are not plain integer code.
fn simd_templates() -> impl Iterator<Item = &'static XorBlockTemplate> {
    raid_xor::xor_templates().filter(|&template| Subject::Xor(template).is_simd())
}
