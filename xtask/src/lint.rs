//! `cargo xtask lint`: rustfmt, clippy, cargo check, rustdoc and actionlint, with warnings denied.

use anyhow::Result;
use xshell::{Cmd, Shell, cmd};

use crate::arch::{self, Arch};
use crate::setup::target::Target;
use crate::setup::{capture, conda, root, shell};
use crate::{report, users};

const DENY: [&str; 3] = ["--", "-D", "warnings"];

pub fn run() -> Result<()> {
    run_for_host()?;
    let sh = shell()?;
    report::case("actionlint", check_workflow(&sh));
    // Each architecture's half of the library, and of the guest, is compiled only for its target.
    for name in Arch::all().map(|arch| arch.row().bare).chain([arch::UEFI]) {
        report::case(&format!("clippy and rustdoc for {name}"), check_bare(&sh, name));
    }
    Ok(())
}

/// The lints that need no other target.
pub fn run_for_host() -> Result<()> {
    let sh = shell()?;
    report::case("rustfmt", check_format(&sh));
    report::case("cargo check", capture(cmd!(sh, "cargo check --quiet --locked")));
    let host = [
        cmd!(sh, "cargo clippy --quiet --locked --workspace --all-targets"),
        cmd!(sh, "cargo clippy --quiet --target-dir target/lint --features=std --bin checked")
            .args(users::MANIFEST),
    ];
    report::case("clippy for the host", deny_warnings(host));
    let rustdoc = cmd!(sh, "cargo doc --quiet --no-deps --workspace --document-private-items");
    report::case("rustdoc", capture(rustdoc.env("RUSTDOCFLAGS", "-D warnings")));
    Ok(())
}

/// Every Rust file, whichever package or kernel build it belongs to.
fn check_format(sh: &Shell) -> Result<String> {
    let files = ignore::Walk::new(root()).map(|entry| Ok(entry?.into_path()));
    let mut files = files.collect::<Result<Vec<_>>>()?;
    files.retain(|path| path.extension().is_some_and(|extension| extension == "rs"));
    capture(cmd!(sh, "rustfmt --check --edition 2024").args(files))
}

fn check_workflow(sh: &Shell) -> Result<String> {
    let actionlint = conda("actionlint=1.7.12")?.join("bin/actionlint");
    capture(cmd!(sh, "{actionlint} .github/workflows/ci.yml"))
}

fn check_bare(sh: &Shell, name: &str) -> Result<String> {
    let (target, target_dir) = (Target::require(name)?, root().join("target/lint"));
    let cargo = |verb| target.cargo(sh, verb, &target_dir, &[]).args(arch::feature_flag(name));
    let guest = || cargo("clippy").args(["--manifest-path", "tests/boot/Cargo.toml"]);
    let mut runs = vec![
        cargo("clippy").args(["--package", "raid-xor", "--package", "raid-xor-c"]),
        cargo("clippy").args(users::MANIFEST).args(["--bin", "bare", "--bin", "interpreted"]),
        guest(),
    ];
    // Any x86 target with 32-bit pointers will do for this, and needs no `core` of its own.
    if name == arch::X86 {
        runs.push(cargo("clippy").args(users::MANIFEST).args(["--bin", "x32"]));
    }
    if name == arch::RISCV64 {
        runs.push(guest().arg("--features=machine-mode"));
        runs.push(cargo("clippy").args([
            "--package",
            "raid-xor-bench-instructions",
            "--features=riscv64",
        ]));
    }
    deny_warnings(runs)?;

    let flags = ["-Dwarnings".to_owned()].into_iter().chain(target.sysroot_flag());
    let rustdoc =
        cargo("doc").args(["--package", "raid-xor", "--no-deps", "--document-private-items"]);
    capture(rustdoc.env("CARGO_ENCODED_RUSTDOCFLAGS", flags.collect::<Vec<_>>().join("\x1f")))
}

fn deny_warnings<'a>(runs: impl IntoIterator<Item = Cmd<'a>>) -> Result<String> {
    runs.into_iter().map(|clippy| capture(clippy.args(DENY))).collect()
}
