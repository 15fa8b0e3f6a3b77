//! The command line. xtask reads it too, to know what to prepare.

use std::path::PathBuf;

/// Time the jobs beside ISA-L, rusty_erasure, Linux's RAID 6 and Linux-style XOR loops.
#[derive(clap::Parser)]
pub struct Args {
    /// Fewer rounds: quicker, and noisier.
    #[arg(long)]
    pub quick: bool,
    /// Draws the random shapes and the buffers' places.
    #[arg(long, default_value_t = 1)]
    pub seed: u64,
    /// Where to write results.json and chart.svg.
    #[arg(long, value_name = "DIR", default_value = "target/bench")]
    pub out: PathBuf,
    /// Time XOR against another checkout or a git revision, in place of the peers.
    #[arg(long, value_name = "DIR|REVISION")]
    pub baseline: Option<PathBuf>,
    /// Run only cells whose name has all these words, such as "grid xor_check 4096B hot". Commas
    /// give alternatives, as in "guard,sector". "xor" and "raid6" select all of one kind, and
    /// "chosen" the cells that force no template. "instructions" alone counts riscv64's.
    pub filter: Vec<String>,
}
