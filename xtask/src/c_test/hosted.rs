//! Builds user programs through pkg-config, and runs them.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use raid_xor::shim::HostFpu;
use raid_xor::{Cpu, raid6};
use xshell::{TempDir, cmd};

use super::bare::{only_member, require_no_raid6, undefined_symbols};
use crate::setup::tool::{self, Tool};
use crate::setup::{capture, llvm, require_x86_64_linux, shell};
use crate::staticlib;

/// A compiler, and the flags for its language.
#[derive(Clone, Copy)]
pub struct Language(Tool, &'static [&'static str]);

pub const C: Language = Language(Tool::with_libc("gcc", "gcc libc6-dev"), &["-xc", "-std=c99"]);
pub const CPP: Language = Language(Tool::program("g++", "g++"), &["-xc++", "-std=c++11"]);

const PKG_CONFIG: Tool = Tool::program("pkg-config", "pkgconf");

/// All that the library may call on x86-64. Every C library has these, with no flag.
const FROM_LIBC: &[&str] = &["bcmp", "memcmp", "memcpy", "memmove", "memset", "strlen"];

/// The library for this machine, in a folder of its own.
pub struct Library(TempDir);

impl Library {
    pub fn build() -> Result<Self> {
        let out = shell()?.create_temp_dir()?;
        staticlib::build(staticlib::HOST, out.path())?;
        Ok(Self(out))
    }

    pub fn folder(&self) -> &Path {
        self.0.path()
    }

    /// Compiles `source` with `own_flags`, and then pkg-config's. Returns the program.
    pub fn link(&self, language: Language, source: &str, own_flags: &[&str]) -> Result<PathBuf> {
        tool::require(&[PKG_CONFIG])?;
        let (sh, program) = (shell()?, self.folder().join("program"));
        let query = cmd!(sh, "pkg-config --static --cflags --libs raid_xor");
        let flags = capture(query.env("PKG_CONFIG_PATH", self.folder()))?;
        let flags: Vec<_> = own_flags.iter().copied().chain(flags.split_whitespace()).collect();
        compile(language, source, &flags, &program)?;
        Ok(program)
    }
}

pub fn compile(language: Language, source: &str, flags: &[&str], program: &Path) -> Result<()> {
    let Language(compiler, dialect) = language;
    tool::require(&[compiler])?;
    let (sh, compiler) = (shell()?, compiler.name);
    let strict = ["-Wall", "-Wextra", "-Wpedantic", "-Werror"];
    capture(cmd!(sh, "{compiler} {dialect...} {strict...} {source} {flags...} -o {program}"))
        .map(drop)
}

/// Returns what the program printed.
pub fn run(program: &Path) -> Result<String> {
    capture(shell()?.cmd(program))
}

/// Returns the templates that the program chose.
pub fn check_program(library: &Library, language: Language, flags: &[&str]) -> Result<String> {
    let chosen = run(&library.link(language, "tests/c/hosted.c", flags)?)?.trim().to_owned();
    raid_xor::arch_xor_init::<HostFpu>();
    raid6::init::<HostFpu>(Cpu::detect());
    let expected = format!("{} {}", raid_xor::xor_active().name(), raid6::active().name());
    ensure!(chosen == expected, "it chose {chosen}, and Rust chooses {expected}");
    Ok(chosen)
}

/// That program is older than RAID 6, so it also shows that none of it is linked.
pub fn check_released(library: &Library) -> Result<String> {
    require_x86_64_linux("this program")?;
    for flags in [&["-Itests/released"][..], &[]] {
        let flags = [flags, &["-Wl,--gc-sections"]].concat();
        let program = library.link(C, "tests/released/manual.c", &flags)?;
        run(&program)?;
        require_no_raid6(&shell()?.read_binary_file(program)?)?;
    }
    Ok(String::new())
}

pub fn check_archive(library: &Library) -> Result<String> {
    require_x86_64_linux("this check")?;
    let (sh, folder) = (shell()?, library.folder());
    ensure!(folder.join("raid_xor-licenses/LICENSE-MIT").exists(), "the licences are missing");
    let archive = folder.join(staticlib::ARCHIVE);
    let bytes = sh.read_binary_file(&archive)?;
    let mut needed = undefined_symbols(&only_member(&bytes)?)?;
    needed.retain(|name| !FROM_LIBC.contains(name));
    ensure!(needed.is_empty(), "it needs {}", needed.join(", "));

    let readobj = llvm::require("llvm-readobj")?;
    let notes = capture(cmd!(sh, "{readobj} --notes {archive}"))?;
    ensure!(notes.contains("IBT, SHSTK"), "it would turn off IBT and shadow stacks");
    Ok(String::new())
}
