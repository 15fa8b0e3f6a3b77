//! Times raid-xor's public API beside its peers, in one process. Run it with `cargo xtask bench`.

#![cfg_attr(not(all(target_arch = "x86_64", target_os = "linux")), no_main)]
#![cfg(all(target_arch = "x86_64", target_os = "linux"))]

mod arena;
mod args;
mod cell;
mod chart;
mod contender;
mod measure;
mod raid6;
mod report;
mod shared;
mod verify;
mod xor;
mod xsave;

use std::fs;

use anyhow::{Result, ensure};
use clap::Parser;
use indicatif::ProgressIterator;
use itertools::Itertools;

use crate::arena::Arena;
use crate::args::Args;
use crate::cell::{Cell, Job};
use crate::contender::Field;
use crate::measure::Outcome;
use crate::shared::Shared;

fn main() -> Result<()> {
    let args = Args::parse();
    let shared = Shared::load()?;
    let (xor_lib, raid6_lib) = (xor::Libraries::load(&shared)?, raid6::Libraries::load(&shared)?);
    let mut random = fastrand::Rng::with_seed(args.seed);

    let (mut xor, mut raid6) = (xor::cells(&mut random), raid6::cells(&mut random));
    let wanted = args.filter.iter().flat_map(|words| words.split_whitespace()).collect_vec();
    xor.retain(|cell| cell.matches(&wanted));
    raid6.retain(|cell| cell.matches(&wanted));
    ensure!(xor.len() + raid6.len() > 0, "no cell's name has all of {wanted:?}");
    if args.baseline.is_some() {
        raid6.clear();
        xor.retain(|cell| xor::has_baseline(cell.suite));
        ensure!(!xor.is_empty(), "none of those cells can be timed against a baseline");
    }

    // Refilling the arena is slow, and `assume_all_cpus_enabled` cannot be taken back.
    raid6.sort_by_key(|cell| !cell.job.is_check());
    xor.sort_by_key(|cell| (cell.suite == xor::Suite::Enabled, !cell.job.is_check()));
    let (mut arena, rounds) = (Arena::new(random)?, if args.quick { 9 } else { 41 });
    let raid6 = run(raid6, &mut arena, rounds, |cell| raid6::against_peers(cell, &raid6_lib))?;
    let xor = run(xor, &mut arena, rounds, |cell| {
        if cell.suite == xor::Suite::Enabled {
            // SAFETY: Linux enables the same vector state on every CPU.
            unsafe { raid_xor::KernelFpu::assume_all_cpus_enabled() };
        }
        match args.baseline {
            Some(_) => xor::against_baseline(cell),
            None => xor::against_peers(cell, xor_lib),
        }
    })?;

    fs::create_dir_all(&args.out)?;
    let json = xor.iter().map(serde_json::to_value).chain(raid6.iter().map(serde_json::to_value));
    let json: Vec<_> = json.try_collect()?;
    fs::write(args.out.join("results.json"), serde_json::to_string_pretty(&json)?)?;
    if args.baseline.is_none() {
        chart::draw(&xor, &raid6, &args.out.join("chart.svg"))?;
        let isal = &shared.isal_path;
        println!("ISA-L: {}", fs::canonicalize(isal).as_deref().unwrap_or(isal).display());
    }
    println!("results: {}", args.out.display());
    Ok(())
}

/// Times the cells for which `field_of` has a field, and prints their tables.
fn run<J: Job>(
    cells: Vec<Cell<J>>,
    arena: &mut Arena,
    rounds: usize,
    field_of: impl Fn(&Cell<J>) -> Option<Field>,
) -> Result<Vec<Outcome<J>>> {
    let (mut outcomes, mut skipped) = (Vec::new(), Vec::new());
    for cell in cells.into_iter().progress() {
        match field_of(&cell) {
            Some(field) => {
                arena.fill(!cell.job.is_check());
                outcomes.push(measure::run(cell, &field, arena, rounds)?);
            }
            None => skipped.push(J::row(&cell)),
        }
    }
    outcomes.sort_by_key(|outcome| outcome.cell);

    report::print(&outcomes);
    for (count, row) in skipped.into_iter().sorted().dedup_with_count() {
        println!("skipped: {count} cells of {row}, as this CPU lacks their instructions");
    }
    Ok(outcomes)
}
