//! `cargo xtask bench`: gets the peers ready, and runs the benchmark's own package.

use anyhow::Result;
use xshell::cmd;

use crate::arch;
use crate::setup::tool::{self, Tool};
use crate::setup::{self, target};

#[derive(clap::Args)]
pub struct Args {
    /// See `cargo xtask bench --help`.
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<String>,
}

pub fn run(Args { arguments }: Args) -> Result<()> {
    setup::require_x86_64_linux("the benchmark")?;
    let sh = setup::shell()?;

    // The newer ISA-L is the stronger peer.
    let isal = setup::conda("isa-l=2.32.1").map(|prefix| prefix.join("lib/libisal.so")).or_else(
        |error| {
            const DEBIAN: &str = "/usr/lib/x86_64-linux-gnu/libisal.so";
            eprintln!("using Debian's ISA-L: {error:#}");
            tool::require(&[Tool::probed("libisal-dev", "libisal-dev", || {
                std::path::Path::new(DEBIAN).exists()
            })])
            .map(|()| DEBIAN.into())
        },
    )?;

    // Kernel code, compiled as a kernel compiles it, in a form that a user program can load.
    tool::require(&[tool::GCC])?;
    let (out, bare) = (sh.create_dir("target/bench")?, arch::X86_64);
    crate::staticlib::build(bare, &out)?;
    target::Target::require(bare)?
        .rustc(&sh)
        .args([
            "-O",
            "--edition=2024",
            "--crate-type=lib",
            "--emit=obj",
            "xtask/bench/soft_float.rs",
            "--out-dir",
        ])
        .arg(&out)
        .run()?;
    cmd!(sh, "gcc -shared -nostdlib -o {out}/soft_float.so {out}/soft_float.o -Wl,--whole-archive {out}/libraid_xor.a")
        .quiet()
        .run()?;

    cmd!(sh, "cargo run --quiet --release --package raid-xor-bench -- {arguments...}")
        .env("ISAL_LIBRARY", isal)
        .env("SOFT_FLOAT_LIBRARY", out.join("soft_float.so"))
        .quiet()
        .run()?;
    Ok(())
}
