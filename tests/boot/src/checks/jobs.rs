//! Checks the bytes that jobs produce.

use raid_xor::XorBlockTemplate;

use crate::oracle::{self, Framed};

#[repr(align(64))]
struct Member([u8; 65536]);

static MEMBERS: [Member; 3] = [
    Member(*include_bytes!("../../../data/raid4-3x32k/member0.bin")),
    Member(*include_bytes!("../../../data/raid4-3x32k/member1.bin")),
    Member(*include_bytes!("../../../data/raid4-3x32k/member2.bin")),
];

/// The first `len` bytes of each member of a RAID 4 that Linux md wrote.
pub fn md_stripe(len: usize) -> [&'static [u8]; 3] {
    MEMBERS.each_ref().map(|member| &member.0[..len])
}

/// Rebuilds the middle member with the active template.
pub fn rebuild_md_members(scratch: &mut [u8]) {
    let [first, lost, last] = md_stripe(65536);
    raid_xor::xor_check(&[first, lost, last]).unwrap();
    let piece = scratch.len();
    for ((first, lost), last) in first.chunks(piece).zip(lost.chunks(piece)).zip(last.chunks(piece))
    {
        let rebuilt = &mut scratch[..lost.len()];
        raid_xor::xor_parity(rebuilt, &[first, last]).unwrap();
        assert!(rebuilt == lost, "wrong rebuild");
    }
}

/// Length, sources, and the step between buffers' misalignments.
type Shape = (usize, usize, usize);

/// Enough to open a section for each job.
pub const ONE_SHAPE: &[Shape] = &[(601, 3, 5)];

/// Each loop of each template, on either side of a section's least size.
pub const MANY_SHAPES: &[Shape] = &[
    (0, 1, 0),
    (7, 2, 1),
    (63, 3, 3),
    (1100, 0, 1),
    (1024, 1, 0),
    (2311, 1, 9),
    (520, 2, 8),
    (383, 3, 7),
    (256, 4, 0),
    (217, 5, 1),
    (200, 6, 16),
    (193, 7, 3),
    (192, 8, 32),
    (136, 9, 5),
    (129, 10, 2),
    (127, 11, 11),
    (96, 12, 4),
    (64, 33, 1),
    (1353, 13, 0),
    (707, 7, 0),
];

pub fn compare_with_oracle(template: &XorBlockTemplate, shapes: &[Shape]) {
    #[repr(align(64))]
    struct Frame([u8; 2560]);

    let (mut dest, mut data) = (Frame([0; 2560]), Frame([0; 2560]));
    for (seed, &(len, sources, skew)) in (1..).zip(shapes) {
        let srcs: [&[u8]; 33] =
            core::array::from_fn(|index| &MEMBERS[0].0[index * (1024 + skew)..][..len]);
        let framed = |frame, start| Framed { frame, window: start..start + len };
        let (dest, data) = (&mut dest.0[..len + 128], &mut data.0[..len + 128]);
        let outcome = oracle::verify(
            template,
            framed(dest, 64 - skew),
            framed(data, skew),
            &srcs[..sources],
            seed,
        );
        assert_eq!(outcome, Ok(()), "{template:?}, {sources} sources of {len} bytes");
    }
}
