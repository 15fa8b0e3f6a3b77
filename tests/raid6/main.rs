//! Every RAID 6 job of every template, between guard pages. A template that this host cannot run is
//! reported as ignored.

mod arguments;
mod choice;
#[path = "../common/mod.rs"]
mod common;
mod guard;
mod known;
mod shapes;

use libtest_mimic::{Arguments, Trial};
use raid_xor::shim::{HostFpu, SavingFpu};
use raid_xor::{Cpu, FpuGuard, raid6};

const SIMD: &[&str] = match std::env::consts::ARCH.as_bytes() {
    b"x86_64" | b"aarch64" if cfg!(target_pointer_width = "32") => &[],
    b"x86_64" => &["ssse3", "avx2", "avx2-gfni", "avx512-gfni"],
    b"x86" => &["ssse3", "avx2", "avx2-gfni"],
    b"aarch64" => &["neon"],
    b"riscv64" => &["rvv"],
    _ => &[],
};

type Test = (&'static str, fn());

macro_rules! tests {
    ($($module:ident::$test:ident),+ $(,)?) => { &[$((stringify!($test), $module::$test)),+] };
}

/// These run on each template, with no guard in the way.
const LOOPS: &[Test] = tests![
    shapes::every_short_length,
    shapes::every_count,
    shapes::every_pair_of_lost_members,
    shapes::every_factor,
    shapes::check_finds_every_byte,
    shapes::long_stripes,
    known::known_answers,
    known::the_array_that_md_wrote,
    known::one_data_block_is_its_own_parity,
    known::a_second_bad_member_clears_the_suspect,
    known::each_sector_has_a_suspect_of_its_own,
    known::one_lost_parity_leaves_the_other_alone,
    known::equal_errors_do_not_cancel,
    known::blocks_may_share_a_buffer,
    known::neither_parity_is_derived_from_the_other,
    known::a_changing_block_is_read_once,
    known::q_is_not_read_for_one_lost_block,
];

/// These run on each template under the stock guard's save code too.
const UNDER_A_GUARD: &[Test] = tests![shapes::random_shapes];

const ONCE: &[Test] = tests![
    arguments::bad_lengths_are_named_and_change_nothing,
    arguments::bad_counts_change_nothing,
    arguments::bad_indices_change_nothing,
    arguments::an_iterator_is_walked_once,
    arguments::errors_read_as_sentences,
    choice::init_lists_every_template_and_chooses_the_best,
    guard::xors_choice_is_untouched,
];

/// These need a SIMD template.
const WITH_SIMD: &[Test] = tests![
    guard::a_job_goes_on_from_where_the_guard_declined,
    guard::sections_are_bounded_and_small_jobs_open_none,
    guard::a_mismatch_that_heals_is_still_reported,
    guard::a_short_last_section_does_not_stream_to_a_misaligned_p,
    guard::a_refusing_guard_means_int_and_a_reason,
];

/// Makes the template of this name active under `G`, if this CPU can run it.
fn choose<G: FpuGuard>(name: &str) -> bool {
    raid6::init::<G>(Cpu::detect());
    raid6::templates().find(|template| template.name() == name).map(raid6::force).is_some()
}

fn main() {
    // This one cannot wait its turn.
    assert_eq!((raid6::active().name(), raid6::templates().count()), ("int", 1), "before init");

    let mut trials = Vec::new();
    let mut add =
        |prefix: String, tests: &'static [Test], name: &'static str, choose: fn(&str) -> bool| {
            trials.extend(tests.iter().map(|&(title, test)| {
                let run = move || {
                    assert!(choose(name), "this CPU cannot run it");
                    test();
                    Ok(())
                };
                Trial::test(format!("{prefix}::{title}"), run).with_ignored_flag(!choose(name))
            }));
        };
    add("interface".into(), ONCE, "int", choose::<HostFpu>);
    for &name in ["int"].iter().chain(SIMD) {
        add(format!("{name}::raid6"), LOOPS, name, choose::<HostFpu>);
        add(format!("{name}::raid6"), UNDER_A_GUARD, name, choose::<HostFpu>);
    }
    for &name in SIMD {
        add(format!("{name}::raid6::saving_fpu"), UNDER_A_GUARD, name, choose::<SavingFpu>);
        add(format!("{name}::raid6::watched"), WITH_SIMD, name, choose::<guard::Watching>);
    }
    raid6::init::<HostFpu>(Cpu::detect());
    assert!(
        raid6::templates().skip(1).all(|it| SIMD.contains(&it.name())),
        "a template is left out"
    );

    // There is only one active template, so the tests take turns.
    let arguments = Arguments { test_threads: Some(1), ..Arguments::from_args() };
    libtest_mimic::run(&arguments, trials).exit();
}
