//! RAID 6's half of the benchmark.

mod cells;
mod coder;
mod field;
mod isa;
mod isal;
mod libraries;
mod linux;
mod oracle;
mod ours;
mod rusty;

pub use self::cells::{Job, all as cells};
pub use self::field::against_peers;
pub use self::libraries::Libraries;
