//! `cargo xtask demo`: checks the members of a real array.

mod areas;
mod damage;
mod md;
mod member;
mod raid6;
mod sample;
mod xor;

use std::fmt::Display;
use std::io::{self, ErrorKind, Write as _};
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use raid_xor::shim::{self, HostFpu};
use raid_xor::{CALIBRATION_SCRATCH, Cpu};

use crate::areas::{Area, Areas};
use crate::damage::Damage;
use crate::md::Array;
use crate::member::Member;

/// Check the parity of a RAID 4, 5 or 6, and in RAID 6 name the member that is wrong.
#[derive(clap::Parser)]
#[command(bin_name = "cargo xtask demo")]
pub struct Args {
    /// The members of a stopped Linux md RAID 4, 5 or 6, in any order, with superblocks of version
    /// 0.90, 1.0, 1.1 or 1.2; or files of equal size that XOR to zero. Files or devices, which are
    /// only read. [default: a RAID 5 and a RAID 6 that Linux md wrote]
    #[arg(value_name = "MEMBER")]
    members: Vec<PathBuf>,
    /// Check that the whole files XOR to zero, even if they seem to have superblocks.
    #[arg(long)]
    raw: bool,
}

/// Prints what it finds, and fails unless parity is right.
pub fn run(Args { members, raw }: Args) -> Result<()> {
    if members.is_empty() {
        return show_samples();
    }
    let members = Member::open_all(&members)?;
    let Some(array) = (if raw { None } else { Array::find(&members)? }) else {
        let why = if raw { "--raw ignores md superblocks" } else { "found no md superblock" };
        say(format!("{why}, so these are taken as plain files that should XOR to zero"))?;
        return check_xor(&Areas::whole(&members)?, None);
    };

    say(&array)?;
    match array.raid6_layout()? {
        Some(layout) => check_raid6(&array, layout),
        None => say(array.roll_call()).and_then(|()| check_xor(&array.areas()?, Some(&array))),
    }
}

fn show_samples() -> Result<()> {
    std::env::set_current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../.."))?;
    say("A RAID 5 that Linux md wrote, without its superblocks:")?;
    check_xor(&Areas::whole(&Member::open_all(&sample::raid5_paths())?)?, None)?;
    say("\nA RAID 6 that Linux md wrote, without its superblocks:")?;
    init_raid6()?;
    sample::show_raid6()
}

fn check_xor(areas: &Areas<'_>, array: Option<&Array<'_>>) -> Result<()> {
    say(raid_xor::arch_xor_init::<HostFpu>())?;
    let calibration = raid_xor::calibrate_xor_blocks(shim::clock(), &mut [0; CALIBRATION_SCRATCH])?;
    if calibration.results().next().is_some() {
        say(calibration)?;
    }

    let mut damage = Damage::none(areas, array);
    let rebuilding = xor::scrub(areas, &mut damage)?;
    fail_if_any(&damage)?;

    let (count, len) = (areas.each().len(), areas.bytes_each());
    say(format!("parity is right: {count} members of {len} bytes XOR to zero"))?;
    array.map_or(Ok(()), say_caveats)?;
    for Area { member, .. } in areas.each() {
        say(format!("rebuilt {member} from the others: identical"))?;
    }
    let rate = len as f64 * count as f64 / rebuilding.as_secs_f64() / 1e9;
    let name = raid_xor::xor_active().name();
    say(format!("{name} rebuilt {rate:.1} GB/s (bytes rebuilt, not counting file reads)"))
}

fn check_raid6(array: &Array<'_>, layout: raid6::Layout) -> Result<()> {
    let areas = array.areas()?;
    init_raid6()?;
    let mut damage = Damage::none(&areas, Some(array));
    raid6::scrub(&areas, layout, &mut damage)?;
    fail_if_any(&damage)?;

    let (count, len) = (areas.each().len(), areas.bytes_each());
    say(format!("parity is right: P and Q match the data in {count} members of {len} bytes"))?;
    // This comes only now, so that a report of damage names no file but the suspects.
    say(array.roll_call())?;
    say_caveats(array)
}

fn init_raid6() -> Result<()> {
    say(raid_xor::raid6::init::<HostFpu>(Cpu::detect()))
}

fn fail_if_any(damage: &Damage<'_>) -> Result<()> {
    let Some(mismatch) = damage.first_mismatch()? else { return Ok(()) };
    say(damage.counts()?)?;
    bail!(mismatch)
}

fn say_caveats(array: &Array<'_>) -> Result<()> {
    array.caveats().try_for_each(|caveat| say(format!("but {caveat}")))
}

/// Prints a line. If the reader has gone, the check goes on, and the exit status gives the verdict.
fn say(line: impl Display) -> Result<()> {
    match writeln!(io::stdout(), "{line}") {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        result => result.context("cannot print"),
    }
}
