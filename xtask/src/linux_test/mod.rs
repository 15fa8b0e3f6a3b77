//! `cargo xtask linux-test`: runs Linux's RAID 5 and its KUnit test on examples/linux.

mod guest;
mod host;
mod kernel;
mod kunit;
mod md;
mod module;
mod source;

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use self::guest::Guest;
use self::kernel::{Kernel, Platform};
use self::source::Source;
use crate::arch::Arch;
use crate::report;
use crate::setup::{require_x86_64_linux, tool};

#[derive(clap::Args, Default)]
pub struct Args {
    /// A clean Linux source tree, 6.12 or later. It is built elsewhere. [default: Debian's 6.12 for
    /// QEMU, and its newest 7.x for User-Mode Linux]
    #[arg(long, value_name = "DIR")]
    kernel_src: Option<PathBuf>,
    /// Run no test, but KUnit's benchmark for the stock module and for ours.
    #[arg(long)]
    bench: bool,
}

pub fn run(args: Args) -> Result<()> {
    require_x86_64_linux("linux-test")?;
    let own = || args.kernel_src.as_deref().map(Source::own).transpose();
    let (for_qemu, for_uml) = (own()?, own()?);
    tool::offer(&[kernel::TOOLS, &[Arch::X86_64.row().qemu_system]].concat());
    if args.bench {
        return benchmark(for_uml.map_or_else(Source::debian_7, Ok)?);
    }
    rayon::join(
        || {
            let outcome = for_qemu.map_or_else(Source::debian_6_12, Ok).and_then(in_qemu);
            outcome.unwrap_or_else(|error| report::stopped("md qemu", &error));
        },
        || {
            if for_uml.as_ref().is_none_or(Source::has_lib_raid) {
                let outcome = for_uml.map_or_else(Source::debian_7, Ok).and_then(in_uml);
                outcome.unwrap_or_else(|error| report::stopped("kunit and md uml", &error));
            }
        },
    );
    Ok(())
}

/// The folder of Debian's Linux 6.12, which is fetched and unpacked the first time.
pub fn long_term_source() -> Result<PathBuf> {
    Ok(Source::debian_6_12()?.path)
}

fn in_qemu(source: Source) -> Result<()> {
    tool::require(&[Arch::X86_64.row().qemu_system])?;
    let work = &tempfile::tempdir()?;
    let (guest, example) = &prepare(source, Platform::Qemu, work.path())?;
    rayon::scope(|cases| {
        for machine in md::EMULATED {
            cases.spawn(move |_| {
                case("md", guest, machine.cpu, md::life_cycle(guest, example, machine));
            });
        }
        cases.spawn(|_| {
            let (module, machine) = (module::plain_c(&guest.kernel, work.path()), md::EMULATED[0]);
            let outcome = module.and_then(|module| md::life_cycle(guest, &module, machine));
            case("md", guest, "max, plain C", outcome);
        });
        let wrong = module::wrong_template(&guest.kernel, work.path());
        case("md", guest, "max, wrong", wrong.and_then(|it| md::must_fail(guest, &it, "max")));
    });
    Ok(())
}

fn in_uml(source: Source) -> Result<()> {
    let work = &tempfile::tempdir()?;
    let (guest, example) = &prepare(source, Platform::Uml, work.path())?;
    rayon::scope(|cases| {
        for (template, runs_here) in host::templates() {
            cases.spawn(move |_| {
                case("kunit", guest, template, kunit::test(guest, example, template, runs_here));
            });
        }
        case("md", guest, "host", md::life_cycle(guest, example, md::Machine::host()));
        case("load", guest, "template=nonsense", kunit::must_refuse(guest, example, "nonsense"));
        let wrong = &module::wrong_template(&guest.kernel, work.path())?;
        case("kunit", guest, "wrong", kunit::must_fail(guest, wrong));
        case("md", guest, "host, wrong", md::must_fail(guest, wrong, "host"));
        Ok(())
    })
}

fn benchmark(source: Source) -> Result<()> {
    ensure!(source.has_lib_raid(), "Linux {} has no benchmark for XOR", source.version);
    let work = tempfile::tempdir()?;
    let (guest, example) = prepare(source, Platform::Uml, work.path())?;
    let templates = host::templates().into_iter().filter(|&(_, runs_here)| runs_here);
    let simd: Vec<_> = templates.map(|it| it.0).filter(|name| !name.contains("regs")).collect();
    kunit::benchmark(&guest, &example, &simd)
}

/// Builds a kernel, its guest, and the example module.
fn prepare(source: Source, platform: Platform, work: &Path) -> Result<(Guest, PathBuf)> {
    let kernel = Kernel::require(source, platform)?;
    let example = module::example(&kernel, work)?;
    let modules = module::stock_and_counter(&kernel, work)?;
    let guest = Guest::new(kernel, modules)?;
    case("build", &guest, "xor.ko", module::check_size(&example));
    Ok((guest, example))
}

fn case(kind: &str, guest: &Guest, detail: &str, outcome: Result<String>) {
    let (platform, version) = (guest.kernel.platform.name(), &guest.kernel.source.version);
    report::case(&format!("{kind:5} {platform:4} {version:8} {detail:17}"), outcome);
}
