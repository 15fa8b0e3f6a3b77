//! Times raid-xor's public API beside its peers, in one process. Run it with `cargo xtask bench`.

#![cfg_attr(not(all(target_arch = "x86_64", target_os = "linux")), no_main)]
#![cfg(all(target_arch = "x86_64", target_os = "linux"))]

mod arena;
mod cell;
mod chart;
mod contenders;
mod libraries;
mod linux_style;
mod measure;
mod report;
mod xsave;

use std::fs;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Parser;
use indicatif::ProgressIterator;

use crate::arena::Arena;
use crate::cell::Job;
use crate::libraries::Libraries;

/// Times raid-xor beside ISA-L, rusty_erasure and Linux-style loops.
#[derive(Parser)]
#[command(override_usage = "cargo xtask bench [OPTIONS] [FILTER]...")]
struct Args {
    /// Fewer rounds: quicker, and noisier.
    #[arg(long)]
    quick: bool,
    /// Draws the random shapes and the buffers' places.
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Where to write results.json and chart.svg.
    #[arg(long, value_name = "DIR", default_value = "target/bench")]
    out: PathBuf,
    /// Run only cells whose name has all these words, such as "grid xor_check 4096B hot".
    filter: Vec<String>,
    #[arg(long, env, hide = true)]
    isal_library: PathBuf,
    #[arg(long, env, hide = true)]
    soft_float_library: PathBuf,
}

fn main() -> Result<()> {
    let args = Args::parse();
    let libraries = Libraries::load(&args.isal_library, &args.soft_float_library)?;
    let mut random = fastrand::Rng::with_seed(args.seed);

    let mut cells = cell::all(&mut random);
    let wanted: Vec<_> = args.filter.iter().flat_map(|words| words.split_whitespace()).collect();
    cells.retain(|cell| {
        wanted.iter().all(|&word| cell.to_string().split(' ').any(|own| own == word))
    });
    ensure!(!cells.is_empty(), "no cell's name has all of {wanted:?}");

    let mut arena = Arena::new(random)?;
    let (mut outcomes, mut skipped) = (Vec::new(), 0);
    // Checks go first, while the arena is still zero and so any stripe of it is consistent.
    cells.sort_by_key(|cell| cell.job != Job::Check);
    for cell in cells.into_iter().progress() {
        if cell.job != Job::Check {
            arena.fill_with_noise();
        }
        match contenders::for_cell(&cell, libraries) {
            Some(field) => outcomes.push(measure::run(
                cell,
                &field,
                &mut arena,
                if args.quick { 9 } else { 41 },
            )?),
            None => skipped += 1,
        }
    }
    outcomes.sort_by_key(|outcome| outcome.cell);

    report::print(&outcomes);
    if skipped > 0 {
        println!("{skipped} cells skipped: this CPU lacks their instructions");
    }
    fs::create_dir_all(&args.out)?;
    fs::write(args.out.join("results.json"), serde_json::to_string_pretty(&outcomes)?)?;
    chart::draw(&outcomes, &args.out.join("chart.svg"))?;
    println!(
        "ISA-L: {}\nresults: {}",
        fs::canonicalize(&args.isal_library)?.display(),
        args.out.display()
    );
    Ok(())
}
