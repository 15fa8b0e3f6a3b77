//! `cargo xtask qemu-test`: boots the guests on every kind of machine.

pub mod cases;
pub mod emulator;
mod guest;

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, ensure};
use rayon::prelude::*;

use self::cases::{Arch, Case};
use crate::setup::apt;

#[derive(clap::Args, Default)]
pub struct Args {
    /// Boot only this architecture.
    #[arg(long)]
    arch: Option<Arch>,
    /// Print the serial log of boots that pass, too.
    #[arg(long, short)]
    verbose: bool,
    /// Boot only cases whose emulator, CPU and set-up contain this, such as "bochs tigerlake".
    filter: Option<String>,
}

pub fn run(args: Args) -> Result<()> {
    let mut cases = cases::all();
    cases.retain(|case| args.arch.is_none_or(|arch| arch == case.arch));
    cases.retain(|case| case.columns().join(" ").contains(args.filter.as_deref().unwrap_or("")));
    ensure!(!cases.is_empty(), "no case matches");

    let packages: Vec<_> =
        cases.iter().flat_map(|case| case.emulator.packages(case.arch)).collect();
    apt::require(&packages)?;
    let guests: BTreeSet<_> = cases.iter().map(|case| case.guest).collect();
    let images = guests.into_iter().map(|guest| Ok((guest, guest::build(guest)?)));
    let images: BTreeMap<_, _> = images.collect::<Result<_>>()?;

    let boots =
        cases.iter().par_bridge().map(|case| boot(case, &images[&case.guest], args.verbose));
    crate::summarise(&boots.collect::<Result<Vec<_>>>()?)
}

/// Boots one case, prints its line, and returns whether it passed.
fn boot(case: &Case, image: &[u8], verbose: bool) -> Result<bool> {
    let transcript =
        case.emulator.boot(case.arch, case.cpu, &guest::with_command_line(image, case)?)?;
    let passed = !transcript.timed_out && transcript.serial.lines().last() == Some("PASS");
    let chosen = transcript.serial.lines().find_map(|line| line.strip_prefix("chosen: "));

    let [arch, emulator, cpu, setup] = case.columns();
    let _together = std::io::stdout().lock();
    println!(
        "{:4} {arch:7} {emulator:5} {cpu:36} {setup:12} {}",
        crate::verdict(passed),
        chosen.unwrap_or("-")
    );
    if !passed || verbose {
        transcript.print();
        println!("--- to repeat: cargo xtask qemu-test --arch {arch} '{emulator} {cpu} {setup}'");
    }
    Ok(passed)
}
