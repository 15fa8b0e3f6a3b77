//! Boots a kernel into busybox and mdadm, and runs a shell script there.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use regex::Regex;
use xshell::cmd;

use super::kernel::{Kernel, Platform};
use crate::arch::Arch;
use crate::qemu_test::emulator;
use crate::setup::suite::Suite;
use crate::setup::{cached, root, shell};

/// What the kernel prints when something is wrong.
const ALARMS: [&str; 5] = ["WARNING:", "BUG:", "Oops", "Call Trace:", "Kernel panic"];

/// A kernel, and the files that each of its boots has.
pub struct Guest {
    pub kernel: Kernel,
    /// Each file's path in the guest, and on the host.
    files: Vec<(String, PathBuf)>,
}

/// One boot.
pub struct Job<'a> {
    /// QEMU's CPU model. User-Mode Linux has the host's.
    pub cpu: &'a str,
    /// Modules that the script finds in `/ours`. The stock ones are in `/modules`.
    pub ours: &'a [PathBuf],
    pub disks: &'a [PathBuf],
    pub script: &'a str,
}

impl Guest {
    /// `modules` go in `/modules`.
    pub fn new(kernel: Kernel, modules: Vec<PathBuf>) -> Result<Self> {
        // They are only unpacked: installing mdadm would change how the host boots.
        let programs = cached("busybox-and-mdadm", |folder| {
            Suite::open(&Suite::system_name()?)?.unpack(&["busybox-static", "mdadm"], folder)
        })?;
        let search_path = "bin:sbin:usr/bin:usr/sbin";
        let find = |name| which::which_in(name, Some(search_path), &programs);
        let (busybox, mdadm) = (find("busybox")?, find("mdadm")?);

        let sh = shell()?;
        let libraries = cmd!(sh, "ldd {mdadm}").read()?;
        let libraries = libraries.split_whitespace().filter(|word| word.starts_with('/'));
        let mut files: Vec<_> = libraries.map(|path| (path.to_owned(), path.into())).collect();
        files.extend([("/bin/busybox".into(), busybox), ("/sbin/mdadm".into(), mdadm)]);
        files.extend(placed_in("", &sh.read_dir(root().join("tests/linux/guest"))?)?);
        files.extend(placed_in("/modules", &modules)?);
        Ok(Self { kernel, files })
    }

    /// Fails if the kernel complains or hangs. The script's own verdict is in the log.
    pub fn boot(&self, job: &Job<'_>) -> Result<Log> {
        let folder = tempfile::tempdir()?;
        let folder = folder.path();
        self.write_initramfs(job, folder)?;
        let machine = match self.kernel.platform {
            Platform::Qemu => self.qemu(job),
            Platform::Uml => self.uml(job),
        };
        let transcript = emulator::run(machine, folder)?;
        let log = Log((transcript.serial + &transcript.emulator_output).replace('\r', ""));
        log.require(!transcript.timed_out, "the guest did not end")?;
        for alarm in ALARMS {
            log.require(!log.0.contains(alarm), &format!("the kernel printed {alarm:?}"))?;
        }
        // User-Mode Linux says where it keeps its memory.
        log.require(!log.0.contains("/dev/shm"), "it used /dev/shm, which a container forbids")?;
        Ok(log)
    }

    /// Boots, and fails unless the script succeeds.
    pub fn run(&self, job: &Job<'_>) -> Result<Log> {
        let log = self.boot(job)?;
        log.require_line("PASS")?;
        Ok(log)
    }

    fn write_initramfs(&self, job: &Job<'_>, folder: &Path) -> Result<()> {
        let sh = shell()?;
        sh.change_dir(folder);
        sh.write_file("job", job.script)?;
        let mut extra = placed_in("/ours", job.ours)?;
        extra.push(("/job".into(), folder.join("job")));
        let mut list = String::from("dir /dev 755 0 0\nnod /dev/console 600 0 0 c 5 1\n");
        for (index, (inside, outside)) in self.files.iter().chain(&extra).enumerate() {
            let parents: Vec<_> = Path::new(inside).ancestors().skip(1).collect();
            for parent in parents.iter().rev().skip(1) {
                writeln!(list, "dir {} 755 0 0", parent.display())?;
            }
            // The list cannot name a path that has a space in it.
            sh.copy_file(outside, index.to_string())?;
            writeln!(list, "file {inside} {index} 755 0 0")?;
        }
        let pack = sh.cmd(self.kernel.build.join("usr/gen_init_cpio")).arg("-").stdin(list);
        Ok(sh.write_file("initramfs", pack.output()?.stdout)?)
    }

    fn qemu(&self, job: &Job<'_>) -> Command {
        let mut qemu = emulator::qemu(Arch::X86_64, job.cpu);
        // Without ACPI, Linux sees one CPU in each socket.
        qemu.args(["-smp", "2,sockets=2", "-initrd", "initramfs", "-kernel"]);
        qemu.arg(self.kernel.image()).args(["-append", "console=ttyS0 reboot=t panic=-1"]);
        for disk in job.disks {
            let drive = format!("if=virtio,format=raw,cache=unsafe,file={}", disk.display());
            qemu.args(["-drive", &drive]);
        }
        qemu
    }

    fn uml(&self, job: &Job<'_>) -> Command {
        let mut uml = Command::new(self.kernel.image());
        uml.args(["mem=1G", "uml_dir=.", "initrd=initramfs", "con=null", "con0=null,fd:1"]);
        let numbered = job.disks.iter().enumerate();
        uml.args(numbered.map(|(number, disk)| format!("ubd{number}={}", disk.display())));
        // Its memory is a nameless file there, which it maps executable. /dev/shm and /tmp may be
        // mounted `noexec`, but the folder that it runs from is not.
        uml.env("TMPDIR", &self.kernel.build);
        uml
    }
}

/// Pairs each file of the host with its path in the guest's `folder`.
fn placed_in(folder: &str, files: &[PathBuf]) -> Result<Vec<(String, PathBuf)>> {
    let place = |file: &PathBuf| {
        let name = file.file_name().context("no file name")?.display();
        Ok((format!("{folder}/{name}"), file.clone()))
    };
    files.iter().map(place).collect()
}

/// What a boot printed.
pub struct Log(String);

impl Log {
    /// Unless `holds`, an error with the whole log.
    pub fn require(&self, holds: bool, complaint: &str) -> Result<()> {
        ensure!(holds, "{complaint}\n--- console\n{}\n---", self.0.trim_end());
        Ok(())
    }

    pub fn require_line(&self, line: &str) -> Result<()> {
        self.require(self.0.lines().any(|it| it == line), &format!("no line says {line:?}"))
    }

    /// What the one group of `pattern` matches, each time.
    pub fn find_all(&self, pattern: &str) -> Result<Vec<&str>> {
        let pattern = Regex::new(&format!("(?m){pattern}"))?;
        Ok(pattern.captures_iter(&self.0).map(|found| found.extract::<1>().1[0]).collect())
    }

    /// The last of [`Self::find_all`].
    pub fn find_last(&self, pattern: &str) -> Result<&str> {
        match self.find_all(pattern)?.pop() {
            Some(found) => Ok(found),
            None => bail!("nothing matches {pattern:?}\n--- console\n{}\n---", self.0.trim_end()),
        }
    }
}
