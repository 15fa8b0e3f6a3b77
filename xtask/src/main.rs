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
mod test_log;
mod users;

use std::io::Write;
use std::process::ExitCode;

use clap::Parser;

/// Builds, tests and measures raid-xor.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Command {
    Demo(xtask_demo::Args),
    /// Run the host's lints and tests, and one boot. With --all, run every check below.
    Test(test::Args),
    /// Run rustfmt, clippy, cargo check, rustdoc and actionlint, with warnings denied.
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
    /// Time the jobs beside ISA-L, rusty_erasure and Linux.
    Bench(bench::Args),
    /// Write libraid_xor.a and raid_xor.h, for a C kernel or a user program.
    Staticlib(staticlib::Args),
}

impl Command {
    fn run(self) -> anyhow::Result<()> {
        match self {
            Self::Demo(args) => xtask_demo::run(args),
            Self::QemuTest(args) => qemu_test::run(args),
            Self::Test(args) => test::run(args),
            Self::Lint => lint::run(),
            Self::CrossTest(args) => cross_test::run(args),
            Self::TargetTest => target_test::run(),
            Self::SanitizerTest => sanitizer_test::run(),
            Self::CTest(args) => c_test::run(args),
            Self::LinuxTest(args) => linux_test::run(args),
            Self::PackageTest => package::run(),
            Self::Inspect(args) => inspect::run(args),
            Self::Bench(args) => bench::run(args),
            Self::Staticlib(args) => staticlib::run(args),
        }
    }
}

fn main() -> ExitCode {
    Command::parse().run().and(report::finish()).map_or_else(
        |error| {
            // Unlike `eprintln!`, this does not panic on a closed pipe.
            _ = writeln!(std::io::stderr(), "error: {error:#}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}
