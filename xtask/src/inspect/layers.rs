//! Where the library's function pointers can lead.
//!
//! They lead one way only: from a job's caller to a template's entry points, and from those to the
//! passes in its table of loops. So the possible callees of a call through a pointer depend on how
//! far down its chain of calls has already come.

pub const ENTRY_POINTS: &str =
    r"^raid_xor::template::built_in::(streamed_fold|fold|update|check)::<.*>$";
const FOLDS: &str = "^raid_xor::template::built_in::fold::<.*>$";
const CHECKS: &str = "^raid_xor::template::built_in::check::<.*>$";
const USER_FOLDS: &str =
    "^raid_xor::template::user_simd::(guarded|without_fallback|first_bad_byte)::<.*>$";
const PASSES: &str = r"^raid_xor::pass::dispatch::(pass|update)::<.*>$|XorLoop>::check_list$";

const SIMD_PASSES: &str = r"^raid_xor::pass::dispatch::(pass|update)::<raid_xor::arch::.*>$|^<raid_xor::arch::.*XorLoop>::check_list$";
const SIMD_SUMS: &str = r"^raid_xor::pass::dispatch::pass::<raid_xor::arch::.*>$|^<raid_xor::arch::.*XorLoop>::check_list$";

const SCALAR_PASSES: &str = r"^raid_xor::pass::dispatch::(pass|update)::<raid_xor::pass::scalar::.*>$|^<raid_xor::pass::scalar::.*XorLoop>::check_list$";

/// These jump through a pointer only for a `match`: on a count of inputs, or on a memory ordering.
const WITHOUT_POINTERS: &str = r"^raid_xor::pass::dispatch::(pass|update)::<.*>$|XorLoop>::check_list$|^core::sync::atomic::atomic_";

const INIT_CALLBACKS: &str = r"::arch_init(::)?<.*\{closure|::why_unsupported$";
const CALIBRATION_CALLBACKS: &str = r"::calibrate\w*((::)?<.*>)?::\{closure";
const SELF_TESTS: &str = r"::self_test::Bench>::test_\w+$";

/// How the patterns start of the layers that exist only where there is a guard.
pub const SECTIONS: &str = "^raid_xor::job::run::run_in_pieces::<";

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
    Layer { starts: &["^bare::locking::"], pointees: &[CALIBRATION_CALLBACKS, FOLDS, USER_FOLDS] },
    Layer { starts: &[r"::self_test(::|\w*$)"], pointees: &[SELF_TESTS, ENTRY_POINTS, USER_FOLDS] },
    // A job's caller.
    Layer {
        starts: &["^bare::jobs::", INIT_CALLBACKS, CALIBRATION_CALLBACKS, SELF_TESTS],
        pointees: &[ENTRY_POINTS, USER_FOLDS],
    },
    // One that only checks.
    Layer {
        starts: &["^bare::jobs::(check|check_from|raw_check|mismatches)$", "::unchecked::search$"],
        pointees: &[CHECKS, USER_FOLDS],
    },
    // The jobs of a user's template.
    Layer { starts: &["^<raid_xor::template::user::User>::"], pointees: &[USER_FOLDS] },
    // Those of one in safe Rust, whose own code is not ours to bound.
    Layer { starts: &[r"^raid_xor::template::user::(call_safe|call_check)$"], pointees: &[] },
    Layer { starts: &[ENTRY_POINTS, USER_FOLDS], pointees: &[PASSES] },
    // Inside a section.
    Layer { starts: &[SECTIONS], pointees: &[SIMD_PASSES] },
    // Inside one that is no update.
    Layer {
        starts: &["^raid_xor::job::run::run_in_pieces::<.*(Fold|Check<.*>)>$"],
        pointees: &[SIMD_SUMS],
    },
    Layer {
        starts: &["^raid_xor::job::.*::(fold|update|check)_in_scalar$"],
        pointees: &[SCALAR_PASSES],
    },
    Layer { starts: &[WITHOUT_POINTERS], pointees: &[] },
];
