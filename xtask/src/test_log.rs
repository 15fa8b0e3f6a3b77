//! Runs `cargo test`, and reads which tests passed.

use std::fmt;

use anyhow::{Result, anyhow, ensure};
use xshell::Cmd;

use crate::setup::capture;

const PASSED: &str = " ... ok";

/// What a run printed, in which no test failed.
pub struct TestLog(String);

impl TestLog {
    /// Runs `cargo`, whose arguments must not yet have a `--`. It is an error if no test runs.
    pub fn of(cargo: Cmd<'_>) -> Result<Self> {
        Self::of_selected(cargo, &[])
    }

    /// As [`Self::of`], with arguments for the test programs, such as `--skip`.
    pub fn of_selected(cargo: Cmd<'_>, selection: &[&str]) -> Result<Self> {
        let log = capture(cargo.args(["--", "--format", "pretty"]).args(selection));
        let log = log.map(Self).map_err(|error| {
            let log = error.to_string();
            let rest: Vec<_> = log.lines().filter(|line| !line.ends_with(PASSED)).collect();
            anyhow!(rest.join("\n"))
        })?;
        ensure!(log.passed().next().is_some(), "no test ran");
        Ok(log)
    }

    /// The names of the tests that passed.
    pub fn passed(&self) -> impl Iterator<Item = &str> {
        self.0.lines().filter_map(|line| line.strip_prefix("test ")?.strip_suffix(PASSED))
    }
}

impl fmt::Display for TestLog {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} tests", self.passed().count())?;
        match self.0.lines().filter(|line| line.contains(" ... ignored")).count() {
            0 => Ok(()),
            ignored => write!(f, " and {ignored} ignored"),
        }
    }
}
