//! Builds one program against ISA-L and against our `isa-l/raid.h`, and compares what they print.

use anyhow::{Result, bail, ensure};

use super::hosted::{self, C, CPP, Library};
use crate::setup;

const PROGRAM: &str = "tests/c/isa_l.c";

pub fn compare(library: &Library) -> Result<String> {
    setup::require_x86_64_linux("the comparison")?;
    let prefix = setup::conda("isa-l=2.32.1")?;
    let (prefix, program) = (prefix.display(), library.folder().join("with-isa-l"));
    let flags = [
        &format!("-I{prefix}/include"),
        &format!("-L{prefix}/lib"),
        &format!("-Wl,-rpath,{prefix}/lib"),
        "-lisal",
    ];
    hosted::compile(C, PROGRAM, &flags, &program)?;
    let expected = hosted::run(&program)?;
    let calls = expected.lines().count();
    ensure!(expected.contains(" pass ") && expected.contains(" fail "), "ISA-L printed {expected}");

    for language in [C, CPP] {
        let printed = hosted::run(&library.link(language, PROGRAM, &[])?)?;
        if let Some((ours, theirs)) = printed.lines().zip(expected.lines()).find(|(a, b)| a != b) {
            bail!("raid-xor gave `{ours}`, and ISA-L `{theirs}`");
        }
        ensure!(printed.lines().count() == calls, "they made different numbers of calls");
    }
    Ok(format!("{calls} calls"))
}
