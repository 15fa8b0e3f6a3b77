//! Bad and unusual arguments.

use raid_xor::raid6::{self, MAX_MEMBERS, raw};
use raid_xor::{Buffer, XorError};

use crate::common::noise;

fn stripe(count: usize) -> Vec<Vec<u8>> {
    (0..count).map(|seed| noise(512, seed as u32)).collect()
}

fn wrong_length(buffer: Buffer, len: usize) -> Result<(), XorError> {
    Err(XorError::LengthMismatch { buffer, len, expected: 512 })
}

pub fn bad_lengths_are_named_and_change_nothing() {
    for (odd, len) in (1..6).flat_map(|odd| [(odd, 0), (odd, 511), (odd, 513)]) {
        let mut members = stripe(6);
        members[odd].resize(len, 0);
        let before = members.clone();
        let expected = wrong_length(Buffer::Member(odd), len);
        assert_eq!(raid6::recover(&mut members, &[0, 1]), expected);
        assert_eq!(raid6::check(&members), expected);
        assert_eq!(raid6::mismatches(&members, 512).map(drop), expected);

        let [p, q, data @ ..] = &mut members[..] else { unreachable!() };
        let named = if odd == 1 { Buffer::Q } else { Buffer::Block(odd - 2) };
        assert_eq!(raid6::generate(p, q, &*data), wrong_length(named, len));
        if let Some(&named) = [Buffer::Q, Buffer::Old, Buffer::New].get(odd - 1) {
            assert_eq!(raid6::update(p, q, 0, &data[0], &data[1]), wrong_length(named, len));
        }
        assert_eq!(members, before);
    }
}

pub fn bad_counts_change_nothing() {
    for count in [0, 1, 2, MAX_MEMBERS + 1] {
        let (mut members, expected) =
            (stripe(count), Err(XorError::MemberCount { count, most: 64 }));
        assert_eq!(raid6::recover(&mut members, &[0]), expected);
        assert_eq!(raid6::check(&members), expected);
        assert_eq!(raid6::mismatches(&members, 512).map(drop), expected);
        if let [data @ .., p, q] = &mut members[..] {
            assert_eq!(raid6::generate(p, q, &*data), expected);
        }
        assert_eq!(members, stripe(count));
    }
    assert!(matches!(raid6::check(std::iter::repeat(&[0])), Err(XorError::MemberCount { .. })));

    for count in [2, 258] {
        let (mut members, expected) =
            (stripe(count), Err(XorError::MemberCount { count, most: 257 }));
        let starts: Vec<_> = members.iter_mut().map(|member| member.as_mut_ptr()).collect();
        let list: Vec<_> = starts.iter().map(|start| start.cast_const()).collect();
        // SAFETY: each member is 512 bytes of its own.
        unsafe {
            assert_eq!(raw::generate(starts[0], starts[1], &list[2..], 512), expected);
            assert_eq!(raw::recover(&starts, &[0], 512), expected);
            assert_eq!(raw::check(&list, 512), expected);
            assert_eq!(raw::mismatches(&list, 512, 512).map(drop), expected);
        }
        assert_eq!(members, stripe(count));
    }
}

pub fn bad_indices_change_nothing() {
    let mut members = stripe(5);
    for (lost, expected) in [
        (&[5][..], Err(XorError::NoSuchMember { lost: 5, count: 5 })),
        (&[usize::MAX, 0], Err(XorError::NoSuchMember { lost: usize::MAX, count: 5 })),
        (&[1, 1], Err(XorError::LostTwice { lost: 1 })),
        (&[0, 1, 2], Err(XorError::TooManyLost { count: 3 })),
        (&[], Ok(())),
    ] {
        assert_eq!(raid6::recover(&mut members, lost), expected);
    }
    assert_eq!(raid6::mismatches(&members, 0).map(drop), Err(XorError::ZeroSectorSize));
    let [p, q, old, new, _] = &mut members[..] else { unreachable!() };
    // In the last case, the second block's index would wrap round to 0.
    for (first_index, index) in [(254, 255), (usize::MAX - 1, usize::MAX), (usize::MAX, usize::MAX)]
    {
        let expected = Err(XorError::NoSuchBlock { index });
        assert_eq!(raid6::update(p, q, index, old, new), expected);
        let data = [old.as_ptr(), new.as_ptr()];
        // SAFETY: each buffer is 512 bytes of its own.
        let outcome =
            unsafe { raw::accumulate(p.as_mut_ptr(), q.as_mut_ptr(), first_index, &data, 512) };
        assert_eq!(outcome, expected);
    }
    assert_eq!(members, stripe(5));
}

pub fn an_iterator_is_walked_once() {
    let mut members = stripe(MAX_MEMBERS);
    raid6::recover(&mut members, &[62, 63]).unwrap();
    members[0][100] ^= 1;
    let (sender, receiver) = std::sync::mpsc::channel();
    members.iter().for_each(|member| sender.send(member).unwrap());
    let mut scrub = raid6::mismatches(receiver.try_iter(), 64).unwrap();
    assert_eq!(scrub.next(), Some(raid6::Mismatch { offset: 64, suspect: Some(0) }));
    assert_eq!(scrub.next(), None);
}

pub fn errors_read_as_sentences() {
    for (error, text) in [
        (wrong_length(Buffer::Q, 7), "q is 7 bytes long, but p is 512"),
        (wrong_length(Buffer::Block(2), 7), "data[2] is 7 bytes long, but p is 512"),
        (wrong_length(Buffer::Old, 7), "old is 7 bytes long, but p is 512"),
        (
            raid6::check(&stripe(2)),
            "a RAID 6 stripe needs data, P and Q, but this has only 2 members",
        ),
        (raid6::check(&stripe(70)), "the RAID 6 stripe has more than 64 members, P and Q included"),
        (
            raid6::update(&mut [], &mut [], 255, &[], &[]),
            "no RAID 6 has a data block 255: the last is 254",
        ),
        (
            raid6::recover(&mut stripe(5), &[0, 1, 2]),
            "RAID 6 can recover two members, but 3 are lost",
        ),
        (raid6::recover(&mut stripe(5), &[1, 1]), "members[1] is named twice among the lost"),
    ] {
        assert_eq!(error.unwrap_err().to_string(), text);
    }
}
