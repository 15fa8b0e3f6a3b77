//! The RAID 5 example, against an array that Linux md wrote and against a plain buffer.

#[expect(unused_attributes, unused_extern_crates, reason = "here the example is not `no_std`")]
#[path = "../examples/raid5.rs"]
mod example;

use example::{Error, Raid5};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use raid_xor::shim::HostFpu;

const MD_CHUNK: usize = 64 * 1024;

fn md_members() -> Vec<Vec<u8>> {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/raid5-4x64k");
    (0..4).map(|disk| std::fs::read(format!("{folder}/member{disk}.bin")).unwrap()).collect()
}

/// What was written to md's device: SplitMix64 from the seed 1. It owes nothing to any layout.
fn md_contents() -> Vec<u8> {
    let word = |count: u64| {
        let state = count.wrapping_mul(0x9E37_79B9_7F4A_7C15).wrapping_add(1);
        let mixed = (state ^ (state >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
        (mixed ^ (mixed >> 31)).to_le_bytes()
    };
    (1..).flat_map(word).take(12 * MD_CHUNK).collect()
}

fn contents(array: &Raid5<'_, Vec<u8>>) -> Vec<u8> {
    let mut all = vec![0; array.capacity()];
    array.read(0, &mut all).unwrap();
    all
}

#[test]
fn it_reads_what_md_was_given() {
    let mut members = md_members();
    let array = Raid5::new(&mut members, MD_CHUNK).unwrap();
    assert!(contents(&array) == md_contents());
    assert_eq!(array.scrub(), Ok(0));
}

#[test]
fn it_writes_what_md_wrote() {
    let mut members = vec![vec![0; 4 * MD_CHUNK]; 4];
    Raid5::new(&mut members, MD_CHUNK).unwrap().write(0, &md_contents()).unwrap();
    assert!(members == md_members());
}

#[test]
fn it_reads_without_any_one_md_member_and_rebuilds_it() {
    raid_xor::arch_xor_init::<HostFpu>();
    for lost in 0..4 {
        let mut members = md_members();
        members[lost].fill(0xFF);
        let mut array = Raid5::new(&mut members, MD_CHUNK).unwrap();
        array.fail(lost).unwrap();
        assert!(contents(&array) == md_contents());
        array.rebuild().unwrap();
        assert!(members == md_members());
    }
}

#[test]
fn it_refuses_what_it_cannot_do() {
    for (sizes, chunk) in [(&[8][..], 4), (&[8, 8], 0), (&[8, 8], 3), (&[8, 4], 4)] {
        let mut disks: Vec<_> = sizes.iter().map(|&size| vec![0; size]).collect();
        assert_eq!(Raid5::new(&mut disks, chunk).err(), Some(Error::BadGeometry));
    }
    let mut disks = [[0; 8]; 3];
    let mut array = Raid5::new(&mut disks, 4).unwrap();
    assert_eq!(array.write(15, &[1, 1]), Err(Error::OutOfRange));
    assert_eq!(array.read(usize::MAX, &mut [0]), Err(Error::OutOfRange));
    assert_eq!(array.fail(3), Err(Error::OutOfRange));
    array.fail(0).unwrap();
    assert_eq!(array.fail(1), Err(Error::Degraded));
    assert_eq!(array.scrub(), Err(Error::Degraded));
    assert_eq!(disks, [[0; 8]; 3]);
}

#[test]
fn the_tour_passes() {
    example::main().unwrap();
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(5),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_writes_read_back_with_any_disk_lost(
        count in 2..7_usize,
        chunk in 1..100_usize,
        steps in vec((any::<usize>(), vec(any::<u8>(), 0..700), 0..12_usize), 1..8),
    ) {
        let mut disks = vec![vec![0; 9 * chunk]; count];
        let mut model = vec![0; 9 * chunk * (count - 1)];
        for (offset, mut data, lost) in steps {
            let offset = offset % model.len();
            data.truncate(model.len() - offset);
            model[offset..][..data.len()].copy_from_slice(&data);

            let spoiled = disks.get_mut(lost).map(|disk| disk.fill(0xFF)).is_some();
            let mut array = Raid5::new(&mut disks, chunk).unwrap();
            prop_assert_eq!(array.fail(lost).is_ok(), spoiled);
            array.write(offset, &data).unwrap();
            prop_assert!(contents(&array) == model);
            array.rebuild().unwrap();
            prop_assert!(contents(&array) == model);
            prop_assert_eq!(array.scrub(), Ok(0));
        }
    }
}
