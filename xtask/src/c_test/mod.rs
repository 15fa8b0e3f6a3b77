//! `cargo xtask c-test`: checks what `staticlib` writes. `qemu-test` boots it.

mod bare;
mod hosted;
mod isa_l;
pub mod manual;

use std::cell::LazyCell;

use anyhow::{Result, anyhow};

use self::hosted::Library;
use crate::arch::{self, Arch};
use crate::report;

#[derive(clap::Args, Default)]
pub struct Args {
    /// Check only this architecture's archives.
    #[arg(long)]
    arch: Option<Arch>,
    /// Run only cases whose titles hold these words, such as "hosted".
    filter: Option<String>,
}

pub fn run(Args { arch: only, filter }: Args) -> Result<()> {
    let case = |title: &str, check: &dyn Fn() -> Result<String>| {
        if report::is_selected(title, filter.as_deref()) {
            report::case(title, check());
        }
    };
    for target in Arch::all().map(|arch| arch.row().bare).chain([arch::RISCV64_HARD_FLOAT]) {
        if only.is_none() || only == Some(Arch::of(target)?) {
            case(&format!("{target:34}"), &|| bare::check_archive(target));
        }
    }
    if only.is_none_or(|arch| arch == Arch::Arm) {
        case("Cortex-R gets no misaligned loads", &bare::check_strict_alignment);
    }
    if only.is_some() {
        return Ok(());
    }
    case("the user's flags are honoured", &bare::check_user_flags);
    case("a target that cannot work is refused in one line", &bare::check_refusals);

    let library = LazyCell::new(Library::build);
    let hosted_case = |title: &str, check: fn(&Library) -> Result<String>| {
        let built = || library.as_ref().map_err(|error| anyhow!("{error:#}"));
        case(&format!("hosted: {title}"), &|| check(built()?));
    };
    hosted_case("the archive's needs and notes", hosted::check_archive);
    hosted_case("C, linked statically", |it| hosted::check_program(it, hosted::C, &["-static"]));
    hosted_case("C++", |it| hosted::check_program(it, hosted::CPP, &[]));
    hosted_case("the manual's examples", manual::run_examples);
    hosted_case("the last release's manual, with either header", hosted::check_released);
    hosted_case("a program for ISA-L gives what ISA-L gives", isa_l::compare);
    Ok(())
}
