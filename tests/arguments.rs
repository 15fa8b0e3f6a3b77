//! Bad and empty arguments.

mod common;

use common::{built_in, noise};
use raid_xor::shim::HostFpu;
use raid_xor::{Buffer, XorError, xor_check, xor_gen, xor_parity, xor_update};

fn mismatch(buffer: Buffer, len: usize) -> Result<(), XorError> {
    Err(XorError::LengthMismatch { buffer, len, expected: 512 })
}

#[test]
fn an_unequal_source_is_named_wherever_it_stands_and_nothing_is_written() {
    let (good, long) = (noise(512, 1), noise(513, 2));
    for template in built_in::<HostFpu>() {
        for (count, index) in (1..=20).flat_map(|count| (0..count).map(move |index| (count, index)))
        {
            for bad in [&long[..], &long[..511], &[]] {
                let mut srcs = vec![&good[..]; count];
                srcs[index] = bad;
                let mut dest = noise(512, 3);
                let expected = mismatch(Buffer::Source(index), bad.len());
                assert_eq!(template.xor_gen(&mut dest, &srcs), expected);
                assert_eq!(template.xor_parity(&mut dest, &srcs), expected);
                assert_eq!(dest, noise(512, 3));
                srcs.insert(0, &dest);
                assert_eq!(
                    template.xor_check(&srcs),
                    mismatch(Buffer::Member(index + 1), bad.len())
                );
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
fn the_xor_of_nothing_is_zero() {
    let mut dest = [7; 100];
    assert_eq!((xor_gen(&mut dest, &[]), dest), (Ok(()), [7; 100]));
    assert_eq!((xor_parity(&mut dest, &[]), dest), (Ok(()), [0; 100]));
    assert_eq!(xor_check(&[]), Ok(()));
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
        (xor_check(&[&[0, 0, 1]]), "parity mismatch at byte 2"),
    ] {
        assert_eq!(error.unwrap_err().to_string(), text);
    }
}
