//! `cargo xtask demo`: checks and rebuilds the members of a real array.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use raid_xor::shim::{self, HostFpu};
use raid_xor::{CALIBRATION_SCRATCH, XorError};

/// How much of each member is in memory at once.
const PIECE: usize = 64 * 1024;

/// Shorter runs end before anyone could read a progress bar.
const PROGRESS_FROM: u64 = 256 << 20;

#[derive(clap::Args)]
pub struct Args {
    /// Raw files or devices of equal size that XOR to zero. They are only read.
    /// [default: a four-disk RAID 5 that Linux md wrote]
    #[arg(value_name = "MEMBER")]
    members: Vec<PathBuf>,
}

struct Member {
    path: PathBuf,
    file: File,
    len: u64,
    rebuilding: Duration,
}

impl Member {
    fn open(path: PathBuf) -> Result<Self> {
        let open = || {
            let mut file = File::open(&path)?;
            ensure!(!file.metadata()?.is_dir(), "it is a directory");
            // A block device's metadata gives no length.
            let len = file.seek(SeekFrom::End(0))?;
            file.rewind()?;
            Ok((file, len))
        };
        let (file, len) = open().with_context(|| format!("cannot read {}", path.display()))?;
        Ok(Self { path, file, len, rebuilding: Duration::ZERO })
    }
}

pub fn run(Args { members: mut paths }: Args) -> Result<()> {
    if paths.is_empty() {
        std::env::set_current_dir(crate::setup::root())?;
        paths.extend((0..4).map(|n| format!("tests/data/raid5-4x64k/member{n}.bin").into()));
    }
    let mut members = paths.into_iter().map(Member::open).collect::<Result<Vec<_>>>()?;
    let len = common_length(&members)?;

    println!("{}", raid_xor::arch_xor_init::<HostFpu>());
    let calibration = raid_xor::calibrate_xor_blocks(shim::clock(), &mut [0; CALIBRATION_SCRATCH])?;
    if calibration.results().next().is_some() {
        println!("{calibration}");
    }

    check_and_rebuild(&mut members, len)?;

    println!("parity is right: {} members of {len} bytes XOR to zero", members.len());
    for member in &members {
        println!("rebuilt {} from the others: identical", member.path.display());
    }
    if len > 0 {
        let seconds: f64 = members.iter().map(|member| member.rebuilding.as_secs_f64()).sum();
        let rate = len as f64 * members.len() as f64 / seconds / 1e9;
        let template = raid_xor::xor_active().name();
        println!("{template} rebuilt {rate:.1} GB/s (bytes rebuilt, not counting file reads)");
    }
    Ok(())
}

fn common_length(members: &[Member]) -> Result<u64> {
    ensure!(members.len() >= 2, "an array has two members or more");
    let company = |of: &&Member| members.iter().filter(|member| member.len == of.len).count();
    let usual = members.iter().rev().max_by_key(company).unwrap_or(&members[0]);
    if let Some(odd) = members.iter().find(|member| member.len != usual.len) {
        let (odd_path, usual_path) = (odd.path.display(), usual.path.display());
        bail!("{odd_path} is {} bytes long, but {usual_path} is {}", odd.len, usual.len);
    }
    Ok(usual.len)
}

/// Reads each member once, piece by piece.
fn check_and_rebuild(members: &mut [Member], len: u64) -> Result<()> {
    let long = len.saturating_mul(members.len() as u64) >= PROGRESS_FROM;
    let progress = if long { ProgressBar::new(len) } else { ProgressBar::hidden() }
        .with_style(ProgressStyle::with_template("{wide_bar} {bytes}/{total_bytes}, {eta} left")?)
        .with_finish(ProgressFinish::AndClear);

    let mut pieces = vec![0; members.len() * PIECE];
    let mut rebuilt = vec![0xFF; PIECE];
    for start in (0..len).step_by(PIECE) {
        let piece_len = (len - start).min(PIECE as u64) as usize;
        let mut stripe = Vec::new();
        for (member, piece) in members.iter_mut().zip(pieces.chunks_mut(piece_len)) {
            let failure = || format!("cannot read {} at byte {start}", member.path.display());
            member.file.read_exact(piece).with_context(failure)?;
            stripe.push(&*piece);
        }

        match raid_xor::xor_check(&stripe) {
            Err(XorError::ParityMismatch { offset }) => {
                bail!("parity mismatch at byte {}", start + offset as u64)
            }
            other => other?,
        }

        let rebuilt = &mut rebuilt[..piece_len];
        for (lost, member) in members.iter_mut().enumerate() {
            let mut survivors = stripe.clone();
            let original = survivors.remove(lost);
            let timer = Instant::now();
            raid_xor::xor_parity(rebuilt, &survivors)?;
            member.rebuilding += timer.elapsed();
            if rebuilt != original {
                let same = rebuilt.iter().zip(original).take_while(|(ours, theirs)| ours == theirs);
                let offset = start + same.count() as u64;
                bail!("{} was rebuilt wrongly at byte {offset}", member.path.display());
            }
        }
        progress.inc(piece_len as u64);
    }
    Ok(())
}
