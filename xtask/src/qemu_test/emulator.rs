//! Boots one image under QEMU or Bochs: in software, with no network and no display.

use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result};
use wait_timeout::ChildExt;

use crate::arch::Arch;
use crate::setup::bochs::BOCHS;
use crate::setup::tool::Tool;

/// Most boots take a second or two. Bochs takes far longer, and under `test --all` it shares its core.
const DEADLINE: Duration = Duration::from_secs(240);

/// UEFI firmware, which QEMU looks for by this name.
pub const OVMF: Tool = Tool::probed("OVMF.fd", "ovmf", qemu_has_ovmf);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Emulator {
    Qemu,
    /// Slower, but it has AVX-512 and GFNI.
    Bochs,
}

/// What a boot left behind. No emulator's exit status tells success from a crash.
pub struct Transcript {
    pub serial: String,
    pub emulator_output: String,
    pub timed_out: bool,
}

impl Emulator {
    pub fn name(self) -> &'static str {
        if self == Self::Qemu { "qemu" } else { "bochs" }
    }

    pub fn tools(self, arch: Arch) -> Vec<Tool> {
        match self {
            Self::Bochs => vec![BOCHS],
            Self::Qemu => vec![arch.row().qemu_system],
        }
    }

    pub fn boot(self, arch: Arch, machine: &str, cpu: &str, image: &[u8]) -> Result<Transcript> {
        let folder = tempfile::tempdir()?;
        fs::write(folder.path().join("image"), image)?;
        let command = match self {
            Self::Bochs => bochs(cpu, folder.path())?,
            Self::Qemu => {
                let mut qemu = qemu_without_a_machine(&arch.row().qemu_system.path()?, cpu);
                qemu.args(machine.split_whitespace());
                qemu
            }
        };
        run(command, folder.path())
    }
}

/// QEMU's default machine, for [`run`] to record.
pub fn qemu(arch: Arch, cpu: &str) -> Command {
    let mut qemu = qemu_without_a_machine(arch.row().qemu_system.name.as_ref(), cpu);
    qemu.args("-m 128 -smp 2 -serial chardev:console".split(' '));
    qemu
}

fn qemu_without_a_machine(program: &Path, cpu: &str) -> Command {
    let mut qemu = Command::new(program);
    qemu.args("-accel tcg -nodefaults -nic none -display none -no-reboot".split(' '));
    qemu.args(["-chardev", "file,id=console,path=serial", "-cpu", cpu]);
    qemu
}

fn bochs(cpu: &str, folder: &Path) -> Result<Command> {
    let settings = [
        // The only other display is a VNC server.
        "display_library: term",
        "megs: 32",
        &format!("cpu: model={cpu}, count=2, quantum=32, ips=2000000, reset_on_triple_fault=0"),
        "romimage: file=image",
        "vgaromimage: file=blank",
        "com1: enabled=1, mode=file, dev=serial",
        "sound: driver=dummy",
        "speaker: enabled=0",
        "clock: sync=none",
        "panic: action=fatal",
        "info: action=ignore",
    ];
    fs::write(folder.join("bochsrc"), settings.join("\n") + "\n")?;
    // Bochs insists on a video ROM, which no guest runs.
    fs::write(folder.join("blank"), [0; 512])?;
    let mut bochs = Command::new(BOCHS.path()?);
    bochs.args(["-q", "-f", "bochsrc"]).env("TERM", "dumb");
    Ok(bochs)
}

fn qemu_has_ovmf() -> bool {
    let folders = Command::new(Arch::X86_64.row().qemu_system.name).args(["-L", "help"]).output();
    let folders = folders.map(|output| String::from_utf8_lossy(&output.stdout).into_owned());
    folders.unwrap_or_default().lines().any(|folder| Path::new(folder).join(OVMF.name).exists())
}

/// Runs an emulator in `folder`, where it writes the file `serial`, and kills it at the deadline.
pub fn run(mut emulator: Command, folder: &Path) -> Result<Transcript> {
    let output = File::create(folder.join("output"))?;
    emulator.current_dir(folder).stdin(Stdio::null()).stdout(output.try_clone()?).stderr(output);
    let mut child =
        emulator.spawn().with_context(|| format!("cannot start {:?}", emulator.get_program()))?;
    let waited = child.wait_timeout(DEADLINE);
    child.kill()?;
    child.wait()?;
    let read = |name| {
        String::from_utf8_lossy(&fs::read(folder.join(name)).unwrap_or_default()).into_owned()
    };
    Ok(Transcript {
        serial: read("serial"),
        emulator_output: read("output"),
        timed_out: waited?.is_none(),
    })
}

impl Transcript {
    /// Prints what a person needs to see of a failed boot.
    pub fn print(&self) {
        println!(
            "--- serial log\n{}\n--- emulator\n{}",
            self.serial.trim_end(),
            self.emulator_output.trim_end()
        );
        if self.timed_out {
            println!("--- killed after {} s", DEADLINE.as_secs());
        }
    }
}
