//! The sections, symbols, relocations and instructions of a kernel's library.

use std::ffi::OsStr;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use object::read::archive::ArchiveFile;
use object::{Object, ObjectSection, ObjectSymbol, SectionFlags, SymbolKind, elf};
use regex::Regex;
use xshell::cmd;

use crate::arch::{self, Arch};
use crate::setup::toolchain::Toolchain;
use crate::setup::{capture, llvm, shell};
use crate::staticlib;

/// All that a linker script has to place.
const SECTIONS: &[&str] = &[".text", ".rodata", ".data", ".bss", ".note.gnu.property"];

/// The instruction that must start a function whose address can be taken, by its name or as
/// the no-op that it is on an older CPU.
const LANDING_PADS: &[(Arch, &str)] = &[
    (Arch::X86_64, "endbr64"),
    (Arch::Aarch64, r"(bti|hint\s+#0x22)"),
    (Arch::Riscv64, r"(lpad|auipc\s+zero)"),
];

/// Patterns that must match nowhere in the disassembly.
const FORBIDDEN: &[(Arch, &str)] = &[
    (Arch::X86_64, r"\bnotrack\b"),
    (Arch::X86, r"\bendbr32\b"),
    (Arch::Aarch64, r"\b[wx]18\b"),
    // The lp64d library must work with the FPU off.
    (Arch::Riscv64, r"\bf[tsa]\d+,"),
];

/// Patterns that must match somewhere in it, and what each shows.
const REQUIRED: &[(Arch, &str, &str)] = &[
    // With `ual`, one load would take the whole word.
    (Arch::Loongarch64, r"ld\.bu\s.*, 7\n", "load a misaligned word byte by byte"),
    (Arch::S390x, r"aghi\s+%r15, -.*\n.*stg\s+%r1, 0\(%r15\)", "store the back chain"),
];

const JOBS: &[&str] = &["raid_xor_gen", "raid_xor_parity", "raid_xor_update", "raid_xor_check"];
const RAID6_JOBS: &[&str] = &[
    "raid_xor_raid6_generate",
    "raid_xor_raid6_update",
    "raid_xor_raid6_recover",
    "raid_xor_raid6_check",
    "raid_xor_raid6_mismatches",
];

/// Returns the library's sizes, which docs/c.md gives.
pub fn check_archive(target: &str) -> Result<String> {
    let (sh, objdump) = (shell()?, llvm::require("llvm-objdump")?);
    let out = sh.create_temp_dir()?;
    staticlib::build(target, out.path())?;
    let archive = out.path().join(staticlib::ARCHIVE);
    let bytes = sh.read_binary_file(&archive)?;
    let object = only_member(&bytes)?;

    check_sections(&object)?;
    check_symbols(&object)?;
    let relocations = capture(cmd!(sh, "{objdump} --reloc {archive}"))?;
    ensure!(relocations.contains(" R_"), "no relocation is listed");
    if let Some(found) = Regex::new(r"\bR_\w*GOT\w*")?.find(&relocations) {
        bail!("it needs a global offset table, for {}", found.as_str());
    }
    check_instructions(Arch::of(target)?, &objdump, &archive)?;

    if object.is_64() {
        // Where no 32-bit address reaches, and as a PIE whose text and constants need no fixing up.
        link(&archive, ["--whole-archive", "--image-base=0xffff800000000000"])?;
        link(&archive, ["--whole-archive", "-pie", "-z", "text"])?;
    }
    let linked_for = |roots: &[&[&str]]| {
        let roots = roots.concat().into_iter().map(|root| format!("--undefined={root}"));
        link(&archive, roots.chain(["--gc-sections".into()]))
    };
    let exports = object.symbols().filter(|symbol| symbol.is_global() && !symbol.is_undefined());
    let exports = exports.map(|symbol| symbol.name()).collect::<Result<Vec<_>, _>>()?;
    let (raid6, xor): (Vec<_>, Vec<_>) = exports.iter().partition(|name| name.contains("raid6"));
    require_no_raid6(&linked_for(&[&xor])?)?;
    ensure!(require_no_raid6(&linked_for(&[&raid6])?).is_err(), "RAID 6 cannot be recognised");

    let images = [
        linked_for(&[JOBS])?,
        linked_for(&[JOBS, &["raid_xor_init"]])?,
        linked_for(&[JOBS, RAID6_JOBS, &["raid_xor_init", "raid_xor_raid6_init"]])?,
        link(&archive, ["--whole-archive"])?,
    ];
    let sizes = images.iter().map(|image| loaded_bytes(image)).collect::<Result<Vec<_>>>()?;
    ensure!(sizes.is_sorted_by(|a, b| a < b), "--gc-sections removes nothing");
    let [jobs, with_init, with_raid6, whole] = [0, 1, 2, 3].map(|at| sizes[at].div_ceil(1024));
    Ok(format!(
        "KiB: XOR's jobs {jobs}, with init {with_init}, and RAID 6 {with_raid6}, whole {whole}"
    ))
}

