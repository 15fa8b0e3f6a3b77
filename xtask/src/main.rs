//! The project's commands: `cargo xtask --help`.

mod demo;

use std::path::Path;
use std::process::ExitCode;

use clap::Parser;

/// Builds, tests and measures raid-xor.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Command {
    /// Check an array's parity, then rebuild each member from the others.
    Demo(demo::Args),
}

fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Demo(args) => demo::run(args),
    };
    outcome.map_or_else(
        |error| {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

/// The checkout.
fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is a folder of the checkout")
}
