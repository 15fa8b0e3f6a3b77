//! Linux's RAID 5 and RAID 6, on modules that stand in for xor.ko and raid6_pq.ko. The steps are in
//! tests/linux/guest/md.sh.

use std::path::PathBuf;

use anyhow::Result;
use tempfile::TempDir;

use super::guest::{Guest, Job, Log};
use super::host;
use super::module::Module;

/// With five, `xor_blocks`, which takes four, is called twice for a stripe. And with fewer, md
/// would compute a RAID 6 stripe afresh for a small write, and never call `xor_syndrome`.
const DATA_DISKS: usize = 5;
const DISK_BYTES: usize = 2 << 20;

/// Linux forces any XOR template that is better, and races only these.
const CALIBRATED: &[&str] = &["sse", "prefetch64-sse"];

/// A CPU, and the templates of which a module must choose one.
pub struct Machine {
    pub cpu: &'static str,
    templates: Vec<&'static str>,
}

impl Machine {
    /// QEMU's best CPU, which has AVX2; one whose AVX cannot be switched on; and one with no AVX.
    pub fn emulated(module: Module) -> Vec<Self> {
        let machines: &[(_, &[_])] = match module {
            Module::Xor => {
                &[("max", &["avx"]), ("max,xsave=off", CALIBRATED), ("Nehalem", CALIBRATED)]
            }
            // The last would run the same code as the second.
            Module::Raid6 => &[("max", &["avx2"]), ("max,xsave=off", &["ssse3"])],
        };
        machines.iter().map(|&(cpu, templates)| Self { cpu, templates: templates.into() }).collect()
    }

    pub fn host(module: Module) -> Self {
        Self { cpu: "host", templates: host::best_templates(module) }
    }
}

/// Runs an array's life cycle on `ours`. Then the stock modules examine what it left.
pub fn must_pass(
    guest: &Guest,
    module: Module,
    ours: &[PathBuf],
    machine: &Machine,
) -> Result<String> {
    let array = Array::new(guest, module)?;
    let log = array.life_cycle(ours, machine.cpu)?;
    log.require_line("PASS")?;
    let template = check_choice(&log, module, &machine.templates)?;
    array.examine()?.require_line("PASS")?;
    let calls = log.find_all(r"^calls of \w+: (\d+)$")?.into_iter().map(str::parse::<u32>);
    let calls = calls.sum::<Result<u32, _>>()?;
    Ok(format!("{template}: {calls} calls, and the stock module agrees"))
}

/// In User-Mode Linux, each wrong module must be caught by the step that is there to catch it.
pub fn must_fail(guest: &Guest, module: Module, wrong: &[PathBuf]) -> Result<String> {
    let array = Array::new(guest, module)?;
    let log = array.life_cycle(wrong, "host")?;
    match module {
        Module::Xor => {
            log.require_line("FAIL")?;
            let phase = log.find_last(r"^phase: (\w+)$")?;
            log.require(
                phase == "read_degraded",
                "it failed in another phase than the degraded read",
            )?;
            Ok("fails the degraded read".into())
        }
        // It agrees with itself.
        Module::Raid6 => {
            log.require_line("PASS")?;
            let log = array.examine()?;
            log.require_line("FAIL")?;
            let sectors = log.find_last(r"^mismatch_cnt: ([1-9]\d*)$")?;
            Ok(format!("the stock module finds {sectors} bad sectors"))
        }
    }
}

/// The disks of the RAID level that rests on a module.
struct Array<'a> {
    guest: &'a Guest,
    level: usize,
    disks: Vec<PathBuf>,
    _folder: TempDir,
}

impl<'a> Array<'a> {
    /// The disks are full of noise. On zeros, almost any template is right.
    fn new(guest: &'a Guest, module: Module) -> Result<Self> {
        let (level, parity_disks) = if module == Module::Xor { (5, 1) } else { (6, 2) };
        let folder = tempfile::tempdir()?;
        let mut random = fastrand::Rng::with_seed(1);
        let mut bytes = vec![0; DISK_BYTES];
        let disk = |number| {
            let path = folder.path().join(format!("disk{number}"));
            random.fill(&mut bytes);
            std::fs::write(&path, &bytes)?;
            Ok(path)
        };
        let disks = (0..DATA_DISKS + parity_disks).map(disk).collect::<Result<_>>()?;
        Ok(Self { guest, level, disks, _folder: folder })
    }

    fn life_cycle(&self, ours: &[PathBuf], cpu: &str) -> Result<Log> {
        self.boot("life_cycle", ours, cpu)
    }

    /// Always on QEMU's best CPU: 6.12's stock raid6_pq.ko crashes where AVX cannot be switched on.
    fn examine(&self) -> Result<Log> {
        self.boot("examine", &[], "max")
    }

    fn boot(&self, function: &str, ours: &[PathBuf], cpu: &str) -> Result<Log> {
        let script = &format!("level={}; . /md.sh; {function}", self.level);
        self.guest.boot(&Job { cpu, ours, disks: &self.disks, script })
    }
}

fn check_choice<'a>(log: &'a Log, module: Module, expected: &[&str]) -> Result<&'a str> {
    let name = module.name();
    let chosen = log.find_last(&format!(r"^{name}: using (?:function: )?(\S+)"))?;
    log.require(expected.contains(&chosen), &format!("it chose none of {expected:?}"))?;
    let raced = log.find_all(&format!(r"^{name}: +(\S+) *: (?: *\d+ MB/sec|not measured)"))?;
    let candidates = if expected == CALIBRATED { expected } else { &[] };
    log.require(raced == candidates, &format!("it should have calibrated {candidates:?}"))?;
    let doubled = log.find_all(&format!("^{name}: (xor|raid6):"))?;
    log.require(doubled.is_empty(), "a line has two prefixes")?;
    Ok(chosen)
}
