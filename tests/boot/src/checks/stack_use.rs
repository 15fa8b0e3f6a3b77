//! Measures the stack that jobs, set-up and the example take under the stock guard.

use core::fmt::Write;
use core::hint::black_box;

use raid_xor::{CALIBRATION_SCRATCH, Cpu, XorBlockTemplate, raid6, xor_active};

use super::painted_stack::PaintedStack;
use super::ways_in::{MAX_MEMBERS, RAID6_WAYS, Way, XOR_WAYS};
use super::{state, user_templates};
use crate::command_line::{set_up_with, words};
use crate::console::Console;
use crate::machine::StockGuard;
use crate::{Board, Machine, raid};

/// An unoptimised build's figures are reported, but have no bound.
const OPTIMISED: bool = !cfg!(debug_assertions);
/// Each frame has 160 bytes more on s390x, and 32 on PowerPC.
const JOB_BOUND: usize = if cfg!(target_arch = "s390x") { 3072 } else { 2048 };
const SET_UP_BOUND: usize = match () {
    () if cfg!(target_arch = "s390x") => 4608,
    () if cfg!(target_arch = "powerpc64") => 3328,
    () => 3072,
};
const EXAMPLE_BOUND: usize = 4096;

pub fn check(cpu: Cpu) {
    let mut control = PaintedStack::FRESH;
    control.run(|| _ = black_box(&mut [0_u8; JOB_BOUND]));
    assert!(control.depth() > JOB_BOUND, "the paint does not show an overrun");

    let init = measure_init(cpu);
    let mut pool = Pool([0; _]);
    let job = measure_xor_jobs(cpu, &mut pool);
    let raid6_job = measure_raid6_jobs(&mut pool);
    let example = OPTIMISED.then(measure_the_example);
    let set_up =
        (!is_brief()).then(|| init.max(measure_registration(cpu)).max(measure_calibration()));

    let figures = [
        ("stack: job", Some(job), JOB_BOUND),
        (", RAID 6 job", Some(raid6_job), JOB_BOUND),
        (", set-up", set_up, SET_UP_BOUND),
        (", example", example, EXAMPLE_BOUND),
    ];
    let mut within_bounds = true;
    for (label, bytes, bound) in figures {
        let Some(bytes) = bytes else { continue };
        _ = write!(Console, "{label} {bytes}");
        if OPTIMISED {
            _ = write!(Console, " of {bound}");
            within_bounds &= bytes <= bound;
        }
    }
    println!();
    assert!(within_bounds, "that is too much stack");
}

/// Whether to measure only the jobs of init's choice: on a machine that is booted for the sake of that
/// template, and in an unoptimised build, where the rest takes an emulator seconds.
fn is_brief() -> bool {
    set_up_with("brief") || !OPTIMISED
}

/// Prints and returns the stack that `step` takes.
fn measure(name: &str, step: impl FnMut()) -> usize {
    let mut stack = PaintedStack::FRESH;
    stack.run(step);
    println!("{:5} bytes: {name}", stack.depth());
    stack.depth()
}

fn measure_init(cpu: Cpu) -> usize {
    let detecting = measure("init", || _ = black_box(&raid_xor::arch_xor_init::<StockGuard>()));
    let told = measure("init with a Cpu", || {
        _ = black_box(&raid_xor::arch_xor_init_with::<StockGuard>(cpu));
    });
    assert!(is_chosen(xor_active()), "init chose wrongly");
    let raid6 = measure("RAID 6's init", || _ = black_box(&raid6::init::<StockGuard>(cpu)));
    assert!(is_chosen_for_raid6(raid6::active()), "RAID 6's init chose wrongly");
    detecting.max(told).max(raid6)
}

fn measure_registration(cpu: Cpu) -> usize {
    let templates = user_templates::all(cpu).chain(super::simd_templates().last());
    let depths = templates.map(|template| {
        let (registry, mut outcome) = (raid_xor::Registry::new(), Ok(()));
        let depth = measure("registration", || outcome = registry.register(template));
        assert_eq!(outcome, Ok(()));
        depth
    });
    depths.max().unwrap()
}

fn measure_calibration() -> usize {
    raid_xor::xor_unforce();
    let (mut scratch, mut timed) = ([0; CALIBRATION_SCRATCH], false);
    let mut clock = || {
        timed = true;
        Board::now()
    };
    let depth = measure("calibration", || {
        assert!(black_box(&raid_xor::calibrate_xor_blocks(&mut clock, &mut scratch)).is_ok());
    });
    assert!(timed, "calibration was skipped");
    depth
}

/// The example runs on init's choice, and must open sections there.
fn measure_the_example() -> usize {
    let template = words("choose").last().and_then(raid_xor::xor_find).unwrap();
    raid_xor::xor_force(template);
    raid6::force(raid6::templates().find(|it| is_chosen_for_raid6(it)).unwrap());
    let (mut memory, mut stack) = (raid::Memory::BLANK, PaintedStack::FRESH);
    on_stack_with_sections(&mut stack, opens_sections(template), || {
        assert!(raid::tour(&mut memory, |_| {}).is_ok());
    });
    stack.depth()
}

fn is_chosen(template: &XorBlockTemplate) -> bool {
    words("choose").last() == Some(template.name())
}

fn is_chosen_for_raid6(template: &raid6::Template) -> bool {
    words("raid6").last().unwrap_or("int") == template.name()
}

fn is_measured(template: &&XorBlockTemplate) -> bool {
    is_chosen(template) || !is_brief()
}

