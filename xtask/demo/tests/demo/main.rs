//! `cargo xtask demo`, run as a user runs it.

mod acceptance;
mod excuses;
mod md;
mod partitions;
mod plain;
mod raid6;
mod run;
mod sets;
