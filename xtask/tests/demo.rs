//! `cargo xtask demo`, run as a user runs it.

use std::fs;
use std::process::Command;

/// Runs the demo on members of these contents, where `None` is a missing file. Returns whether it
/// succeeded, and all that it printed.
fn demo(members: &[Option<&[u8]>]) -> (bool, String) {
    let folder = tempfile::tempdir().unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_xtask"));
    command.arg("demo").current_dir(&folder);
    let path = |index| folder.path().join(format!("disk {index}"));
    for (index, contents) in members.iter().enumerate() {
        command.arg(format!("disk {index}"));
        contents.inspect(|bytes| fs::write(path(index), bytes).unwrap());
    }
    let output = command.output().unwrap();
    for (index, contents) in members.iter().enumerate() {
        assert!(fs::read(path(index)).ok().as_deref() == *contents, "member {index} changed");
    }
    (output.status.success(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

fn failure(members: &[Option<&[u8]>]) -> String {
    let (succeeded, text) = demo(members);
    assert!(!succeeded, "{text}");
    text.lines().last().unwrap().to_owned()
}

#[test]
fn with_no_arguments_it_rebuilds_the_md_set() {
    let (succeeded, text) = demo(&[]);
    assert!(succeeded && text.contains("usable CPU features") && text.contains(" GB/s"), "{text}");
    assert_eq!(text.matches("identical").count(), 4, "{text}");
}

#[test]
fn members_may_be_of_any_size() {
    for len in [0, 1, 65_536, 200_001] {
        let (succeeded, text) =
            demo(&[Some(&vec![3; len]), Some(&vec![5; len]), Some(&vec![6; len])]);
        assert!(succeeded && text.contains(&format!("3 members of {len} bytes")), "{text}");
    }
}

#[test]
fn a_mismatch_gives_its_offset_in_the_file() {
    let (good, mut bad) = (vec![9; 200_000], vec![9; 200_000]);
    bad[131_075] = 8;
    assert_eq!(failure(&[Some(&good), Some(&bad)]), "error: parity mismatch at byte 131075");
}

#[test]
fn a_missing_or_unequal_member_is_named() {
    let (long, short) = (Some(&[0; 9][..]), Some(&[0; 8][..]));
    assert!(failure(&[long, None]).starts_with("error: cannot read disk 1: "));
    assert_eq!(failure(&[short, long, long]), "error: disk 0 is 8 bytes long, but disk 1 is 9");
    assert_eq!(failure(&[long]), "error: an array has two members or more");
}
