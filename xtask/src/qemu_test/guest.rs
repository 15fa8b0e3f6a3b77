//! Builds the guests' images.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;

use anyhow::{Context, Result};
use rayon::prelude::*;

use super::c_guest;
use super::case::{Case, Guest, Program};
use crate::arch;
use crate::setup::target::Target;
use crate::setup::{capture, root, shell};

pub fn build_all(guests: BTreeSet<Guest>) -> BTreeMap<Guest, Result<Vec<u8>>> {
    // rustup cannot add two targets at once.
    let setting_up = Mutex::new(());
    let build = |guest: Guest| match guest.program {
        Program::Checks(profile) => {
            let target = setting_up.lock().map(|_alone| Target::require(guest.target));
            build_rust(guest, &target.expect("no set-up panics")?, profile)
        }
        Program::C => {
            let _alone = setting_up.lock();
            c_guest::build(guest)
        }
    };
    guests.into_iter().par_bridge().map(|guest| (guest, build(guest))).collect()
}

fn build_rust(guest: Guest, target: &Target, profile: &str) -> Result<Vec<u8>> {
    let Guest { features, link, .. } = guest;
    // Builds that shared a folder would wait for each other, and write the same file.
    let target_dir = root().join("target/guests").join([guest.target, features].join("+"));
    let sh = shell()?;
    let cargo = target
        .cargo(&sh, "rustc", &target_dir, &["-Dwarnings", "-Crelocation-model=static"])
        .args(["--locked", "--manifest-path", "tests/boot/Cargo.toml"])
        .args(["--profile", profile, "--features", features])
        .args(arch::feature_flag(guest.target))
        .arg("--")
        .args(link.split_whitespace().map(|argument| format!("-Clink-arg={argument}")));
    capture(cargo)?;
    let folder = target.output(&target_dir, if profile == "dev" { "debug" } else { profile });
    let name = if guest.target == arch::UEFI { "guest.efi" } else { "guest" };
    Ok(sh.read_binary_file(folder.join(name))?)
}

/// `image` with the case written over the marker in its command line.
pub fn with_command_line(
    image: &[u8],
    Case { setup, choose, usable, raid6, .. }: &Case,
) -> Result<Vec<u8>> {
    const MARKER: &[u8] = b"<command line>  ";
    let line = format!("setup={setup} choose={choose} usable={usable} raid6={raid6} ");
    let start = image.windows(MARKER.len()).position(|bytes| bytes == MARKER);
    let mut image = image.to_vec();
    image[start.context("the guest has no command line")?..][..line.len()]
        .copy_from_slice(line.as_bytes());
    Ok(image)
}
