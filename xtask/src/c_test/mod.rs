//! `cargo xtask c-test`: checks what `staticlib` writes. `qemu-test` boots it.

mod bare;
mod hosted;

use anyhow::Result;

use crate::arch::{self, Arch};
use crate::report;

#[derive(clap::Args, Default)]
pub struct Args {
    /// Check only this architecture's archives.
    #[arg(long)]
    arch: Option<Arch>,
}

pub fn run(Args { arch: only }: Args) -> Result<()> {
    for target in Arch::all().map(|arch| arch.row().bare).chain([arch::RISCV64_HARD_FLOAT]) {
        if only.is_none() || only == Some(Arch::of(target)?) {
            report::case(&format!("{target:34}"), bare::check_archive(target));
        }
    }
    if only.is_none() {
        report::case("the user's flags are honoured", bare::check_user_flags());
        report::case("a target that cannot work is refused in one line", bare::check_refusals());
        report::case("hosted C", hosted::check(hosted::C));
        report::case("hosted C++", hosted::check(hosted::CPP));
    }
    Ok(())
}
