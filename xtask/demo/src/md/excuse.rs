//! md's own reasons for a mismatch.

use std::fmt;

/// Why md does not expect parity to be right in some part of an array.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Excuse {
    Unsynced { from: u64 },
    NeverWritten,
    MarkedForResync,
}

impl fmt::Display for Excuse {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unsynced { from } => write!(
                f,
                "md has yet to resync from byte {from}: the array is new, in use, or crashed"
            ),
            Self::NeverWritten => f.write_str(
                "md's lockless bitmap says that this was never written, so md has built no parity",
            ),
            Self::MarkedForResync => {
                f.write_str("md's lockless bitmap says that md has yet to resync this")
            }
        }
    }
}
