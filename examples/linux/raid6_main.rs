//! Stands in for Linux's `raid6_pq.ko`, so that md and btrfs compute RAID 6 with raid-xor.

#[cfg(not(target_arch = "x86_64"))]
compile_error!("this module has a guard only for x86-64: see linux_fpu.rs");

#[cfg(not(CONFIG_UML))]
mod linux_fpu;
mod raid6_entry_points;
mod raid6_tables;
mod startup;

use kernel::prelude::*;
use raid_xor::Cpu;
use raid_xor::raid6::{self, Report, Template};

module! {
    type: Raid6,
    name: "raid6_pq",
    description: "RAID 6 parity and recovery by raid-xor",
    license: "Dual MIT/GPL",
}

/// How each line of the crate's report starts.
const PREFIX: &[u8] = b"raid6: ";

struct Raid6;

impl kernel::Module for Raid6 {
    fn init(_: &'static ThisModule) -> Result<Self> {
        pr_info!("raid-xor stands in for Linux's RAID 6\n");
        let report = detect();
        match startup::requested_template(raid6::templates, Template::name)? {
            Some(template) => {
                raid6::force(template);
                pr_info!("using {}, as template= asks\n", raid6::active().name());
            }
            None => startup::log(PREFIX, format_args!("{report}"))?,
        }
        Ok(Self)
    }
}

#[cfg(not(CONFIG_UML))]
fn detect() -> Report {
    raid6::init::<linux_fpu::LinuxFpu>(Cpu::detect())
}

#[cfg(CONFIG_UML)]
fn detect() -> Report {
    // SAFETY: User-Mode Linux is a process. Its interrupts are signals, round which the host saves
    // all vector state, and its programs keep theirs in other processes.
    unsafe { raid6::init_unguarded(Cpu::detect()) }
}
