//! `cargo xtask demo`, run as a user runs it.

mod md;
mod plain;
mod run;
