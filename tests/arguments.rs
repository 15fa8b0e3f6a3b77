//! Bad and empty arguments.

mod common;

use common::{built_in, noise};
use raid_xor::shim::HostFpu;
use raid_xor::*;

fn mismatch(buffer: Buffer, len: usize) -> Result<(), XorError> {
    Err(XorError::LengthMismatch { buffer, len, expected: 512 })
}

#[test]
fn an_unequal_source_is_named_wherever_it_stands_and_nothing_is_written() {
    let (good, long) = (noise(512, 1), noise(513, 2));
    for template in built_in::<HostFpu>() {
        for (count, index) in
            (1..=20).chain([40]).flat_map(|count| (0..count).map(move |index| (count, index)))
        {
            for bad in [&long[..], &long[..511], &[]] {
                let mut srcs = vec![&good[..]; count];
                srcs[index] = bad;
                let mut dest = noise(512, 3);
                let expected = mismatch(Buffer::Source(index), bad.len());
                assert_eq!(template.xor_gen(&mut dest, &srcs), expected);
                assert_eq!(template.xor_parity(&mut dest, &srcs), expected);
                assert_eq!(template.xor_gen_from(&mut dest, &srcs), expected);
                assert_eq!(template.xor_parity_from(&mut dest, &srcs), expected);
                assert_eq!(dest, noise(512, 3));
                srcs.insert(0, &dest);
                let expected = mismatch(Buffer::Member(index + 1), bad.len());
                assert_eq!(template.xor_check(&srcs), expected);
                assert_eq!(template.xor_check_from(&srcs), expected);
                assert_eq!(template.xor_mismatches(&srcs, 512).map(drop), expected);
            }
        }
    }
}

#[test]
fn the_first_of_two_unequal_sources_is_named() {
    let srcs: [&[u8]; 3] = [&[0; 512], &[0; 1], &[0; 2]];
    assert_eq!(xor_gen(&mut [0; 512], &srcs), mismatch(Buffer::Source(1), 1));
}

#[test]
fn an_unequal_update_changes_nothing() {
    let (mut parity, mut data) = (noise(512, 1), noise(512, 2));
    assert_eq!(xor_update(&mut parity, &mut data[..500], &[0; 512]), mismatch(Buffer::Data, 500));
    assert_eq!(xor_update(&mut parity, &mut data, &[0; 513]), mismatch(Buffer::New, 513));
    assert_eq!((parity, data), (noise(512, 1), noise(512, 2)));
}

#[test]
fn a_rebuild_names_the_unequal_member_by_its_own_index_and_writes_nothing() {
    for (count, lost, odd) in [(3, 0, 1), (3, 2, 1), (4, 1, 3), (40, 5, 39), (40, 39, 38)] {
        let mut members: Vec<_> = (0..count).map(|seed| noise(512, seed)).collect();
        members[odd].push(0);
        let before = members.clone();
        assert_eq!(xor_rebuild(&mut members, lost), mismatch(Buffer::Survivor(odd), 513));
        assert_eq!(members, before);
    }
}

#[test]
fn a_bad_index_or_sector_size_is_an_error() {
    let mut members = [[1; 8], [2; 8]];
    for lost in [2, 3, usize::MAX] {
        assert_eq!(xor_rebuild(&mut members, lost), Err(XorError::NoSuchMember { lost, count: 2 }));
    }
    assert_eq!(
        xor_rebuild(&mut members[..0], 0),
        Err(XorError::NoSuchMember { lost: 0, count: 0 })
    );
    assert_eq!(members, [[1; 8], [2; 8]]);
    assert_eq!(xor_mismatches(&members, 0).err(), Some(XorError::ZeroSectorSize));
}

#[test]
fn the_buffers_that_drivers_have_are_taken_as_they_are() -> Result<(), XorError> {
    let mut sectors = [[1_u8; 512], [2; 512], [0; 512]];
    xor_rebuild(&mut sectors, 2)?;
    xor_check_from(&sectors)?;
    let boxed: Vec<Box<[u8]>> = sectors.iter().map(|sector| sector[..].into()).collect();
    xor_check_from(&boxed)?;
    let mut parity = vec![0; 512];
    xor_parity_from(&mut parity, sectors.as_flattened().chunks(512).take(2))?;
    assert_eq!(parity, [3; 512]);
    xor_gen_from(&mut parity, boxed.iter().filter(|member| member[0] != 2))?;
    assert_eq!(parity, [1; 512]);
    Ok(())
}

#[test]
fn the_xor_of_nothing_is_zero() {
    let mut dest = [7; 100];
    assert_eq!((xor_gen(&mut dest, &[]), dest), (Ok(()), [7; 100]));
    assert_eq!((xor_parity(&mut dest, &[]), dest), (Ok(()), [0; 100]));
    assert_eq!(xor_check(&[]), Ok(()));
    let nothing: [&[u8]; 0] = [];
    assert_eq!(xor_check_from(nothing), Ok(()));
    assert_eq!(xor_mismatches(nothing, 512).map(Iterator::count), Ok(0));
}

#[test]
fn a_source_may_be_given_twice() {
    let (src, mut dest) = (noise(4096, 1), noise(4096, 2));
    xor_parity(&mut dest, &[&src, &src, &src]).unwrap();
    assert_eq!(dest, src);
}

#[test]
fn errors_read_as_sentences() {
    for (error, text) in [
        (mismatch(Buffer::Source(2), 7), "srcs[2] is 7 bytes long, but dest is 512"),
        (mismatch(Buffer::Data, 7), "data is 7 bytes long, but parity is 512"),
        (mismatch(Buffer::New, 7), "new is 7 bytes long, but parity is 512"),
        (mismatch(Buffer::Member(1), 7), "bufs[1] is 7 bytes long, but bufs[0] is 512"),
        (
            mismatch(Buffer::Survivor(1), 7),
            "members[1] is 7 bytes long, but the lost member is 512",
        ),
        (xor_rebuild(&mut [[0]; 3], 3), "cannot rebuild members[3]: there are 3 members"),
        (Err(XorError::ZeroSectorSize), "the sector size is zero"),
        (xor_check(&[&[0, 0, 1]]), "parity mismatch at byte 2"),
    ] {
        assert_eq!(error.unwrap_err().to_string(), text);
    }
}
