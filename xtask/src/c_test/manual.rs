//! The examples in docs/c.md.

use anyhow::{Context, Result, ensure};

use super::hosted::{self, C, Library};
use crate::setup::shell;

/// The first block of code under a heading.
pub fn example(heading: &str) -> Result<String> {
    let manual = shell()?.read_file("docs/c.md")?;
    let block = manual.split_once(heading).and_then(|(_, below)| below.split("```").nth(1));
    let code = block.and_then(|block| Some(block.split_once('\n')?.1.to_owned()));
    code.with_context(|| format!("docs/c.md has no example under {heading:?}"))
}

/// Runs the examples of jobs. The kernels of `qemu-test` use its Makefile and its guard.
pub fn run_examples(library: &Library) -> Result<String> {
    for (heading, file) in [("## RAID 5", "raid5.inc"), ("## RAID 6", "raid6.inc")] {
        shell()?.write_file(library.folder().join(file), example(heading)?)?;
    }
    let printed = hosted::run(&library.link(C, "tests/c/manual.c", &[])?)?;
    ensure!(printed.lines().all(|line| line.starts_with("xor: ")), "they printed:\n{printed}");
    Ok(String::new())
}
