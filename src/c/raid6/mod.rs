//! RAID 6. No XOR function calls it, so a program that uses only XOR links none of it.

mod jobs;
mod set_up;

pub use jobs::*;
pub use set_up::*;
