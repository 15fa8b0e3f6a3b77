//! `cargo xtask test`.

use anyhow::Result;
use xshell::cmd;

use crate::setup::shell;
use crate::{
    c_test, cross_test, inspect, lint, package, qemu_test, report, sanitizer_test, target_test,
};

pub fn run() -> Result<()> {
    step("lint", lint::run);
    step("host tests", host_tests);
    step("inspect", || inspect::run(inspect::Args::default()));
    step("qemu-test", || qemu_test::run(qemu_test::Args::default()));
    step("c-test", || c_test::run(c_test::Args::default()));
    step("cross-test", || cross_test::run(cross_test::Args::default()));
    step("target-test", target_test::run);
    step("sanitizer-test", sanitizer_test::run);
    step("package-test", package::run);
    Ok(())
}

/// A step that cannot start is one failed or skipped case, and the others still run.
fn step(title: &str, run: impl FnOnce() -> Result<()>) {
    println!("\n== {title}");
    run().unwrap_or_else(|error| report::stopped(title, &error));
}

fn host_tests() -> Result<()> {
    let sh = shell()?;
    // The benchmark has no tests, and its peers take long to build.
    cmd!(sh, "cargo test --quiet --locked --workspace --exclude raid-xor-bench").run()?;
    report::case("host tests", Ok(String::new()));
    Ok(())
}
