//! How every command reports its cases: passed, failed or skipped.

use std::cell::Cell;
use std::fmt::{self, Display};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use anyhow::{Error, Result, ensure};

/// Set by `.ci/run`: a case that lacks a tool or a download fails.
const NO_SKIPS: &str = "RAID_XOR_NO_SKIPS";

/// The error that skips a case, where any other fails it.
#[derive(Debug)]
pub enum Skip {
    /// Something is not installed, or could not be fetched. In CI that is a failure.
    Missing(String),
    /// This host's CPU or operating system cannot do it, whatever is installed.
    Impossible(String),
}

impl Display for Skip {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self::Missing(why) | Self::Impossible(why)) = self;
        f.write_str(why)
    }
}

impl std::error::Error for Skip {}

struct Tally {
    passed: usize,
    failed: Vec<String>,
    skipped: Vec<String>,
}

fn tally() -> MutexGuard<'static, Tally> {
    static TALLY: Mutex<Tally> =
        Mutex::new(Tally { passed: 0, failed: Vec::new(), skipped: Vec::new() });
    TALLY.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Whether a case's title holds every word of a command's FILTER.
pub fn is_selected(title: &str, filter: Option<&str>) -> bool {
    filter.unwrap_or_default().split_whitespace().all(|word| title.contains(word))
}

/// Runs one of several commands that share the output. Each of its lines has `name` in it. If it
/// cannot start, that is one failed or skipped case.
pub fn step(name: &'static str, run: impl FnOnce() -> Result<()> + Send) -> Result<()> {
    // Its parallel parts run in this pool too, and so find the name.
    let pool = rayon::ThreadPoolBuilder::new().start_handler(move |_| STEP.set(Some(name)));
    let start = Instant::now();
    println!("---- {name} starts");
    pool.build()?.install(|| run().unwrap_or_else(|error| stopped("", &error)));
    println!("---- {name} took {} s", start.elapsed().as_secs());
    Ok(())
}

thread_local! {
    static STEP: Cell<Option<&'static str>> = const { Cell::new(None) };
}

fn with_step(title: &str) -> String {
    STEP.get().map_or(title.to_owned(), |step| format!("{:15} {title}", format!("{step}:")))
}

/// Prints one case's line, and counts it. `Ok` holds a remark for the line, which may be empty.
pub fn case(title: &str, outcome: Result<String>) {
    match outcome {
        Ok(remark) => {
            println!("{}", format!("ok   {} {remark}", with_step(title)).trim_end());
            tally().passed += 1;
        }
        Err(error) => stopped(title, &error),
    }
}

/// As [`case`], for an error that several cases may share, such as their build's.
pub fn stopped(title: &str, error: &Error) {
    let title = with_step(title);
    let short_title = title.split_whitespace().collect::<Vec<_>>().join(" ");
    if is_skip(error, std::env::var_os(NO_SKIPS).is_some()) {
        println!("skip {title} {error:#}");
        tally().skipped.push(format!("{short_title} ({error:#})"));
    } else {
        println!("FAIL {title} {error:#}");
        tally().failed.push(short_title);
    }
}

fn is_skip(error: &Error, no_skips: bool) -> bool {
    match error.downcast_ref() {
        Some(Skip::Missing(_)) => !no_skips,
        Some(Skip::Impossible(_)) => true,
        None => false,
    }
}

/// Lists the cases that did not pass, and prints the closing line, if there were any cases.
pub fn finish() -> Result<()> {
    let Tally { passed, failed, skipped } = &*tally();
    if passed + failed.len() + skipped.len() == 0 {
        return Ok(());
    }
    println!();
    skipped.iter().for_each(|case| println!("skipped: {case}"));
    failed.iter().for_each(|case| println!("failed: {case}"));
    println!("{passed} passed, {} failed, {} skipped", failed.len(), skipped.len());
    ensure!(failed.is_empty(), "some cases failed");
    ensure!(*passed > 0, "no case could run");
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ci_skips_only_what_the_host_cannot_do() {
        let missing = Error::new(Skip::Missing("no emulator".into())).context("a boot");
        let impossible = Error::new(Skip::Impossible("not Linux".into()));
        assert!(is_skip(&missing, false) && !is_skip(&missing, true));
        assert!(is_skip(&impossible, false) && is_skip(&impossible, true));
        assert!(!is_skip(&Error::msg("wrong parity"), false));
    }
}
