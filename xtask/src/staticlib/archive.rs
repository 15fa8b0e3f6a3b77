//! Makes rustc's ELF archive fit to link into anything.
//!
//! That archive exports `memcpy`, `__udivdi3` and hundreds more, from sections with names such as
//! `.bss.NAME`. This one holds one object, which exports only the interface.

use std::io::Cursor;
use std::path::Path;

use anyhow::{Context, Result};
use ar_archive_writer::{ArchiveKind, DEFAULT_OBJECT_READER, NewArchiveMember};
use object::build::elf::Builder;
use object::elf;
use object::read::archive::ArchiveFile;
use xshell::cmd;

use crate::setup::shell;
use crate::setup::toolchain::Toolchain;

const EXPORT_PREFIX: &[u8] = b"raid_xor_";

/// What a section is renamed to, by the word that its name starts with.
const PLAIN_NAMES: &[(&str, &str)] = &[
    ("text", ".text"),
    ("rodata", ".rodata"),
    ("srodata", ".rodata"),
    ("data", ".data"),
    ("sdata", ".data"),
    ("bss", ".bss"),
    ("sbss", ".bss"),
];

/// The bytes of the new archive.
pub fn repack(archive: &Path, is_hosted: bool) -> Result<Vec<u8>> {
    let linked = link_into_one_object(archive)?;
    let mut builder = Builder::read(linked.as_slice())?;
    hide_all_but_exports(&mut builder);
    if !is_hosted {
        drop_unwind_index(&mut builder);
        drop_empty_branch_table(&mut builder);
        give_sections_plain_names(&mut builder);
    }
    let mut object = Vec::new();
    builder.write(&mut object)?;

    let members = [NewArchiveMember::new(object, &DEFAULT_OBJECT_READER, "raid_xor.o".into())];
    let mut bytes = Cursor::new(Vec::new());
    ar_archive_writer::write_archive_to_stream(
        &mut bytes,
        &members,
        ArchiveKind::Gnu,
        false,
        None,
    )?;
    Ok(bytes.into_inner())
}

/// Only what the exports need goes into the object.
fn link_into_one_object(archive: &Path) -> Result<Vec<u8>> {
    let sh = shell()?;
    let bytes = sh.read_binary_file(archive)?;
    let mut roots = Vec::new();
    for symbol in ArchiveFile::parse(bytes.as_slice())?.symbols()?.context("no symbol index")? {
        let name = symbol?.name();
        if name.starts_with(EXPORT_PREFIX) {
            roots.push(format!("--undefined={}", str::from_utf8(name)?));
        }
    }

    let work = sh.create_temp_dir()?;
    let object = work.path().join("raid_xor.o");
    // Bitcode, and hints for lld that name symbols by their old numbers.
    let script = work.path().join("script.ld");
    sh.write_file(&script, "SECTIONS { /DISCARD/ : { *(.llvm*) } }")?;
    let lld = Toolchain::pinned()?.linker()?;
    // A group could be dropped in favour of another library's, and take local symbols with it.
    cmd!(sh, "{lld} -flavor gnu -r --gc-sections --force-group-allocation {roots...} {archive}")
        .args(["-T".as_ref(), script.as_os_str(), "-o".as_ref(), object.as_os_str()])
        .quiet()
        .run()?;
    Ok(sh.read_binary_file(object)?)
}

/// The names stay, as local symbols, for backtraces and objtool.
fn hide_all_but_exports(builder: &mut Builder<'_>) {
    for symbol in &mut builder.symbols {
        if symbol.section.is_some() && !symbol.name.starts_with(EXPORT_PREFIX) {
            symbol.set_st_info(elf::STB_LOCAL, symbol.st_type());
        }
    }
}

/// 32-bit Arm gets one even without unwind tables, and a linker script may have no place for it.
fn drop_unwind_index(builder: &mut Builder<'_>) {
    for section in &mut builder.sections {
        section.delete |= section.name.to_string().contains(".ARM.exidx");
    }
}

/// lld makes one for PowerPC even when it is only joining objects.
fn drop_empty_branch_table(builder: &mut Builder<'_>) {
    for section in &mut builder.sections {
        section.delete |= section.name.as_slice() == b".branch_lt" && section.sh_size == 0;
    }
}

/// An old linker script has `*(.bss)` and no `*(.bss.*)`. The sections share a name but are not
/// joined, so `--gc-sections` still drops them one by one.
fn give_sections_plain_names(builder: &mut Builder<'_>) {
    for section in &mut builder.sections {
        let name = section.name.to_string();
        let (prefix, rest) = [".rela", ".rel"]
            .into_iter()
            .find_map(|prefix| Some((prefix, name.strip_prefix(prefix)?)))
            .unwrap_or(("", &name));
        let first_word = rest.split('.').nth(1);
        if let Some((_, plain)) = PLAIN_NAMES.iter().find(|row| Some(row.0) == first_word) {
            section.name = format!("{prefix}{plain}").into_bytes().into();
            // Linkers do not expect to merge the constants or strings of a plain `.rodata`.
            if section.sh_flags & u64::from(elf::SHF_MERGE) != 0 {
                section.sh_flags &= !u64::from(elf::SHF_MERGE | elf::SHF_STRINGS);
                section.sh_entsize = 0;
            }
        }
    }
}
