//! Builds the guests' images.

use anyhow::{Context, Result};

use super::c_guest;
use super::case::{Case, Guest, Program};
use crate::boot_package::Build;

pub fn build(guest: Guest) -> Result<Vec<u8>> {
    let Guest { target, program, features, link } = guest;
    let Program::Checks(profile) = program else { return c_guest::build(guest) };
    let link = &link.split_whitespace().collect::<Vec<_>>();
    Ok(std::fs::read(Build { program: "guest", target, profile, features, link }.run()?)?)
}

/// `image` with the case written over the marker in its command line.
pub fn with_command_line(
    image: &[u8],
    Case { setup, choose, usable, .. }: &Case,
) -> Result<Vec<u8>> {
    const MARKER: &[u8] = b"<command line>  ";
    let line = format!("setup={setup} choose={choose} usable={usable} ");
    let start = image.windows(MARKER.len()).position(|bytes| bytes == MARKER);
    let mut image = image.to_vec();
    image[start.context("the guest has no command line")?..][..line.len()]
        .copy_from_slice(line.as_bytes());
    Ok(image)
}
