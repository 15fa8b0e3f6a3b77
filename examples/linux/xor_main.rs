//! Stands in for Linux's `xor.ko`, so that md and btrfs compute parity with raid-xor.

#[cfg(not(target_arch = "x86_64"))]
compile_error!("this module has a guard only for x86-64: see linux_fpu.rs");

mod entry_points;
#[cfg(not(CONFIG_UML))]
mod linux_fpu;

use core::fmt::Arguments;

use kernel::prelude::*;
use kernel::str::{BStr, CString};
use raid_xor::{CALIBRATION_SCRATCH, InitReport};

module! {
    type: Xor,
    name: "xor",
    description: "RAID parity by raid-xor",
    license: "Dual MIT/GPL",
}

extern "C" {
    /// The `template=` parameter, in exports.c.
    static xor_template_name: *const u8;
}

struct Xor;

impl kernel::Module for Xor {
    fn init(_: &'static ThisModule) -> Result<Self> {
        pr_info!("raid-xor stands in for Linux's XOR\n");
        let report = detect();
        // SAFETY: it is always a C string, and read-only once the module is loaded.
        match unsafe { CStr::from_char_ptr(xor_template_name.cast()) }.to_str() {
            Ok("") => {
                log(format_args!("{report}"))?;
                calibrate()?;
            }
            name => force(name.unwrap_or("?"))?,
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
        log(format_args!("{race}"))?;
    }
    Ok(())
}

fn force(name: &str) -> Result {
    let Some(template) = raid_xor::xor_find(name) else {
        pr_err!("template={} is not one that this machine can run:\n", name);
        raid_xor::xor_templates().for_each(|usable| pr_err!("   {}\n", usable.name()));
        return Err(EINVAL);
    };
    raid_xor::xor_force(template);
    pr_info!("using {}, as template= asks\n", raid_xor::xor_active().name());
    Ok(())
}

/// Logs each line of a report by itself. `pr_info!` supplies the "xor: ".
fn log(report: Arguments<'_>) -> Result {
    for line in CString::try_from_fmt(report)?.to_str()?.as_bytes().split(|&byte| byte == b'\n') {
        pr_info!("{}\n", BStr::from_bytes(line.strip_prefix(b"xor: ").unwrap_or(line)));
    }
    Ok(())
}
