//! Times raid-xor's public API beside its peers, in one process. Run it with `cargo xtask bench`.

#![cfg_attr(not(all(target_arch = "x86_64", target_os = "linux")), no_main)]
#![cfg(all(target_arch = "x86_64", target_os = "linux"))]

mod arena;
mod args;
mod cell;
mod chart;
mod contender;
mod field;
mod libraries;
mod linux_style;
mod measure;
mod ours;
mod peers;
mod report;
mod xsave;

use std::path::PathBuf;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use clap::Parser;
use indicatif::ProgressIterator;
use itertools::Itertools;

use crate::arena::Arena;
use crate::args::Args;
use crate::cell::{Job, Suite};
use crate::libraries::Libraries;

fn main() -> Result<()> {
    let args = Args::parse();
    let library =
        |name| env::var_os(name).map(PathBuf::from).context("run this with `cargo xtask bench`");
    let isal = &library("ISAL_LIBRARY")?;
    let libraries =
        Libraries::load(isal, &library("SOFT_FLOAT_LIBRARY")?, &library("HOSTED_C_LIBRARY")?)?;
    let mut random = fastrand::Rng::with_seed(args.seed);

    let mut cells = cell::all(&mut random);
    let wanted = args.filter.iter().flat_map(|words| words.split_whitespace()).collect_vec();
    cells.retain(|cell| cell.matches(&wanted));
    ensure!(!cells.is_empty(), "no cell's name has all of {wanted:?}");
    if args.baseline.is_some() {
        cells.retain(|cell| field::has_baseline(cell.suite));
        ensure!(!cells.is_empty(), "none of those cells can be timed against a baseline");
    }

    let mut arena = Arena::new(random)?;
    let rounds = if args.quick { 9 } else { 41 };
    let (mut outcomes, mut skipped) = (Vec::new(), Vec::new());
    // `assume_all_cpus_enabled` cannot be taken back, and refilling the arena is slow.
    cells.sort_by_key(|cell| (cell.suite == Suite::Enabled, cell.job != Job::Check));
    for cell in cells.into_iter().progress() {
        if cell.suite == Suite::Enabled {
            // SAFETY: Linux enables the same vector state on every CPU.
            unsafe { raid_xor::KernelFpu::assume_all_cpus_enabled() };
        }
        let field = match args.baseline {
            Some(_) => field::against_baseline(&cell),
            None => field::against_peers(&cell, libraries),
        };
        match field {
            Some(field) => {
                arena.fill(cell.job != Job::Check);
                outcomes.push(measure::run(cell, &field, &mut arena, rounds)?);
            }
            None => skipped.push(cell.group()),
        }
    }
    outcomes.sort_by_key(|outcome| outcome.cell);

    report::print(&outcomes);
    for (count, group) in skipped.into_iter().sorted().dedup_with_count() {
        println!("skipped: {count} cells of {group}, as this CPU lacks their instructions");
    }
    fs::create_dir_all(&args.out)?;
    fs::write(args.out.join("results.json"), serde_json::to_string_pretty(&outcomes)?)?;
    if args.baseline.is_none() {
        chart::draw(&outcomes, &args.out.join("chart.svg"))?;
        println!("ISA-L: {}", fs::canonicalize(isal).as_deref().unwrap_or(isal).display());
    }
    println!("results: {}", args.out.display());
    Ok(())
}
