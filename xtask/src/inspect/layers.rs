//! Where the library's function pointers can lead.
//!
//! They lead one way only: from a job's caller to a template's entry points, and from those to the
//! passes in its table of loops. So the possible callees of a call through a pointer depend on how
//! far down its chain of calls has already come.
//!
//! The patterns name modules, types and jobs, so that the functions in them can be renamed or split.

pub const XOR_ENTRIES: &str = r"^raid_xor::template::built_in::(fold|update|check)::<.*>$";
const FOLDS: &str = "^raid_xor::template::built_in::fold::<.*>$";
const CHECKS: &str = "^raid_xor::template::built_in::check::<.*>$";
const USER_ENTRIES: &str = r"^raid_xor::template::user_simd::\w+::<.*>$";
const USER_FOLDS: &str = "^raid_xor::template::user_simd::guarded::<.*>$";
pub const RAID6_ENTRIES: &str = "^raid_xor::raid6::template::run::<.*>$";

const PASSES: &str = r"^raid_xor::pass::dispatch::\w+::<.*>$";
const SIMD_PASSES: &str = r"^raid_xor::pass::dispatch::\w+::<raid_xor::arch::.*>$";
const SIMD_SUMS: &str = r"^raid_xor::pass::dispatch::\w+::<raid_xor::arch::.*, \d>$";
const SCALAR_SUMS: &str = r"^raid_xor::pass::dispatch::\w+::<raid_xor::pass::scalar::.*>, \d>$";

/// These jump through a pointer only for a `match`: on a count of inputs, or on a memory ordering.
const WITHOUT_POINTERS: &str =
    r"^raid_xor::pass::dispatch::\w+::<.*>$|^core::sync::atomic::atomic_";

const INIT_CALLBACKS: &str = r"::arch_init(::)?<.*\{closure|::why_unsupported$";
const CALIBRATION_CALLBACKS: &str = r"::calibrate\w*((::)?<.*>)?::\{closure#\d\}($| as )";
const SELF_TESTS: &str = r"::self_test::Bench>::test_\w+$";

/// The self-test hands a closure that calls one loop to the function that opens sections for it.
const LENDS_REGISTERS: &str = r"^raid_xor::template::built_in::lend::<.*>$";
const CALLS_A_BARE_LOOP: &str =
    r"^<+raid_xor::template::bare_loops::BareLoops>::(parity|xors_to_zero|update)::\{closure";

/// The code for long and wide jobs, under a guard.
const SECTIONS: &str = r"^raid_xor::job::run::\w+::<.*Fpu";

const SECTIONS_THAT_SUM: &str = r"^raid_xor::(job::run::\w+::<.*::(Check<\d+>|Fold), .*Fpu>$|template::built_in::check::<.*Fpu>$)";

/// These exist only where there is a guard.
pub const GUARDED: [&str; 2] = [SECTIONS, SECTIONS_THAT_SUM];

pub struct Layer {
    /// The functions that take a chain of calls down to this layer.
    pub starts: &'static [&'static str],
    /// Where a call through a pointer can lead from it.
    pub pointees: &'static [&'static str],
}

/// From the top. A function that starts two layers starts the lower.
pub const LAYERS: &[Layer] = &[
    Layer { starts: &["^bare::lock_free::"], pointees: &[INIT_CALLBACKS] },
    // Calibration times `xor_gen` alone.
    Layer {
        starts: &["^bare::locking::"],
        pointees: &[CALIBRATION_CALLBACKS, FOLDS, USER_ENTRIES],
    },
    Layer {
        starts: &[r"::self_test(::|\w*$)"],
        pointees: &[SELF_TESTS, XOR_ENTRIES, USER_ENTRIES],
    },
    // A job's caller.
    Layer {
        starts: &["^bare::jobs::", INIT_CALLBACKS, CALIBRATION_CALLBACKS, SELF_TESTS],
        pointees: &[XOR_ENTRIES, USER_ENTRIES],
    },
    // One that only folds, and one that only checks.
    Layer {
        starts: &["^bare::jobs::xor_(gen_from|parity_from|rebuild)$"],
        pointees: &[FOLDS, USER_ENTRIES],
    },
    Layer {
        starts: &[
            "^bare::jobs::xor_(check|check_from|raw_check|mismatches)$",
            "XorBlockTemplate>::search$",
        ],
        pointees: &[CHECKS, USER_ENTRIES],
    },
    Layer { starts: &["^bare::jobs::raid6_"], pointees: &[RAID6_ENTRIES] },
    // The jobs of a user's template.
    Layer { starts: &["^<raid_xor::template::user::User>::"], pointees: &[USER_ENTRIES] },
    Layer {
        starts: &["^<raid_xor::template::user::User>::(xor_\\w+|accumulate)$"],
        pointees: &[USER_FOLDS],
    },
    // Those of one in safe Rust, whose own code is not ours to bound.
    Layer { starts: &[r"^raid_xor::template::user::call_\w+$"], pointees: &[] },
    Layer {
        starts: &["^<raid_xor::template::bare_loops::"],
        pointees: &[LENDS_REGISTERS, CALLS_A_BARE_LOOP],
    },
    Layer { starts: &[LENDS_REGISTERS], pointees: &[CALLS_A_BARE_LOOP] },
    Layer { starts: &[XOR_ENTRIES, USER_ENTRIES, CALLS_A_BARE_LOOP], pointees: &[PASSES] },
    Layer { starts: &[SECTIONS], pointees: &[SIMD_PASSES] },
    // Only an update calls the loop for updates.
    Layer { starts: &[SECTIONS_THAT_SUM], pointees: &[SIMD_SUMS] },
    Layer { starts: &["Job>::in_scalar::"], pointees: &[SCALAR_SUMS] },
    Layer { starts: &[WITHOUT_POINTERS, RAID6_ENTRIES], pointees: &[] },
];
