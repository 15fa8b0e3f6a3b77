//! Iterators whose clones do not repeat them must never get a wrong `Ok`.

mod common;

use std::cell::Cell;

use common::noise;
use raid_xor::*;

const LEN: usize = 1000;

/// Its clones share the cursor, as those of an iterator over a channel do.
fn sharing<'a>(
    buffers: &'a [Vec<u8>],
    cursor: &'a Cell<usize>,
) -> impl Iterator<Item = &'a Vec<u8>> + Clone {
    cursor.set(0);
    std::iter::from_fn(|| buffers.get(cursor.replace(cursor.get() + 1)))
}

/// Several stripes of `count` members, one after another. Only the first is bad, in its first member.
fn stripes(count: usize) -> Vec<Vec<u8>> {
    let mut all: Vec<_> = (0..8 * count).map(|seed| noise(LEN, seed as u32)).collect();
    all.chunks_mut(count).for_each(|stripe| xor_rebuild(stripe, 0).unwrap());
    all[0][700] ^= 1;
    all
}

/// With `more`, each clone goes on to another stripe of the same width, so counting is not enough.
fn shapes() -> impl Iterator<Item = (usize, bool)> {
    (1..=25).chain([30, 44, 45, 70]).flat_map(|count| [(count, false), (count, true)])
}

#[test]
fn a_fold_is_right_or_writes_nothing() {
    for (count, more) in shapes() {
        let (all, cursor) = (stripes(count), Cell::new(0));
        let srcs = || sharing(if more { &all } else { &all[..count] }, &cursor).take(count);
        let mut sum = vec![0; LEN];
        xor_parity_from(&mut sum, &all[..count]).unwrap();

        let (mut parity, mut accumulated) = (vec![0; LEN], vec![0; LEN]);
        let outcomes =
            [xor_parity_from(&mut parity, srcs()), xor_gen_from(&mut accumulated, srcs())];
        for (outcome, dest) in outcomes.into_iter().zip([parity, accumulated]) {
            match outcome {
                Ok(()) => assert!(dest == sum, "{count} sources"),
                Err(error) => {
                    assert_eq!((error, dest), (XorError::UnstableIterator, vec![0; LEN]));
                    assert!(count > 12, "a short list needs only one walk");
                }
            }
        }
    }
}

#[test]
fn a_bad_stripe_is_never_called_clean() {
    for (count, more) in shapes() {
        let (all, cursor) = (stripes(count), Cell::new(0));
        let members = || sharing(if more { &all } else { &all[..count] }, &cursor).take(count);
        match xor_check_from(members()) {
            Err(XorError::UnstableIterator) => assert!(count > 12),
            outcome => assert_eq!(outcome, Err(XorError::ParityMismatch { offset: 700 })),
        }
        assert_eq!(xor_mismatches(members(), 512).err(), Some(XorError::UnstableIterator));
    }
}

#[test]
fn a_scrub_whose_buffers_change_later_reports_what_it_could_not_check() {
    for count in [3, 30] {
        let (all, skipped) = (stripes(count), Cell::new(count));
        let members = (0..count).map(|index| &all[skipped.get() + index]);
        let scrub = xor_mismatches(members, 512).unwrap();
        skipped.set(2 * count);
        assert!(scrub.eq([0, 512]));
    }
}
