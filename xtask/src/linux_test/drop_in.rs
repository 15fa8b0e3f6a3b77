//! Checks on a module's file: that it offers all that the stock one does, and is small.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use object::{Object, ObjectSection, ObjectSymbol};
use xshell::cmd;

use super::kernel::Kernel;
use super::module::Module;
use crate::setup::shell;

/// What raid6_pq.ko exports as plain data. No test in a guest reads them: DMA engines' drivers do.
const TABLES: [&str; 6] =
    ["raid6_gfmul", "raid6_vgfmul", "raid6_gfexp", "raid6_gflog", "raid6_gfinv", "raid6_gfexi"];

/// `folder` is where the module was built.
pub fn check(kernel: &Kernel, module: Module, folder: &Path) -> Result<String> {
    let (ours, stock) = (folder.join(module.file_name()), kernel.module(module.name())?);
    let exported = exports(folder, module)?;
    let expected = exports(&kernel.build, module)?;
    ensure!(!expected.is_empty(), "the stock module exports nothing");
    ensure!(exported == expected, "it exports {exported:?}, and the stock module {expected:?}");
    if module == Module::Raid6 {
        for name in TABLES {
            ensure!(table(&ours, name)? == table(&stock, name)?, "{name} differs from Linux's");
        }
    }
    let (text, limit) = (text_bytes(&ours)?, max_text_bytes(module));
    ensure!(text <= limit, "{text} bytes of text, and the limit is {limit}");
    Ok(format!(
        "no warning, the stock exports, {text} bytes of text (stock {})",
        text_bytes(&stock)?
    ))
}

/// As `size` counts it, and so with constants.
fn max_text_bytes(module: Module) -> u64 {
    match module {
        Module::Xor => 68 * 1024,
        // The tables are 73 KiB of it.
        Module::Raid6 => 144 * 1024,
    }
}

/// Each export's name, licence and namespace, from the list that a build leaves in `folder`.
fn exports(folder: &Path, module: Module) -> Result<BTreeSet<String>> {
    let list = shell()?.read_file(folder.join("Module.symvers"))?;
    let export = |line: &str| match line.split('\t').collect::<Vec<_>>()[..] {
        [_checksum, name, path, licence, namespace] if Path::new(path).ends_with(module.name()) => {
            Some(format!("{name} {licence} {namespace}"))
        }
        _ => None,
    };
    Ok(list.lines().filter_map(export).collect())
}

/// The bytes of a constant, which must have the alignment that Linux's header promises.
fn table(module: &Path, name: &str) -> Result<Vec<u8>> {
    let bytes = std::fs::read(module)?;
    let file = object::File::parse(&*bytes)?;
    let symbol = file.symbol_by_name(name).with_context(|| format!("no {name}"))?;
    let section = file.section_by_index(symbol.section_index().context("it is undefined")?)?;
    ensure!(section.align() >= 256 && symbol.address() % 256 == 0, "{name} is misaligned");
    let table = section.data_range(symbol.address(), symbol.size())?;
    Ok(table.with_context(|| format!("{name} has no bytes"))?.to_vec())
}

fn text_bytes(module: &Path) -> Result<u64> {
    let sh = shell()?;
    let table = cmd!(sh, "size {module}").read()?;
    let text = table.lines().nth(1).and_then(|row| row.split_whitespace().next());
    Ok(text.context("`size` printed no row")?.parse()?)
}
