//! Linux's RAID 5, on a module that stands in for xor.ko. The steps are in tests/linux/guest/md.sh.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::guest::{Guest, Job, Log};
use super::host;

/// Five sources, so that `xor_blocks`, which takes four, is called twice for a stripe.
const DISKS: usize = 6;
const DISK_BYTES: usize = 2 << 20;

const LIFE_CYCLE: &str = "insmod /xor.ko; . /md.sh; life_cycle";

/// Linux forces anything better, and races only these.
const CALIBRATED: &[&str] = &["sse", "prefetch64-sse"];

/// A CPU, and the templates of which a module must choose one.
#[derive(Clone, Copy)]
pub struct Machine {
    pub cpu: &'static str,
    templates: &'static [&'static str],
}

pub const EMULATED: [Machine; 3] = [
    Machine { cpu: "max", templates: &["avx"] },
    Machine { cpu: "Nehalem", templates: CALIBRATED },
    Machine { cpu: "max,xsave=off", templates: CALIBRATED },
];

impl Machine {
    pub fn host() -> Self {
        let templates: &[&str] = match host::avx_and_avx512() {
            // Some CPUs that have AVX-512 are better off without it.
            (_, true) => &["avx", "avx512"],
            (true, false) => &["avx"],
            (false, false) => CALIBRATED,
        };
        Self { cpu: "host", templates }
    }
}

/// Runs an array's life cycle on `module`. Then the stock module examines what it left.
pub fn life_cycle(guest: &Guest, module: &Path, machine: Machine) -> Result<String> {
    let folder = tempfile::tempdir()?;
    let disks = &used_disks(folder.path())?;
    let job = Job { cpu: machine.cpu, module, disks, script: LIFE_CYCLE };
    let log = guest.boot(&job)?;
    log.require_line("PASS")?;
    let template = check_choice(&log, machine.templates)?;

    let script = "insmod /modules/xor.ko; . /md.sh; examine";
    guest.boot(&Job { script, ..job })?.require_line("PASS")?;
    let calls = log.find_all(r"^calls: (\d+)$")?.join("+");
    Ok(format!("{template}: {calls} calls, and the stock module agrees"))
}

/// The life cycle must fail when it first needs parity.
pub fn must_fail(guest: &Guest, module: &Path, cpu: &str) -> Result<String> {
    let folder = tempfile::tempdir()?;
    let disks = &used_disks(folder.path())?;
    let log = guest.boot(&Job { cpu, module, disks, script: LIFE_CYCLE })?;
    log.require_line("FAIL")?;
    let phase = log.find_last(r"^phase: (\w+)$")?;
    log.require(phase == "read_degraded", "it failed in another phase than the degraded read")?;
    Ok("fails the degraded read".into())
}

fn check_choice<'a>(log: &'a Log, expected: &[&str]) -> Result<&'a str> {
    let chosen = log.find_last(r"^xor: using (?:function: )?(\S+)")?;
    log.require(expected.contains(&chosen), &format!("it chose none of {expected:?}"))?;
    let raced = log.find_all(r"^xor: +(\S+) *: (?: *\d+ MB/sec|not measured)")?;
    let candidates = if expected == CALIBRATED { expected } else { &[] };
    log.require(raced == candidates, &format!("it should have calibrated {candidates:?}"))?;
    log.require(log.find_all("^(xor: xor:)")?.is_empty(), "a line has its prefix twice")?;
    Ok(chosen)
}

/// Disks full of noise. On zeros, almost any template is right.
fn used_disks(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut random = fastrand::Rng::with_seed(1);
    let mut bytes = vec![0; DISK_BYTES];
    let disk = |number| {
        let path = folder.join(format!("disk{number}"));
        random.fill(&mut bytes);
        std::fs::write(&path, &bytes)?;
        Ok(path)
    };
    (0..DISKS).map(disk).collect()
}
