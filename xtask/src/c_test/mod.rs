//! `cargo xtask c-test`: checks what `staticlib` writes. `qemu-test` boots it.

mod bare;
mod hosted;

use anyhow::Result;

use crate::arch::{self, Arch};
use crate::report;

pub fn run() -> Result<()> {
    for target in Arch::all().map(|arch| arch.row().bare).chain([arch::RISCV64_HARD_FLOAT]) {
        report::case(&format!("{target:34}"), bare::check_archive(target));
    }
    report::case("the user's flags are honoured", bare::check_user_flags());
    report::case("a target that cannot work is refused in one line", bare::check_refusals());
    report::case("hosted C", hosted::check(hosted::C));
    report::case("hosted C++", hosted::check(hosted::CPP));
    Ok(())
}