fn opens_sections(template: &XorBlockTemplate) -> bool {
    Board::HAS_SECTIONS && words("usable").any(|name| name == template.name())
}

fn on_stack_with_sections(stack: &mut PaintedStack, expected: bool, work: impl FnMut()) {
    if expected {
        assert!(state::registers_survive(0, || stack.run(work)), "registers were damaged");
    } else {
        stack.run(work);
    }
    assert_eq!(
        stack.saw_a_section(),
        expected,
        "sections under {:?} and {:?}",
        xor_active(),
        raid6::active()
    );
}

/// Each count that has a loop of its own, those round a batch of an iterator's, and many.
const COUNTS: [usize; 20] =
    [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 17, 18, 21, 22, 40, MAX_MEMBERS];

/// Members and length: jobs too short for any vector loop.
const SHORT: [(usize, usize); 3] = [(3, 7), (14, 63), (20, 7)];

/// A streaming copy, and jobs of two sections in one pass and in several.
const LONG: [(usize, usize); 3] = [(2, 66_000), (5, 56_001), (15, 18_688)];

#[repr(align(64))]
struct Pool([u8; 281_000]);

fn measure_xor_jobs(cpu: Cpu, pool: &mut Pool) -> usize {
    let mut stacks = [PaintedStack::FRESH; XOR_WAYS.len()];
    let mut run = |shapes: &[_]| run_each_way(&XOR_WAYS, &mut stacks, pool, shapes);
    let touching = |bytes: usize| COUNTS.map(|count| (count, 65 + bytes / count));

    for template in raid_xor::xor_templates().filter(is_measured) {
        raid_xor::xor_force(template);
        let simd = opens_sections(template);
        let (mut dest, mut probe) = ([0; 4096], PaintedStack::FRESH);
        on_stack_with_sections(&mut probe, simd, || {
            _ = raid_xor::xor_gen(&mut dest, &[&[1; 4096]])
        });
        run(&SHORT);
        run(&touching(if simd { 4096 } else { 0 }));
        if is_chosen(template) {
            run(if simd || OPTIMISED { &LONG } else { &LONG[..1] });
            when_the_guard_declines(|| run(&touching(4096)));
        } else if simd {
            when_the_guard_declines(|| run(&[(3, 2048), (15, 512), (20, 512)]));
        }
    }
    for template in user_templates::all(cpu).filter(is_measured) {
        raid_xor::xor_force(template);
        run(&[(3, 7), (3, 1101), (7, 521), (20, 129)]);
    }

    deepest(&XOR_WAYS, &stacks)
}

/// Too short for a section; ragged at both ends; the most members; and two sections.
const RAID6_SHAPES: [(usize, usize); 4] =
    [(3, 7), (5, 2201), (raid6::MAX_MEMBERS, 65), (6, 44_001)];

fn measure_raid6_jobs(pool: &mut Pool) -> usize {
    let mut stacks = [PaintedStack::FRESH; RAID6_WAYS.len()];
    let mut run = |shapes: &[_]| run_each_way(&RAID6_WAYS, &mut stacks, pool, shapes);
    for template in raid6::templates().filter(|it| is_chosen_for_raid6(it) || !is_brief()) {
        raid6::force(template);
        let simd = template.name() != "int";
        let ([mut p, mut q], mut probe) = ([[0; 4096]; 2], PaintedStack::FRESH);
        on_stack_with_sections(&mut probe, simd, || {
            _ = raid6::generate(&mut p, &mut q, [&[1; 4096]])
        });
        let (short, long) = RAID6_SHAPES.split_at(3);
        run(short);
        if simd {
            run(long);
            when_the_guard_declines(|| run(short));
        }
    }
    deepest(&RAID6_WAYS, &stacks)
}

/// Prints the stack that each way took, and returns the most.
fn deepest(ways: &[(&str, Way)], stacks: &[PaintedStack]) -> usize {
    // The frames that switch stacks and call a way are this kernel's, and not the job's.
    let mut no_job = PaintedStack::FRESH;
    _ = black_box(Way::Checks(|_| Ok(()))).run(&mut no_job, &mut [0], 1);
    println!("{:5} bytes: calling a way, which is not counted", no_job.depth());
    let depths = stacks.iter().map(|stack| stack.depth() - no_job.depth()).zip(ways);
    let depths = depths.inspect(|(depth, (name, _))| println!("{depth:5} bytes: {name}"));
    depths.map(|(depth, _)| depth).max().unwrap()
}

/// Runs `work` once, if this machine has a state in which the guard declines.
fn when_the_guard_declines(work: impl FnOnce()) {
    let mut work = Some(work);
    Board::in_each_lazy_state(|opens| work.take_if(|_| !opens).map_or((), |work| work()));
}

/// For each count and length: a stripe of zeros, and then one whose first member has a bad last byte,
/// through every way in.
fn run_each_way(
    ways: &[(&str, Way)],
    stacks: &mut [PaintedStack],
    pool: &mut Pool,
    shapes: &[(usize, usize)],
) {
    for &(count, len) in shapes {
        let bytes = &mut pool.0[..count * len];
        for bad in [false, true] {
            bytes[len - 1] = bad.into();
            for (stack, (name, way)) in stacks.iter_mut().zip(ways) {
                let checks = matches!(way, Way::Checks(_) | Way::ChecksRaw(_));
                if checks || !bad {
                    let outcome = way.run(stack, bytes, len);
                    assert_eq!(outcome.is_err(), bad, "{name}, {count} members of {len} bytes");
                }
            }
        }
        bytes[len - 1] = 0;
    }
}
