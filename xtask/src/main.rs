//! The project's commands: `cargo xtask --help`.

mod arch;
mod bench;
mod boot_package;
mod demo;
mod inspect;
mod linux_test;
mod package;
mod qemu_test;
mod report;
mod setup;
mod staticlib;
mod test;

use std::process::ExitCode;

use clap::Parser;

/// Builds, tests and measures raid-xor.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Command {
    /// Check an array's parity, then rebuild each member from the others.
    Demo(demo::Args),
    /// Run the lints, the host tests, inspect, qemu-test and package-test.
    Test,
    /// Run rustfmt, clippy, cargo check and rustdoc, with warnings denied.
    Lint,
    /// Boot the test kernels under QEMU and Bochs.
    QemuTest(qemu_test::Args),
    /// Check the bare builds' instructions, code size and stack use.
    Inspect,
    /// Build Linux with Rust, and load a module that uses the crate.
    LinuxTest(linux_test::Args),
    /// Package the crate, and use it from new projects, also with Rust 1.85.
    PackageTest,
    /// Time the jobs beside ISA-L and Linux-style loops.
    #[command(disable_help_flag = true)]
    Bench(bench::Args),
    /// Write libraid_xor.a and raid_xor.h, for a C kernel.
    Staticlib(staticlib::Args),
}

fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Demo(args) => demo::run(args),
        Command::QemuTest(args) => qemu_test::run(args),
        Command::Test => test::run(),
        Command::Lint => test::lint(),
        Command::LinuxTest(args) => linux_test::run(args),
        Command::PackageTest => package::run(),
        Command::Inspect => inspect::run(),
        Command::Bench(args) => bench::run(args),
        Command::Staticlib(args) => staticlib::run(args),
    };
    outcome.and(report::finish()).map_or_else(
        |error| {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}
