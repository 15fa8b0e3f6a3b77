//! `cargo xtask package-test`: uses the crate from new projects outside the checkout.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use regex::Regex;
use xshell::{Shell, cmd};

use crate::arch::{self, Arch};
use crate::qemu_test::emulator;
use crate::report;
use crate::setup::target::{Target, rustup};
use crate::setup::{conda, shell, tool};

const OLDEST_RUST: &str = "1.85.0";

pub fn run() -> Result<()> {
    let sh = shell()?;
    let work = sh.create_temp_dir()?;
    let work = work.path();
    let package = unpack(&sh, work)?;
    let repository = commit_a_copy(&sh, work)?;

    let readme = sh.read_file("README.md")?;
    let example = readme.split("```rust\n").nth(1).and_then(|rest| rest.split("```").next());
    let example = example.context("the README has no example")?;

    let (pinned, oldest) = (toolchain(&sh, None)?, oldest_toolchain(&sh)?);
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
            "the package and Rust 1.85",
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
        sh.write_file(project.join("src/main.rs"), example)?;
        let _outside = sh.push_dir(&project);
        let run = cmd!(sh, "{tools}/cargo run --quiet")
            .env("RUSTC", tools.join("rustc"))
            .env("RUSTFLAGS", "-Dwarnings");
        let outcome = run.quiet().ignore_stdout().run().map(|()| String::new());
        report::case(&format!("the README's example, with {title}"), outcome.map_err(Into::into));
    }
    let outcome = follow_the_guide(&sh, &work.join("kernel"), &package);
    report::case("docs/first-kernel.md, built and booted", outcome);
    Ok(())
}

/// Writes out each file that the guide shows, builds the kernel, and boots it.
fn follow_the_guide(sh: &Shell, project: &Path, package: &Path) -> Result<String> {
    let guide = sh.read_file("docs/first-kernel.md")?;
    for file in Regex::new(r"(?s)\n`([\w./]+)`:\n\n```\w*\n(.*?)```")?.captures_iter(&guide) {
        sh.write_file(
            project.join(&file[1]),
            file[2].replace("\"../raid-xor\"", &format!("{package:?}")),
        )?;
    }
    let (target, tools) = (Target::require(arch::X86_64)?, toolchain(sh, None)?);
    let sysroot = target.sysroot_flag().map(|flag| format!("--config=build.rustflags=[{flag:?}]"));
    let _outside = sh.push_dir(project);
    cmd!(sh, "{tools}/cargo build --quiet --release {sysroot...}")
        .env("RUSTC", tools.join("rustc"))
        .quiet()
        .run()?;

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
        top.iter().any(|start| file.starts_with(start))
            || (file.starts_with("src/") && !file.starts_with("src/c/"))
    };
    let strays: Vec<_> = files.lines().filter(|file| !belongs(file)).collect();
    ensure!(strays.is_empty(), "the package holds {strays:?}");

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
    let (repository, tree) = (work.join("repository"), crate::setup::root());
    cmd!(sh, "git init --quiet --bare {repository}").quiet().run()?;
    let git = || {
        cmd!(sh, "git --git-dir {repository} --work-tree {tree} -c user.name=test -c user.email=test@example.com").quiet()
    };
    git().args(["add", "--all"]).run()?;
    git().args(["commit", "--quiet", "--no-gpg-sign", "--no-verify", "--message", "copy"]).run()?;
    Ok(repository)
}

/// The folder with `cargo` and `rustc`, for the pinned toolchain or one of rustup's.
fn toolchain(sh: &Shell, name: Option<&str>) -> Result<PathBuf> {
    let name = name.map(|name| format!("+{name}"));
    Ok(Path::new(&cmd!(sh, "rustc {name...} --print sysroot").read()?).join("bin"))
}

fn oldest_toolchain(sh: &Shell) -> Result<PathBuf> {
    if rustup(
        sh,
        &["toolchain", "install", "--no-self-update", "--profile", "minimal", OLDEST_RUST],
    ) {
        return toolchain(sh, Some(OLDEST_RUST));
    }
    Ok(conda(&format!("rust={OLDEST_RUST}"))?.join("bin"))
}
