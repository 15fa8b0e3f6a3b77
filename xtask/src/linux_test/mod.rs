//! `cargo xtask linux-test`: runs Linux's RAID 5, RAID 6 and KUnit tests on examples/linux.

mod bench;
mod drop_in;
mod guest;
mod host;
mod kbuild;
mod kernel;
mod kunit;
mod md;
mod module;
mod source;

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use self::guest::Guest;
use self::kernel::{Kernel, Platform};
use self::kunit::Suite;
use self::md::Machine;
use self::module::Module;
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
    /// Run no test, but time our modules beside the stock ones: in KUnit's benchmarks, and in a RAID 6
    /// that has lost two disks.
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
    let (guest, ours) = &prepare(source, Platform::Qemu, work.path())?;
    rayon::scope(|cases| {
        for module in Module::BOTH {
            for machine in Machine::emulated(module) {
                cases.spawn(move |_| {
                    case(
                        "md",
                        guest,
                        module,
                        machine.cpu,
                        md::must_pass(guest, module, ours, &machine),
                    );
                });
            }
        }
        let machine = &Machine::emulated(Module::Xor)[0];
        let outcome = kbuild::plain_c(&guest.kernel, work.path())
            .and_then(|file| md::must_pass(guest, Module::Xor, &[file], machine));
        case("md", guest, Module::Xor, "max, plain C", outcome);
    });
    Ok(())
}

fn in_uml(source: Source) -> Result<()> {
    let work = &tempfile::tempdir()?;
    let (guest, ours) = &prepare(source, Platform::Uml, work.path())?;
    // Debian's tree must have both suites. A user's own may be older.
    let source = &guest.kernel.source;
    let has_kunit = |module: Module| !source.is_own || source.lib_raid_has(module.kunit_option());
    rayon::scope(|cases| {
        for module in Module::BOTH {
            let suite = Suite { guest, module, ours };
            for (template, _) in host::templates(module).into_iter().filter(|_| has_kunit(module)) {
                cases.spawn(move |_| {
                    case("kunit", guest, module, template, suite.must_pass(template))
                });
            }
            cases.spawn(move |_| {
                case(
                    "md",
                    guest,
                    module,
                    "host",
                    md::must_pass(guest, module, ours, &Machine::host(module)),
                );
                case("load", guest, module, "template=nonsense", suite.must_refuse("nonsense"));
            });
        }
        // These test the tests, so one kernel is enough, and this one boots faster.
        for (module, wrong) in
            Module::BOTH.into_iter().zip(kbuild::wrong(&guest.kernel, work.path())?)
        {
            let ours = &[wrong];
            if has_kunit(module) {
                case("kunit", guest, module, "wrong", Suite { guest, module, ours }.must_fail());
            }
            case("md", guest, module, "host, wrong", md::must_fail(guest, module, ours));
        }
        Ok(())
    })
}

fn benchmark(source: Source) -> Result<()> {
    let has_both = Module::BOTH.iter().all(|module| source.lib_raid_has(module.benchmark_option()));
    ensure!(has_both, "Linux {} lacks KUnit's benchmarks of RAID, which 7.3 has", source.version);
    let work = tempfile::tempdir()?;
    let (guest, ours) = prepare(source, Platform::Uml, work.path())?;
    bench::run(&guest, &ours)
}

/// Builds a kernel, its guest, and the example's two modules.
fn prepare(source: Source, platform: Platform, work: &Path) -> Result<(Guest, [PathBuf; 2])> {
    let kernel = Kernel::require(source, platform)?;
    let folder = kbuild::example(&kernel, work)?;
    let modules = kbuild::stock_and_counter(&kernel, work)?;
    let guest = Guest::new(kernel, modules)?;
    for module in Module::BOTH {
        case("build", &guest, module, "", drop_in::check(&guest.kernel, module, &folder));
    }
    Ok((guest, kbuild::both_in(&folder)))
}

fn case(kind: &str, guest: &Guest, module: Module, detail: &str, outcome: Result<String>) {
    let (platform, version) = (guest.kernel.platform.name(), &guest.kernel.source.version);
    let module = module.name();
    report::case(&format!("{kind:5} {platform:4} {version:8} {module:8} {detail:17}"), outcome);
}