/// Fails if a linked program has any function or static of RAID 6's.
pub fn require_no_raid6(image: &[u8]) -> Result<()> {
    for symbol in object::File::parse(image)?.symbols() {
        let name = symbol.name()?;
        ensure!(!name.to_lowercase().contains("raid6"), "a program for XOR alone links {name}");
    }
    Ok(())
}

pub fn only_member(archive: &[u8]) -> Result<object::File<'_>> {
    let members = ArchiveFile::parse(archive)?.members().collect::<Result<Vec<_>, _>>()?;
    let [member] = &members[..] else { bail!("the archive has {} members", members.len()) };
    Ok(object::File::parse(member.data(archive)?)?)
}

fn is_loaded(section: &object::Section<'_, '_>) -> bool {
    matches!(section.flags(), SectionFlags::Elf { sh_flags } if sh_flags & u64::from(elf::SHF_ALLOC) != 0)
}

fn check_sections(object: &object::File<'_>) -> Result<()> {
    for section in object.sections().filter(is_loaded) {
        let name = section.name()?;
        ensure!(SECTIONS.contains(&name), "an old linker script would not place {name}");
    }
    Ok(())
}

pub fn undefined_symbols<'a>(object: &object::File<'a>) -> Result<Vec<&'a str>> {
    let undefined = object.symbols().filter(|symbol| symbol.is_undefined());
    let mut names = undefined.map(|symbol| symbol.name()).collect::<Result<Vec<_>, _>>()?;
    names.sort_unstable();
    Ok(names)
}

fn check_symbols(object: &object::File<'_>) -> Result<()> {
    let mut undefined = undefined_symbols(object)?;
    // PowerPC's linkers define it.
    undefined.retain(|&name| name != ".TOC.");
    ensure!(undefined.is_empty(), "it needs {}", undefined.join(", "));
    let header = shell()?.read_file("src/c/raid_xor.h")?;
    for symbol in object.symbols().filter(|symbol| symbol.is_global() && !symbol.is_undefined()) {
        let name = symbol.name()?;
        ensure!(header.contains(&format!("{name}(")), "it exports {name}, which the header lacks");
    }
    let functions = || object.symbols().filter(|symbol| symbol.kind() == SymbolKind::Text);
    // On s390x the first holds the compiler's targets for `exrl`, which nothing jumps to.
    let skipped = usize::from(object.architecture() == object::Architecture::S390x);
    let code = object.sections().filter(|it| it.name() == Ok(".text")).skip(skipped);
    for section in code.filter(|it| it.size() > 0) {
        let named = functions().any(|symbol| symbol.section_index() == Some(section.index()));
        ensure!(named, "a backtrace could not name the code in section {}", section.index());
    }
    Ok(())
}

