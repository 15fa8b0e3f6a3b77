//! Members with no superblock, and files that are no members.

use std::{fs, io};

use crate::run::{command, demo, demo_in, write};

#[test]
fn with_no_arguments_it_rebuilds_the_md_set() {
    let run = demo(&[[0; 0]; 0]);
    assert_eq!(run.passes_with(&["usable CPU features", " GB/s"]).matches("identical").count(), 4);
}

#[test]
fn members_may_be_of_any_size() {
    for len in [1, 4097, 65_536, 200_001] {
        demo(&[&vec![3; len], &vec![5; len], &vec![6; len]])
            .passes_with(&[&format!("3 members of {len} bytes")]);
    }
}

#[test]
fn every_member_of_a_wide_array_is_rebuilt() {
    // The numbers below a multiple of 4 XOR to zero.
    for count in [16, 20, 200] {
        let members: Vec<_> = (0..count).map(|byte| [byte; 700]).collect();
        let run = demo(&members);
        assert_eq!(run.passes_with(&[]).matches("identical").count(), count.into());
    }
}

#[test]
fn a_mismatch_gives_its_first_byte_and_counts_sectors() {
    let (good, mut bad) = (vec![9; 200_000], vec![9; 200_000]);
    // Two in one sector, one in the next, and one in the short last sector of a later piece.
    for at in [131_075, 131_076, 131_584, 199_999] {
        bad[at] = 8;
    }
    let run = demo(&[&good, &bad]);
    assert_eq!(run.fails_with(&["sectors: 3 of 391\n"]), "parity mismatch at byte 131075");
}

#[test]
fn whole_disks_whose_partitions_are_the_members_are_named() {
    let disk = |signature| [&[signature; 510][..], &[0x55, 0xAA]].concat();
    demo(&[&disk(1), &disk(2)]).fails_with(&["if the members are partitions"]);
}

#[test]
fn too_few_or_unequal_members_are_named() {
    let (long, short) = (&[0; 9][..], &[0; 8][..]);
    assert_eq!(
        demo(&[short, long, long]).fails_with(&[]),
        "disk 0 is 8 bytes long, but disk 1 is 9"
    );
    assert_eq!(demo(&[long]).fails_with(&[]), "an array has two members or more");
    assert_eq!(demo(&[[0; 0]; 2]).fails_with(&[]), "the members hold no bytes to check");
}

#[test]
fn what_cannot_be_read_is_named() {
    let (folder, _) = write(&[&[1]]);
    demo_in(folder.path(), &["disk 0", "absent"]).fails_with(&["cannot read absent: "]);
    demo_in(folder.path(), &["disk 0", "."]).fails_with(&["cannot read .: it is a directory"]);
}

#[test]
#[cfg(unix)]
fn a_fifo_with_no_writer_is_refused() {
    let (folder, _) = write(&[&[1]]);
    let mkfifo = std::process::Command::new("mkfifo").arg(folder.path().join("fifo")).status();
    assert!(mkfifo.unwrap().success());
    demo_in(folder.path(), &["disk 0", "fifo"]).fails_with(&["cannot read fifo: it is a pipe"]);
}

#[test]
#[cfg(unix)]
fn one_file_given_twice_is_refused() {
    let (folder, _) = write(&[&[1]]);
    let path = |name| folder.path().join(name);
    fs::hard_link(path("disk 0"), path("hard")).unwrap();
    std::os::unix::fs::symlink("disk 0", path("soft")).unwrap();
    for twin in ["disk 0", "./disk 0", "hard", "soft"] {
        demo_in(folder.path(), &["disk 0", twin])
            .fails_with(&[&format!("disk 0 and {twin} are the same file")]);
    }
}

#[test]
fn with_its_output_closed_the_exit_status_is_still_the_verdict() {
    for (second, status) in [(1, 0), (2, 1)] {
        let (folder, names) = write(&[&[1], &[second]]);
        let (_, closed) = io::pipe().unwrap();
        let mut demo = command(folder.path(), &names);
        demo.stdout(closed.try_clone().unwrap()).stderr(closed);
        assert_eq!(demo.status().unwrap().code(), Some(status));
    }
}
