//! The project's commands: `cargo xtask --help`.

mod arch;
mod bench;
mod c_test;
mod cross_test;
mod inspect;
mod lint;
mod linux_test;
mod package;
mod qemu_test;
mod report;
mod sanitizer_test;
mod setup;
mod staticlib;
mod target_test;
mod test;
mod users;

use std::io::Write;
use std::process::ExitCode;

use clap::Parser;

/// Builds, tests and measures raid-xor.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Command {
    Demo(xtask_demo::Args),
    /// Run the host tests, and every check below but linux-test.
    Test,
    /// Run rustfmt, clippy, cargo check and rustdoc, with warnings denied.
    Lint,
    /// Run the host tests for other architectures, under qemu-user.
    CrossTest(cross_test::Args),
    /// Try unusual builds: x32, 16 bits, LTO beside a kernel's assembler macros, and Rust 1.85.
    TargetTest,
    /// Run a user's test under Miri and the sanitizers, and the portable logic under Miri.
    SanitizerTest,
    /// Check the C library's archives, and run C and C++ programs on the hosted one.
    CTest(c_test::Args),
    /// Boot the test kernels under QEMU and Bochs.
    QemuTest(qemu_test::Args),
    /// Check the bare builds' instructions, code size and stack use.
    Inspect(inspect::Args),
    /// Build Linux with Rust, and load a module that uses the crate.
    LinuxTest(linux_test::Args),
    /// Package the crate, and use it from new projects, also with Rust 1.85.
    PackageTest,
    /// Time the jobs beside ISA-L and Linux-style loops.
    Bench(bench::Args),
    /// Write libraid_xor.a and raid_xor.h, for a C kernel or a user program.
    Staticlib(staticlib::Args),
}

fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Demo(args) => xtask_demo::run(args),
        Command::QemuTest(args) => qemu_test::run(args),
        Command::Test => test::run(),
        Command::Lint => lint::run(),
        Command::CrossTest(args) => cross_test::run(args),
        Command::TargetTest => target_test::run(),
        Command::SanitizerTest => sanitizer_test::run(),
        Command::CTest(args) => c_test::run(args),
        Command::LinuxTest(args) => linux_test::run(args),
        Command::PackageTest => package::run(),
        Command::Inspect(args) => inspect::run(args),
        Command::Bench(args) => bench::run(args),
        Command::Staticlib(args) => staticlib::run(args),
    };
    outcome.and(report::finish()).map_or_else(
        |error| {
            // Unlike `eprintln!`, this does not panic on a closed pipe.
            _ = writeln!(std::io::stderr(), "error: {error:#}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}
