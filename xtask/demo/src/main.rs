//! What `cargo xtask` starts. It runs the demo itself, and hands every other command to the package
//! `xtask`, so that a new user does not wait for that to build.

use std::env;
use std::io::{self, Write};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result};
use clap::Parser;

fn main() -> ExitCode {
    let outcome = if env::args_os().nth(1).is_some_and(|command| command == "demo") {
        let args = xtask_demo::Args::parse_from(env::args_os().skip(1));
        xtask_demo::run(args).map(|()| ExitCode::SUCCESS)
    } else {
        hand_over().context("cannot run cargo")
    };
    outcome.unwrap_or_else(|error| {
        // Unlike `eprintln!`, this does not panic on a closed pipe.
        _ = writeln!(io::stderr(), "error: {error:#}");
        ExitCode::FAILURE
    })
}

fn hand_over() -> Result<ExitCode, io::Error> {
    let manifest = concat!(env!("CARGO_MANIFEST_DIR"), "/../Cargo.toml");
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["run", "--quiet", "--manifest-path", manifest, "--"]).args(env::args_os().skip(1));
    // Taking this process's place lets signals reach the command.
    #[cfg(unix)]
    return Err(std::os::unix::process::CommandExt::exec(&mut cargo));
    #[cfg(not(unix))]
    Ok(if cargo.status()?.success() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
