//! Holds `raid_xor.h` to the Rust source.

#![cfg(unix)]

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use raid_xor_c::*;

const FOLDER: &str = env!("CARGO_MANIFEST_DIR");

/// Fails unless `source` compiles after the header. Rust links with `cc`, so it is there.
fn compile_after_header(flags: &[&str], source: &str) {
    let mut cc = Command::new("cc")
        .args(["-std=c11", "-fsyntax-only", "-Werror", "-include", "raid_xor.h", "-xc", "-"])
        .args(flags)
        .current_dir(FOLDER)
        .stdin(Stdio::piped())
        .spawn()
        .unwrap();
    cc.stdin.take().unwrap().write_all(source.as_bytes()).unwrap();
    assert!(cc.wait().unwrap().success(), "the header disagrees with:\n{source}");
}

#[test]
fn each_function_has_the_type_that_rust_gives_it() {
    let mut config = cbindgen::Config {
        language: cbindgen::Language::C,
        style: cbindgen::Style::Tag,
        usize_is_size_t: true,
        documentation: false,
        after_includes: Some("struct raid_xor_relays;".into()),
        ..Default::default()
    };
    config.export.item_types = vec![cbindgen::ItemType::Functions];
    config.export.rename.insert("Guard".into(), "raid_xor_guard".into());
    config.export.rename.insert("Relays".into(), "raid_xor_relays".into());
    config.export.rename.insert("Mismatch".into(), "raid_xor_mismatch".into());
    let source = Path::new(FOLDER).join("lib.rs");
    let mut prototypes = Vec::new();
    let builder = cbindgen::Builder::new().with_config(config).with_src(source);
    builder.generate().unwrap().write(&mut prototypes);

    let prototypes = String::from_utf8(prototypes).unwrap();
    assert!(prototypes.contains("raid_xor_parity("));
    // C refuses a second declaration of another type.
    compile_after_header(&["-include", "isa-l/raid.h"], &prototypes);
}

#[test]
fn each_constant_has_the_value_that_rust_gives_it() {
    macro_rules! named {
        ($($name:ident)*) => { [$((stringify!($name), i64::from($name))),*] };
    }
    let statuses = named!(RAID_XOR_OK RAID_XOR_MISMATCH RAID_XOR_ERR_NULL RAID_XOR_ERR_OVERLAP
        RAID_XOR_ERR_LENGTH RAID_XOR_ERR_NAME RAID_XOR_ERR_SCRATCH RAID_XOR_ERR_COUNT
        RAID_XOR_ERR_INDEX RAID_XOR_ERR_TOO_MANY_LOST RAID_XOR_ERR_SECTOR);
    let bits = named!(RAID_XOR_MMX RAID_XOR_XMM RAID_XOR_YMM RAID_XOR_ZMM RAID_XOR_NEON
        RAID_XOR_RVV RAID_XOR_LSX RAID_XOR_LASX RAID_XOR_ALTIVEC);
    let sizes = [
        ("RAID_XOR_CALIBRATION_SCRATCH", raid_xor::CALIBRATION_SCRATCH as i64),
        ("sizeof(struct raid_xor_guard)", size_of::<Guard>() as i64),
        ("RAID_XOR_NO_SUSPECT", RAID_XOR_NO_SUSPECT as i64),
        ("sizeof(struct raid_xor_mismatch)", size_of::<Mismatch>() as i64),
    ];
    let constants = statuses.iter().chain(&bits).chain(&sizes);
    let assertions =
        constants.map(|(name, value)| format!("_Static_assert({name} == {value}, \"\");"));
    compile_after_header(&[], &assertions.collect::<Vec<_>>().join("\n"));
}

#[test]
fn it_needs_no_other_header_and_leaves_a_kernels_own_types_alone() {
    let own_types = "typedef char bool; typedef int size_t; typedef int uint32_t;";
    for flag in ["-nostdinc", "-DRAID_XOR_NO_INCLUDES", "-D__KERNEL__"] {
        compile_after_header(&[flag], own_types);
    }
}

#[test]
fn the_version_is_the_crates() {
    let manifest = include_str!("../../../Cargo.toml");
    let version = manifest.lines().find_map(|line| line.strip_prefix("version = ")).unwrap();
    let number = version.trim_matches('"');
    let header = include_str!("../raid_xor.h");
    assert!(header.contains(&format!("#define RAID_XOR_VERSION {version}\n")));
    for (part, value) in ["MAJOR", "MINOR", "PATCH"].into_iter().zip(number.split('.')) {
        assert!(header.contains(&format!("#define RAID_XOR_VERSION_{part} {value}\n")));
    }
    assert!(include_str!("../raid_xor.pc.in").contains(&format!("Version: {number}\n")));
}
