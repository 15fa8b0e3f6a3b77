//! `cargo xtask demo`: checks and rebuilds the members of a real array.

mod areas;
mod damage;
mod md;
mod member;
mod xor;

use std::fmt::Display;
use std::io::{self, ErrorKind, Write as _};
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use raid_xor::CALIBRATION_SCRATCH;
use raid_xor::shim::{self, HostFpu};

use crate::areas::{Area, Areas};
use crate::damage::Damage;
use crate::md::Array;
use crate::member::Member;

/// Check an array's parity, then rebuild each member from the others.
#[derive(clap::Parser)]
#[command(bin_name = "cargo xtask demo")]
pub struct Args {
    /// The members of a stopped Linux md RAID 4 or 5, in any order, with superblocks of version
    /// 0.90, 1.0, 1.1 or 1.2; or files of equal size that XOR to zero. Files or devices, which are
    /// only read. [default: a four-disk RAID 5 that Linux md wrote]
    #[arg(value_name = "MEMBER")]
    members: Vec<PathBuf>,
    /// Check every byte of each member, even if it seems to have a superblock.
    #[arg(long)]
    raw: bool,
}

/// Prints what it finds, and fails unless parity is right.
pub fn run(Args { members: mut paths, raw }: Args) -> Result<()> {
    if paths.is_empty() {
        std::env::set_current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../.."))?;
        paths.extend((0..4).map(|n| format!("tests/data/raid5-4x64k/member{n}.bin").into()));
    }
    let members = Member::open_all(&paths)?;
    let array = if raw { None } else { Array::find(&members)? };
    let areas = match &array {
        Some(array) => say(array).and_then(|()| array.areas())?,
        None => {
            let why = if raw { "--raw ignores md superblocks" } else { "found no md superblock" };
            say(format!("{why}, so these are taken as plain files that should XOR to zero"))?;
            Areas::whole(&members)?
        }
    };

    say(raid_xor::arch_xor_init::<HostFpu>())?;
    let calibration = raid_xor::calibrate_xor_blocks(shim::clock(), &mut [0; CALIBRATION_SCRATCH])?;
    if calibration.results().next().is_some() {
        say(calibration)?;
    }

    let mut damage = Damage::none(&areas, array.as_ref());
    let rebuilding = xor::scrub(&areas, &mut damage)?;
    if let Some(mismatch) = damage.first_mismatch()? {
        say(damage.counts()?)?;
        bail!(mismatch);
    }

    let (count, len) = (areas.each().len(), areas.bytes_each());
    say(format!("parity is right: {count} members of {len} bytes XOR to zero"))?;
    for caveat in array.iter().flat_map(Array::caveats) {
        say(format!("but {caveat}"))?;
    }
    for Area { member, .. } in areas.each() {
        say(format!("rebuilt {member} from the others: identical"))?;
    }
    let rate = len as f64 * count as f64 / rebuilding.as_secs_f64() / 1e9;
    let name = raid_xor::xor_active().name();
    say(format!("{name} rebuilt {rate:.1} GB/s (bytes rebuilt, not counting file reads)"))
}

/// Prints a line. If the reader has gone, the check goes on, and the exit status gives the verdict.
fn say(line: impl Display) -> Result<()> {
    match writeln!(io::stdout(), "{line}") {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        result => result.context("cannot print"),
    }
}