fn check_instructions(arch: Arch, objdump: &Path, archive: &Path) -> Result<()> {
    let (sh, option) = (shell()?, arch.row().code.map(|code| code.disassembler));
    let code = capture(cmd!(sh, "{objdump} -d --no-show-raw-insn {option...} {archive}"))?;
    for (_, pattern) in FORBIDDEN.iter().filter(|row| row.0 == arch) {
        if let Some(found) = Regex::new(&format!(".*{pattern}.*"))?.find(&code) {
            bail!("it has `{}`", found.as_str().trim());
        }
    }
    for (_, pattern, what) in REQUIRED.iter().filter(|row| row.0 == arch) {
        ensure!(Regex::new(pattern)?.is_match(&code), "it does not {what}");
    }
    for (_, pad) in LANDING_PADS.iter().filter(|row| row.0 == arch) {
        for job in [JOBS, RAID6_JOBS].concat() {
            let start = Regex::new(&format!(r"<{job}>:\s+0:\s+{pad}\b"))?;
            ensure!(start.is_match(&code), "{job} does not start with {pad}");
        }
    }
    Ok(())
}

/// Links the archive alone, and returns the result.
fn link(archive: &Path, options: impl IntoIterator<Item: AsRef<OsStr>>) -> Result<Vec<u8>> {
    let (sh, lld, image) =
        (shell()?, Toolchain::pinned()?.linker()?, archive.with_extension("elf"));
    capture(cmd!(sh, "{lld} -flavor gnu --entry=0 {options...} {archive} -o {image}"))?;
    Ok(sh.read_binary_file(image)?)
}

/// The bytes that a linked program takes in memory.
fn loaded_bytes(image: &[u8]) -> Result<u64> {
    let image = object::File::parse(image)?;
    let ours = image.sections().filter(|it| it.name().is_ok_and(|name| SECTIONS.contains(&name)));
    Ok(ours.map(|section| section.size()).sum())
}

/// Unlike the other Arm targets here, Cortex-R's allow misaligned loads.
pub fn check_strict_alignment() -> Result<String> {
    let (sh, readobj) = (shell()?, llvm::require("llvm-readobj")?);
    let out = sh.create_temp_dir()?;
    staticlib::build("armv7r-none-eabi", out.path())?;
    let archive = out.path().join(staticlib::ARCHIVE);
    let attributes = capture(cmd!(sh, "{readobj} --arch-specific {archive}"))?;
    let forbids = Regex::new(r"CPU_unaligned_access\s+Description: Not Permitted")?;
    ensure!(forbids.is_match(&attributes), "its attributes allow them:\n{attributes}");
    Ok(String::new())
}

/// Each of these flags makes the code call a thunk of the kernel's.
pub fn check_user_flags() -> Result<String> {
    let (sh, xtask, target) = (shell()?, std::env::current_exe()?, arch::X86_64);
    let out = sh.create_temp_dir()?;
    let out = out.path();
    capture(
        cmd!(sh, "{xtask} staticlib --target {target} --out {out} -- -Zretpoline-external-thunk")
            .env_remove("CARGO_ENCODED_RUSTFLAGS")
            .env("RUSTFLAGS", "-Zfunction-return=thunk-extern"),
    )?;
    let bytes = sh.read_binary_file(out.join(staticlib::ARCHIVE))?;
    let thunks = undefined_symbols(&only_member(&bytes)?)?;
    ensure!(thunks == ["__x86_indirect_thunk_r11", "__x86_return_thunk"], "it calls {thunks:?}");
    Ok(String::new())
}

pub fn check_refusals() -> Result<String> {
    let sh = shell()?;
    let out = sh.create_temp_dir()?;
    for target in [arch::UEFI, "no-such-target", "no-such-file.json"] {
        let error = staticlib::build(target, out.path()).err();
        let message = format!("{:#}", error.with_context(|| format!("{target} was built"))?);
        ensure!(message.contains(target) && message.lines().count() == 1, "it said: {message}");
    }
    ensure!(sh.read_dir(out.path())?.is_empty(), "files were written");
    Ok(String::new())
}
