//! `cargo xtask qemu-test`: boots the guests on every kind of machine.

mod c_guest;
mod case;
mod cases;
pub mod emulator;
mod guest;

use anyhow::{Result, ensure};
use rayon::prelude::*;

use self::case::{Case, Program};
use crate::arch::Arch;
use crate::report;
use crate::setup::tool;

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
    cases.extend(c_guest::cases());
    cases.sort_by_key(|case| case.arch);
    cases.retain(|case| args.arch.is_none_or(|arch| arch == case.arch));
    cases.retain(|case| case.columns().join(" ").contains(args.filter.as_deref().unwrap_or("")));
    ensure!(!cases.is_empty(), "no case matches");

    tool::offer(&cases.iter().flat_map(Case::tools).collect::<Vec<_>>());
    cases.retain(|case| {
        let ready = tool::require(&case.tools());
        ready.inspect_err(|error| report::stopped(&title(case), error)).is_ok()
    });
    let images = guest::build_all(cases.iter().map(|case| case.guest).collect());

    // Unoptimised guests take longest, so no core should be left with one at the end.
    cases.sort_by_key(|case| case.guest.program != Program::Checks("dev"));
    cases.iter().par_bridge().for_each(|case| match &images[&case.guest] {
        Ok(image) => report::case(&title(case), boot(case, image, args.verbose)),
        Err(error) => report::stopped(&title(case), error),
    });
    Ok(())
}

fn title(case: &Case) -> String {
    let [arch, emulator, cpu, setup] = case.columns();
    format!("{arch:7} {emulator:5} {cpu:36} {setup:16}")
}

/// Boots one case, and returns the template that it chose, or the stack that it used.
fn boot(case: &Case, image: &[u8], verbose: bool) -> Result<String> {
    let transcript = case.emulator.boot(
        case.arch,
        case.machine,
        case.cpu,
        &guest::with_command_line(image, case)?,
    )?;
    let passed = !transcript.timed_out && transcript.serial.lines().last() == Some("PASS");
    let remark = (transcript.serial.lines())
        .find_map(|line| line.strip_prefix("chosen: ").or(line.strip_prefix("stack: ")));

    let [arch, emulator, cpu, setup] = case.columns();
    let said = transcript.serial.contains(case.says);
    if !(passed && said) || verbose {
        let _together = std::io::stdout().lock();
        transcript.print();
        println!("--- to repeat: cargo xtask qemu-test --arch {arch} '{emulator} {cpu} {setup}'");
    }
    ensure!(passed, "see the log above");
    ensure!(said, "the log above lacks {:?}", case.says);
    Ok(remark.unwrap_or("-").to_owned())
}
