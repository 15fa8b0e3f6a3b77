//! Stands in for Linux's `xor.ko`, so that md and btrfs compute parity with raid-xor.

#[cfg(not(target_arch = "x86_64"))]
compile_error!("this module has a guard only for x86-64: see linux_fpu.rs");

#[cfg(not(CONFIG_UML))]
mod linux_fpu;
mod startup;
mod xor_entry_points;

use kernel::prelude::*;
use raid_xor::{CALIBRATION_SCRATCH, InitReport, XorBlockTemplate};

module! {
    type: Xor,
    name: "xor",
    description: "RAID parity by raid-xor",
    license: "Dual MIT/GPL",
}

/// How each line of the crate's reports starts.
const PREFIX: &[u8] = b"xor: ";

struct Xor;

impl kernel::Module for Xor {
    fn init(_: &'static ThisModule) -> Result<Self> {
        pr_info!("raid-xor stands in for Linux's XOR\n");
        let report = detect();
        match startup::requested_template(raid_xor::xor_templates, XorBlockTemplate::name)? {
            Some(template) => {
                raid_xor::xor_force(template);
                pr_info!("using {}, as template= asks\n", raid_xor::xor_active().name());
            }
            None => {
                startup::log(PREFIX, format_args!("{report}"))?;
                calibrate()?;
            }
        }
        Ok(Self)
    }
}

#[cfg(not(CONFIG_UML))]
fn detect() -> InitReport {
    raid_xor::arch_xor_init::<linux_fpu::LinuxFpu>()
}

#[cfg(CONFIG_UML)]
fn detect() -> InitReport {
    // SAFETY: User-Mode Linux is a process. Its interrupts are signals, round which the host saves
    // all vector state, and its programs keep theirs in other processes.
    unsafe { raid_xor::arch_xor_init_unguarded(raid_xor::Cpu::detect()) }
}

/// Races the candidates. As in Linux, there are none where init chose AVX or better.
fn calibrate() -> Result {
    let mut scratch = VVec::from_elem(0, CALIBRATION_SCRATCH, GFP_KERNEL)?;
    // SAFETY: any task may read the clock.
    let now_ns = || unsafe { kernel::bindings::ktime_get() } as u64;
    let race = raid_xor::calibrate_xor_blocks(now_ns, &mut scratch).map_err(|_| EINVAL)?;
    if race.results().next().is_some() {
        startup::log(PREFIX, format_args!("{race}"))?;
    }
    Ok(())
}
