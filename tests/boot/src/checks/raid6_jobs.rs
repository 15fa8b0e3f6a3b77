//! Checks the bytes that RAID 6's jobs produce, on the active template.

use raid_xor::raid6::{self, Mismatch};

use crate::oracle::Framed;
use crate::raid6_oracle::{Bench, MOST_MEMBERS, Way};

const CHUNK: usize = 16 * 1024;

macro_rules! last_chunks {
    ($($slot:literal)*) => {
        [$(*include_bytes!(concat!("../../../data/raid6-6x16k/member", $slot, ".bin"))
            .last_chunk()
            .unwrap()),*]
    };
}

/// The last stripe of a RAID 6 that Linux md wrote: its data, then P and Q.
static STRIPE: [[u8; CHUNK]; 6] = last_chunks!(2 3 4 5 0 1);

/// The first `len` bytes of each of its members.
pub fn md_stripe(len: usize) -> [&'static [u8]; 6] {
    STRIPE.each_ref().map(|member| &member[..len])
}

/// Loses two of md's members in each way and recovers them, and then names a spoiled one. It calls
/// `after_each` after each of those jobs.
pub fn recover_md_members(mut after_each: impl FnMut()) {
    let mut stripe = STRIPE;
    for lost in [[3, 1], [0, 4], [2, 5], [4, 5]] {
        lost.iter().for_each(|&index| stripe[index].fill(0xEE));
        raid6::recover(&mut stripe, &lost).unwrap();
        assert!(lost.iter().all(|&index| stripe[index] == STRIPE[index]), "wrong recovery");
        after_each();
    }
    stripe[2][9000] ^= 0x10;
    let spoiled = Mismatch { offset: 8192, suspect: Some(2) };
    assert!(raid6::mismatches(&stripe, 4096).unwrap().eq([spoiled]), "wrong suspect");
    after_each();
}

/// Length, members, and the step between their misalignments.
type Shape = (usize, usize, usize);

/// Enough to open a section for each job.
pub const ONE_SHAPE: &[Shape] = &[(389, 4, 5)];

/// Odd and even counts, those round a reduction of NEON's, and the most. Then ragged and aligned ends.
pub const MANY_SHAPES: &[Shape] = &[
    (0, 3, 0),
    (7, 4, 1),
    (64, 3, 0),
    (65, 5, 3),
    (128, 10, 16),
    (97, 11, 1),
    (64, 19, 8),
    (64, MOST_MEMBERS, 0),
    (321, 6, 7),
    (2200, 4, 9),
];

pub fn compare_with_oracle(shapes: &[Shape]) {
    #[repr(align(64))]
    struct Frames([u8; MOST_MEMBERS * 128]);

    let (mut frames, mut p, mut q) = (Frames([0; _]), [0; 2200], [0; 2200]);
    for (seed, &(len, count, skew)) in (1..).zip(shapes) {
        let mut frames = frames.0.chunks_mut((len + 64).next_multiple_of(64)).take(count);
        let mut members: [_; MOST_MEMBERS] = core::array::from_fn(|index| {
            let start = (index + 1) * skew % 64;
            Framed { frame: frames.next().unwrap_or_default(), window: start..start + len }
        });
        // The two ways share their loops, so each shape takes one.
        let way = if seed % 2 == 1 && count <= raid6::MAX_MEMBERS { Way::Safe } else { Way::Raw };
        let expected = [&mut p[..len], &mut q[..len]];
        let outcome = Bench { members: &mut members[..count], expected, way, seed }.verify();
        assert_eq!(outcome, Ok(()), "{:?}, {count} members of {len} bytes", raid6::active());
    }
}
