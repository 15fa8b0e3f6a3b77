//! XOR's half of the benchmark.

mod cells;
mod field;
mod libraries;
mod linux_style;
mod ours;
mod peers;

pub use self::cells::{Job, Suite, all as cells};
pub use self::field::{against_baseline, against_peers, has_baseline};
pub use self::libraries::Libraries;
