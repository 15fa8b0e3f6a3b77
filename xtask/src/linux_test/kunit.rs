//! Linux's own KUnit test and benchmark of `xor_gen`, in User-Mode Linux.

use std::path::Path;

use anyhow::{Result, bail};

use super::guest::{Guest, Job, Log};
use super::host;
use crate::report::Skip;

pub fn test(guest: &Guest, module: &Path, template: &str, runs_here: bool) -> Result<String> {
    if !runs_here {
        must_refuse(guest, module, template)?;
        bail!(Skip::Impossible("this CPU cannot run it, and the module refuses it".into()));
    }
    let log = run_test(guest, module, &format!("template={template}"))?;
    log.require_line(&format!("xor: using {template}, as template= asks"))?;
    log.require_line("    ok 1 xor_test")?;
    log.require_line("ok 1 xor")?;
    Ok(String::new())
}

pub fn must_fail(guest: &Guest, module: &Path) -> Result<String> {
    run_test(guest, module, "")?.require_line("    not ok 1 xor_test")?;
    Ok("fails xor_test".into())
}

/// The module must not load, and must say what would do.
pub fn must_refuse(guest: &Guest, module: &Path, template: &str) -> Result<String> {
    let log = boot(guest, module, &format!("! insmod /xor.ko template={template}"))?;
    let mut usable: Vec<_> =
        host::templates().into_iter().filter(|it| it.1).map(|it| it.0).collect();
    let mut listed = log.find_all(r"^xor:    (\S+)$")?;
    // busybox tries a second system call when the first fails.
    listed.sort_unstable();
    listed.dedup();
    usable.sort_unstable();
    log.require(listed == usable, &format!("it should have listed {usable:?}"))?;
    Ok("is refused".into())
}

/// Prints KUnit's benchmark for the stock module, and for ours with each of `templates`.
///
/// They take turns, and each figure is the best of its rounds: whatever else runs only slows one.
pub fn benchmark(guest: &Guest, module: &Path, templates: &[&str]) -> Result<()> {
    const ROUNDS: usize = 15;
    let ours = templates.iter().map(|template| format!("/xor.ko template={template}"));
    let modules: Vec<_> = ["/modules/xor.ko".into()].into_iter().chain(ours).collect();
    let turn = |module| {
        format!("insmod {module}; insmod /modules/xor_kunit.ko; rmmod xor_kunit; rmmod xor\n")
    };
    let script = only("xor_benchmark") + &modules.iter().map(turn).collect::<String>();
    let logs = (0..ROUNDS).map(|_| boot(guest, module, &script)).collect::<Result<Vec<_>>>()?;

    // Calibration can choose differently from round to round.
    let mut stock = Vec::new();
    for log in &logs {
        stock.push(log.find_last(r"^xor: (?:using function:|automatically .* function) +(\S+)")?);
    }
    stock.sort_unstable();
    stock.dedup();
    println!("GB/s of sources, best of {ROUNDS} rounds. Stock used {}.", stock.join(" or "));
    println!("| Sources | Bytes | stock | {} |", templates.join(" | "));

    let counts = logs[0].find_all(r"(\d+) disks:")?;
    let counts = &counts[..counts.len() / modules.len()];
    for (bytes, pattern) in [(4096, r"disks:\s+(\d+)"), (16384, r"disks:.*GB/s\s+(\d+)")] {
        let rounds = logs.iter().map(|log| log.find_all(pattern)).collect::<Result<Vec<_>>>()?;
        for (row, count) in counts.iter().enumerate() {
            let best = |column: usize| -> Result<f64> {
                let speeds = rounds.iter().map(|round| round[column * counts.len() + row].parse());
                Ok(speeds.collect::<Result<Vec<f64>, _>>()?.into_iter().fold(0.0, f64::max))
            };
            let stock = best(0)?;
            print!("| {count} | {bytes} | {stock} |");
            for column in 1..modules.len() {
                print!(" {} ({:.2}×) |", best(column)?, best(column)? / stock);
            }
            println!();
        }
    }
    Ok(())
}

fn run_test(guest: &Guest, module: &Path, parameters: &str) -> Result<Log> {
    let load = format!("insmod /xor.ko {parameters}; insmod /modules/xor_kunit.ko");
    boot(guest, module, &format!("{}{load}; rmmod xor_kunit; rmmod xor", only("xor_test")))
}

/// A line of script that leaves out the suite's other case.
fn only(case: &str) -> String {
    format!("printf xor.{case} >/sys/module/kunit/parameters/filter_glob\n")
}

fn boot(guest: &Guest, module: &Path, script: &str) -> Result<Log> {
    let log = guest.boot(&Job { cpu: "host", module, disks: &[], script })?;
    log.require_line("PASS")?;
    Ok(log)
}
