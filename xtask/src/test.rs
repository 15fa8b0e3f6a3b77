//! `cargo xtask test` and `cargo xtask lint`.

use anyhow::Result;
use xshell::cmd;

use crate::arch::{self, Arch};
use crate::setup::shell;
use crate::setup::target::Target;
use crate::{inspect, package, qemu_test};

pub fn run() -> Result<()> {
    lint()?;
    let sh = shell()?;
    heading("host tests");
    // The benchmark has no tests, and its peers take long to build.
    cmd!(sh, "cargo test --quiet --locked --workspace --exclude raid-xor-bench").run()?;
    heading("inspect");
    inspect::run()?;
    heading("package-test");
    package::run()?;
    heading("qemu-test");
    qemu_test::run(qemu_test::Args::default())
}

pub fn lint() -> Result<()> {
    heading("lint");
    let sh = shell()?;
    cmd!(sh, "cargo fmt --all --check").run()?;
    for manifest in ["tests/boot/Cargo.toml", "tests/linux/Cargo.toml"] {
        cmd!(sh, "cargo fmt --check --manifest-path {manifest}").run()?;
    }
    cmd!(sh, "rustfmt --check --edition 2024 xtask/bench/soft_float.rs").run()?;
    cmd!(sh, "cargo check --quiet --locked").run()?;
    cmd!(sh, "cargo clippy --quiet --locked --workspace --all-targets -- -D warnings").run()?;
    cmd!(sh, "cargo doc --quiet --no-deps --workspace --document-private-items")
        .env("RUSTDOCFLAGS", "-D warnings")
        .run()?;

    // Each architecture's half of the library, and of the guest, is compiled only for its target.
    let target_dir = crate::setup::root().join("target/lint");
    for name in Arch::all().map(|arch| arch.row().bare).chain([arch::THUMB]) {
        eprintln!("$ cargo clippy --target {name}");
        let target = Target::require(name)?;
        let clippy =
            || target.cargo(&sh, "clippy", &target_dir, &[]).args(arch::feature_flag(name));
        let deny = ["--", "-D", "warnings"];
        clippy().args(["--package", "raid-xor", "--package", "raid-xor-c"]).args(deny).run()?;
        if Arch::of(name).is_ok() {
            clippy().args(["--manifest-path", "tests/boot/Cargo.toml"]).args(deny).run()?;
        }
    }
    Ok(())
}

fn heading(title: &str) {
    println!("\n== {title}");
}
