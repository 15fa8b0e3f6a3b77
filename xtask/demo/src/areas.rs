//! The bytes that parity covers.

use std::collections::HashMap;

use anyhow::{Result, bail, ensure};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::member::Member;

/// How much of each member is in memory at once.
pub const PIECE: usize = 64 * 1024;

/// Where one member keeps its data and parity.
pub struct Area<'a> {
    pub member: &'a Member,
    pub start: u64,
}

/// An area of each member, all of one length.
pub struct Areas<'a> {
    each: Vec<Area<'a>>,
    len: u64,
}

impl<'a> Areas<'a> {
    /// Refuses areas that would pass a check without proving anything, or cannot be read whole.
    pub fn new(each: Vec<Area<'a>>, len: u64) -> Result<Self> {
        ensure!(each.len() >= 2, "an array has two members or more");
        ensure!(len > 0, "the members hold no bytes to check");
        for Area { member, start } in &each {
            let end = start.saturating_add(len);
            ensure!(
                member.len >= end,
                "{member} is truncated: it is {} bytes long, but its data ends at byte {end}",
                member.len
            );
        }
        Ok(Self { each, len })
    }

    /// All of each member.
    pub fn whole(members: &'a [Member]) -> Result<Self> {
        let mut counts = HashMap::<u64, usize>::new();
        for member in members {
            *counts.entry(member.len).or_default() += 1;
        }
        let usual = members.iter().rev().max_by_key(|member| counts[&member.len]);
        let len = usual.map_or(0, |usual| usual.len);
        if let Some((odd, usual)) = members.iter().find(|member| member.len != len).zip(usual) {
            bail!("{odd} is {} bytes long, but {usual} is {len}", odd.len);
        }
        Self::new(members.iter().map(|member| Area { member, start: 0 }).collect(), len)
    }

    pub fn each(&self) -> &[Area<'a>] {
        &self.each
    }

    pub fn bytes_each(&self) -> u64 {
        self.len
    }

    /// Reads the areas once, and gives `work` each offset in turn, with a piece of every area from
    /// there. On a terminal it shows progress.
    pub fn read_in_pieces(&self, mut work: impl FnMut(u64, &[&[u8]]) -> Result<()>) -> Result<()> {
        let style = ProgressStyle::with_template("{wide_bar} {bytes}/{total_bytes}, {eta} left")?;
        let progress =
            ProgressBar::new(self.len).with_style(style).with_finish(ProgressFinish::AndClear);
        let mut buffer = vec![0; self.each.len() * PIECE];
        for offset in (0..self.len).step_by(PIECE) {
            let len = (self.len - offset).min(PIECE as u64);
            let mut pieces = Vec::new();
            for (area, piece) in self.each.iter().zip(buffer.chunks_mut(len as usize)) {
                area.member.read_at(area.start + offset, piece)?;
                pieces.push(&*piece);
            }
            work(offset, &pieces)?;
            progress.inc(len);
        }
        Ok(())
    }

    /// Whether these look like whole disks, whose partitions are the real members.
    pub fn all_start_with_a_partition_table(&self) -> Result<bool> {
        for Area { member, start } in &self.each {
            // A GPT disk also has the MBR's signature.
            if *start > 0 || member.peek(510, 2)? != [0x55, 0xAA] {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
