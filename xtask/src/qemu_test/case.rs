//! One boot: what to build, where to run it, and what it must find.

use super::emulator::{Emulator, OVMF};
use crate::arch::Arch;
use crate::setup::tool::Tool;

/// An image to build.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Guest {
    pub target: &'static str,
    pub program: Program,
    /// The Cargo features of tests/boot.
    pub features: &'static str,
    /// The linker's arguments, with spaces between. Paths start from tests/boot.
    pub link: &'static str,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Program {
    /// The checks of tests/boot, in this Cargo profile.
    Checks(&'static str),
    /// tests/c, with the static library.
    C,
}

#[derive(Clone, Copy)]
pub struct Case {
    pub arch: Arch,
    pub guest: Guest,
    /// What sets the guest apart from its architecture's usual one.
    pub label: &'static str,
    pub emulator: Emulator,
    /// QEMU's arguments for a machine that loads the file `image`, with spaces between. Its
    /// console must be the character device `console`.
    pub machine: &'static str,
    pub cpu: &'static str,
    /// Words that the guest acts on, with commas between.
    pub setup: &'static str,
    /// The candidates. Init must choose the last, and calibration any of them.
    pub choose: &'static str,
    /// The SIMD templates that it must list, each of which it then forces by name and tests.
    pub usable: &'static str,
    /// RAID 6's SIMD templates that it must list and test. Init must choose the last.
    pub raid6: &'static str,
    /// A phrase that it must print.
    pub says: &'static str,
}

impl Case {
    /// What an architecture's cases start from: a release build of the checks, under QEMU.
    pub const fn new(arch: Arch, link: &'static str, machine: &'static str) -> Self {
        let program = Program::Checks("release");
        Self {
            arch,
            guest: Guest { target: arch.row().bare, program, features: "", link },
            label: "",
            emulator: Emulator::Qemu,
            machine,
            cpu: "",
            setup: "",
            choose: "",
            usable: "",
            raid6: "",
            says: "",
        }
    }

    pub const fn on(self, cpu: &'static str, choose: &'static str, usable: &'static str) -> Self {
        Self { cpu, choose, usable, ..self }
    }

    pub const fn with_raid6(self, raid6: &'static str) -> Self {
        Self { raid6, ..self }
    }

    pub const fn set_up(self, setup: &'static str) -> Self {
        Self { setup, ..self }
    }

    pub const fn built_for(self, label: &'static str, target: &'static str) -> Self {
        Self { label, guest: Guest { target, ..self.guest }, ..self }
    }

    pub const fn running(self, label: &'static str, program: Program) -> Self {
        Self { label, guest: Guest { program, ..self.guest }, ..self }
    }

    pub const fn saying(self, says: &'static str) -> Self {
        Self { says, ..self }
    }

    /// A case whose set-up says `stack`, in three builds: at opt-levels 3 and z, where it has bounds, and in Cargo's
    /// default `dev` profile, where it is only reported. The first shares the other checks' image.
    pub fn on_a_painted_stack(self) -> [Self; 3] {
        let stack_only = Self { guest: Guest { features: "stack-only", ..self.guest }, ..self };
        [
            Self { label: "O3", ..self },
            stack_only.running("Oz", Program::Checks("opt-z")),
            stack_only.running("dev", Program::Checks("dev")),
        ]
    }

    /// The programs and firmware that it needs.
    pub fn tools(&self) -> Vec<Tool> {
        let firmware = self.machine.contains(OVMF.name).then_some(OVMF);
        self.emulator.tools(self.arch).into_iter().chain(firmware).collect()
    }

    /// The architecture, emulator, CPU and set-up: what the case prints as, and FILTER matches.
    pub fn columns(&self) -> [String; 4] {
        let setup = [self.label, self.setup].join(",");
        let setup = Some(setup.trim_matches(',')).filter(|words| !words.is_empty());
        [&self.arch.name(), self.emulator.name(), self.cpu, setup.unwrap_or("default")]
            .map(str::to_owned)
    }
}
