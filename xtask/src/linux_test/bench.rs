//! `cargo xtask linux-test --bench`: our modules beside the stock ones, in User-Mode Linux.
//!
//! The modules take turns, and each figure is the best of its rounds: whatever else runs on the host
//! can only slow one.

use std::path::PathBuf;

use anyhow::Result;

use super::guest::{Guest, Job, Log};
use super::host;
use super::kunit::Suite;
use super::module::Module;

const ROUNDS: usize = 15;

pub fn run(guest: &Guest, ours: &[PathBuf]) -> Result<()> {
    for module in Module::BOTH {
        kunit(Suite { guest, module, ours })?;
    }
    degraded_raid6(guest, ours)
}

/// KUnit's benchmark, which times `xor_gen` or `raid6_gen_syndrome` on buffers in cache.
fn kunit(suite: Suite<'_>) -> Result<()> {
    let mut templates = host::usable_templates(suite.module);
    // The stock xor.ko never uses integer code, so ours would have no rival.
    templates.retain(|name| !name.contains("regs"));
    let loads = loads(suite.module, &templates);
    let logs = (0..ROUNDS).map(|_| suite.run("benchmark", &loads)).collect::<Result<Vec<_>>>()?;

    let title = format!("KUnit's benchmark of {}.ko, in GB/s", suite.module.name());
    print_heading(&title, &logs, "Buffers | Bytes", &templates)?;
    let counts = logs[0].find_all(r"(\d+) disks:")?;
    let counts = &counts[..counts.len() / loads.len()];
    for (bytes, pattern) in [(4096, r"disks:\s+(\d+)"), (16384, r"disks:.*GB/s\s+(\d+)")] {
        let rounds = logs.iter().map(|log| log.find_all(pattern)).collect::<Result<Vec<_>>>()?;
        for (row, count) in counts.iter().enumerate() {
            let column = |column: usize| {
                best(rounds.iter().map(|round| Ok(round[column * counts.len() + row])))
            };
            print_row(&format!("{count} | {bytes}"), (0..loads.len()).map(column))?;
        }
    }
    Ok(())
}

/// A whole array's speed with two disks lost. The steps are in tests/linux/guest/time_md.sh.
fn degraded_raid6(guest: &Guest, ours: &[PathBuf]) -> Result<()> {
    let usable = host::usable_templates(Module::Raid6);
    // Integer code, as the stock module has here, and the widest.
    let templates = [usable[0], usable[usable.len() - 1]];
    let loads = loads(Module::Raid6, &templates);
    let mut columns: Vec<_> = loads.iter().map(|_| Vec::new()).collect();
    for _ in 0..ROUNDS {
        for (load, logs) in loads.iter().zip(&mut columns) {
            let script = &format!("insmod /modules/xor.ko; insmod {load}; . /time_md.sh");
            logs.push(guest.run(&Job { cpu: "host", ours, disks: &[], script })?);
        }
    }

    let title = "A RAID 6 of eight RAM disks that has lost two, in MB/s of the array's data";
    print_heading(title, &columns[0], "Work", &templates)?;
    for (label, step) in [("Read", "read_array"), ("Rebuild", "rebuild_both")] {
        let pattern = &format!(r"^{step}: (\d+) MB/s");
        let column = |logs: &Vec<Log>| best(logs.iter().map(|log| log.find_last(pattern)));
        print_row(label, columns.iter().map(column))?;
    }
    Ok(())
}

/// `insmod`'s arguments for the stock module, and then for ours with each of `templates`.
fn loads(module: Module, templates: &[&str]) -> Vec<String> {
    let name = module.name();
    let ours = templates.iter().map(|template| format!("/ours/{name}.ko template={template}"));
    [format!("/modules/{name}.ko")].into_iter().chain(ours).collect()
}

fn best<'a>(speeds: impl Iterator<Item = Result<&'a str>>) -> Result<f64> {
    speeds
        .map(|speed| Ok(speed?.parse()?))
        .try_fold(0.0, |best, speed: Result<f64>| Ok(speed?.max(best)))
}

fn print_heading(title: &str, logs: &[Log], labels: &str, templates: &[&str]) -> Result<()> {
    const CHOICE: &str =
        r"^(?:xor: (?:using function:|automatically .* function)|raid6: using algorithm) +(\S+)";
    // Calibration can choose differently from round to round.
    let mut stock = logs.iter().map(|log| log.find_last(CHOICE)).collect::<Result<Vec<_>>>()?;
    stock.sort_unstable();
    stock.dedup();
    println!("\n{title}, best of {ROUNDS} rounds. Stock used {}.", stock.join(" or "));
    println!("| {labels} | stock | {} |", templates.join(" | "));
    Ok(())
}

/// The stock module's speed comes first.
fn print_row(label: &str, speeds: impl Iterator<Item = Result<f64>>) -> Result<()> {
    let speeds = speeds.collect::<Result<Vec<_>>>()?;
    print!("| {label} | {} |", speeds[0]);
    speeds[1..].iter().for_each(|ours| print!(" {ours} ({:.2}×) |", ours / speeds[0]));
    println!();
    Ok(())
}
