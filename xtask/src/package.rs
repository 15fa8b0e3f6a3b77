//! `cargo xtask package-test`: uses the crate from new projects outside the checkout.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use raid_xor::Features;
use regex::Regex;
use xshell::{Shell, cmd};

use crate::arch::{self, Arch};
use crate::qemu_test::emulator;
use crate::report;
use crate::setup::target::Target;
use crate::setup::toolchain::Toolchain;
use crate::setup::{capture, root, shell, tool};
use crate::test_log::TestLog;

pub fn run() -> Result<()> {
    let sh = shell()?;
    let work = sh.create_temp_dir()?;
    let work = work.path();
    let package = unpack(&sh, work)?;
    let repository = commit_a_copy(&sh, work)?;

    report::case("the package's own tests", run_own_tests(&sh, &package));

    let readme = sh.read_file("README.md")?;
    let example = readme.split("```rust\n").nth(1).and_then(|rest| rest.split("```").next());
    let example = example.context("the README has no example")?;

    let (pinned, oldest) = (Toolchain::pinned(), Toolchain::oldest());
    let from_package = format!("raid-xor = {{ path = {package:?} }}");
    let cases = [
        ("the package", &pinned, from_package.clone()),
        (
            "a git URL",
            &pinned,
            format!("raid-xor = {{ git = \"file://{}\" }}", repository.display()),
        ),
        (
            "the package and bitflags 2.9.1",
            &pinned,
            format!("{from_package}\nbitflags = \"=2.9.1\""),
        ),
        (
            "the package, Rust 1.85 and SIMD",
            &oldest,
            from_package.replace(" }", ", features = [\"std\"] }"),
        ),
    ];
    for (index, (title, tools, dependencies)) in cases.into_iter().enumerate() {
        let project = work.join(index.to_string());
        let manifest = format!(
            "[package]\nname = \"user\"\nedition = \"2024\"\n[dependencies]\n{dependencies}\n"
        );
        sh.write_file(project.join("Cargo.toml"), manifest)?;
        // As written it is for a kernel, and runs scalar code here.
        let with_simd = dependencies.contains("\"std\"");
        let guard = if with_simd { " shim::HostFpu as KernelFpu, " } else { " KernelFpu, " };
        sh.write_file(project.join("src/main.rs"), example.replace(" KernelFpu, ", guard))?;
        let _outside = sh.push_dir(&project);
        let title = format!("the README's example, with {title}");
        match tools {
            Ok(tools) => {
                let run = tools.cargo(&sh).arg("run").env("RUSTFLAGS", "-Dwarnings");
                let outcome = capture(run).and_then(|report| {
                    let has_simd = raid_xor::Cpu::detect()
                        .features()
                        .intersects(Features::SSSE3 | Features::NEON);
                    ensure!(!(with_simd && has_simd && report.contains("using int")), "{report}");
                    Ok(String::new())
                });
                report::case(&title, outcome);
            }
            Err(error) => report::stopped(&title, error),
        }
    }
    for (index, guide) in
        ["docs/first-kernel.md", "tests/released/first-kernel.md"].iter().enumerate()
    {
        let outcome = follow_the_guide(&sh, guide, &work.join(format!("kernel{index}")), &package);
        report::case(&format!("{guide}, built and booted"), outcome);
    }
    Ok(())
}

/// As a distribution does. Packaging drops the dependency on itself that turns `std` on for tests.
fn run_own_tests(sh: &Shell, package: &Path) -> Result<String> {
    // The checkout's folder has the test dependencies built already.
    let cargo =
        Toolchain::pinned()?.cargo(sh).args(["test", "--target-dir"]).arg(root().join("target"));
    Ok(TestLog::of(cargo.arg("--manifest-path").arg(package.join("Cargo.toml")))?.to_string())
}

/// Writes out each file that the guide shows, builds the kernel, and boots it.
fn follow_the_guide(sh: &Shell, guide: &str, project: &Path, package: &Path) -> Result<String> {
    let guide = sh.read_file(guide)?;
    for file in Regex::new(r"(?s)\n`([\w./]+)`:\n\n```\w*\n(.*?)```")?.captures_iter(&guide) {
        sh.write_file(
            project.join(&file[1]),
            file[2].replace("\"../raid-xor\"", &format!("{package:?}")),
        )?;
    }
    let (target, tools) = (Target::require(arch::X86_64)?, Toolchain::pinned()?);
    let sysroot = target.sysroot_flag().map(|flag| format!("--config=build.rustflags=[{flag:?}]"));
    let _outside = sh.push_dir(project);
    capture(tools.cargo(sh).args(["build", "--release"]).args(sysroot))?;

    tool::require(&[Arch::X86_64.row().qemu_system])?;
    let mut qemu = emulator::qemu(Arch::X86_64, "max");
    qemu.args([
        "-device",
        "isa-debug-exit,iobase=0xf4",
        "-kernel",
        "target/x86_64-unknown-none/release/kernel",
    ]);
    let transcript = emulator::run(qemu, project)?;
    let as_shown = !transcript.serial.is_empty()
        && guide.contains(&format!("```text\n{}```", transcript.serial));
    if !as_shown {
        transcript.print();
    }
    ensure!(as_shown, "the guide shows other output");
    Ok(String::new())
}

/// Runs `cargo package`, and returns the folder that its archive unpacks to.
fn unpack(sh: &Shell, work: &Path) -> Result<PathBuf> {
    let files = cmd!(sh, "cargo package --quiet --allow-dirty --list").read()?;
    let belongs = |file: &str| {
        let top = ["Cargo.", "LICENSE-", "README.md", "CHANGELOG.md", ".cargo_vcs_info.json"];
        let folders = ["src/", "docs/", "examples/raid.rs"];
        top.iter().chain(&folders).any(|start| file.starts_with(start))
            && !file.starts_with("src/c/")
    };
    let strays: Vec<_> = files.lines().filter(|file| !belongs(file)).collect();
    ensure!(strays.is_empty(), "the package holds {strays:?}");
    for page in sh.read_dir("docs")? {
        let page = page.strip_prefix(sh.current_dir())?;
        ensure!(files.lines().any(|file| page == file), "the package lacks {}", page.display());
    }

    cmd!(sh, "cargo package --quiet --allow-dirty --no-verify --target-dir {work}")
        .quiet()
        .run()?;
    let archives = sh.read_dir(work.join("package"))?;
    let archive = archives
        .iter()
        .find(|path| path.extension().is_some_and(|it| it == "crate"))
        .context("no package")?;
    println!(
        "the package has {} files in {} bytes",
        files.lines().count(),
        archive.metadata()?.len()
    );
    cmd!(sh, "tar -xf {archive} -C {work}").quiet().run()?;
    Ok(work.join(archive.file_stem().context("no package")?))
}

/// A repository of the working tree as it is now, committed or not.
fn commit_a_copy(sh: &Shell, work: &Path) -> Result<PathBuf> {
    let (repository, tree) = (work.join("repository"), root());
    cmd!(sh, "git init --quiet --bare {repository}").quiet().run()?;
    let git = || {
        cmd!(sh, "git --git-dir {repository} --work-tree {tree} -c user.name=test -c user.email=test@example.com").quiet()
    };
    git().args(["add", "--all"]).run()?;
    git().args(["commit", "--quiet", "--no-gpg-sign", "--no-verify", "--message", "copy"]).run()?;
    Ok(repository)
}
