//! Answers that were not computed here, and mistakes that other implementations have made.

use memmap2::MmapRaw;
use raid_xor::XorError;
use raid_xor::raid6::{self, Mismatch, raw};
use region::Protection;

use crate::common::noise;
use crate::common::raid6_oracle::{coefficient, expected_parity, multiply};

fn whole_stripe(len: usize, blocks: usize) -> Vec<Vec<u8>> {
    let mut stripe: Vec<_> = (0..blocks + 2).map(|seed| noise(len, seed as u32)).collect();
    let [data @ .., p, q] = &mut stripe[..] else { unreachable!() };
    expected_parity(p, q, data.iter().map(Vec::as_slice));
    stripe
}

fn scrub(stripe: &[Vec<u8>], sector: usize) -> Vec<(usize, Option<usize>)> {
    raid6::mismatches(stripe, sector)
        .unwrap()
        .map(|Mismatch { offset, suspect }| (offset, suspect))
        .collect()
}

/// A round trip passes even with Q's coefficients reversed, which would give 0xF2 here.
pub fn known_answers() {
    for len in [1, 8, 1000, 4096] {
        let data = [0x01, 0x02, 0x04, 0x80, 0xFF].map(|byte| vec![byte; len]);
        let (mut p, mut q) = (vec![0; len], vec![0; len]);
        raid6::generate(&mut p, &mut q, &data).unwrap();
        assert_eq!((p, q), (vec![0x78; len], vec![0x2A; len]));
    }
}

/// In md's left-symmetric layout P moves down a disk with each stripe, Q follows it, and the data
/// starts after Q.
pub fn the_array_that_md_wrote() {
    const CHUNK: usize = 16 * 1024;
    let path =
        |disk| format!("{}/tests/data/raid6-6x16k/member{disk}.bin", env!("CARGO_MANIFEST_DIR"));
    let disks = [0, 1, 2, 3, 4, 5].map(|disk| std::fs::read(path(disk)).unwrap());
    for row in 0..6 {
        let chunk = |member: usize| disks[(7 - row + member) % 6][row * CHUNK..][..CHUNK].to_vec();
        let original: Vec<_> = (0..6).map(chunk).collect();
        assert_eq!(raid6::check(&original), Ok(()));
        for (x, y) in (0..6).flat_map(|x| (0..x).map(move |y| (x, y))) {
            let mut stripe = original.clone();
            stripe[x].fill(0);
            stripe[y].fill(0);
            raid6::recover(&mut stripe, &[x, y]).unwrap();
            assert!(stripe == original, "members {x} and {y} of stripe {row}");
        }
        // In the disks' own order the coefficients are wrong, except where the data starts on disk 0.
        let in_disk_order = disks.iter().map(|disk| &disk[row * CHUNK..][..CHUNK]);
        assert_eq!(raid6::check(in_disk_order).is_ok(), row == 1);

        let mut stripe = original;
        stripe[row][5000] ^= 0x40;
        assert_eq!(scrub(&stripe, 512), [(4608, Some(row))]);
    }
}

/// Linux's loops do not support this.
pub fn one_data_block_is_its_own_parity() {
    let (block, mut p, mut q) = (noise(2001, 1), vec![0; 2001], vec![0; 2001]);
    raid6::generate(&mut p, &mut q, [&block]).unwrap();
    assert!(p == block && q == block);
}

/// mdadm's checker appears to miss a second culprit that shows only in a page's last byte, and
/// btrfs-progs once took Q for P.
pub fn a_second_bad_member_clears_the_suspect() {
    let whole = whole_stripe(8192, 4);
    for (first, second) in (0..6).flat_map(|x| (0..6).map(move |y| (x, y))) {
        for at in [4097, 4096 + 2000, 8191] {
            let mut stripe = whole.clone();
            stripe[first][4096] ^= 0x55;
            stripe[second][at] ^= 0x01;
            assert_eq!(scrub(&stripe, 4096), [(4096, (first == second).then_some(first))]);
        }
    }
    // Errors in P and Q at one byte can blame a block that exists, or one that does not.
    for (block, suspect) in [(3, Some(3)), (4, None), (5, None), (254, None)] {
        let mut stripe = whole.clone();
        stripe[4][100] ^= 7;
        stripe[5][100] ^= multiply(7, coefficient(block));
        assert_eq!(scrub(&stripe, 512), [(0, suspect)]);
    }
}

/// A scrub tries its last suspect first, and must drop it when the next sector blames another.
pub fn each_sector_has_a_suspect_of_its_own() {
    const SECTOR: usize = 64;
    let culprits = [0, 0, 1, 255, 256, 255, 254, 40, 256, 130, 0];
    let mut stripe = vec![vec![0; culprits.len() * SECTOR]; 257];
    for (sector, &culprit) in culprits.iter().enumerate() {
        stripe[culprit][sector * SECTOR + sector] = 0x5A;
    }
    let list: Vec<_> = stripe.iter().map(|member| member.as_ptr()).collect();
    // SAFETY: each member is that long, and outlives the scrub.
    let found = unsafe { raw::mismatches(&list, stripe[0].len(), SECTOR) }.unwrap();
    let expected = (0..).step_by(SECTOR).zip(culprits.map(Some));
    assert_eq!(
        found.map(|it| (it.offset, it.suspect)).collect::<Vec<_>>(),
        expected.collect::<Vec<_>>()
    );
}

/// Rewriting the other parity too would pass on a clean stripe, but destroy the evidence in a bad one.
pub fn one_lost_parity_leaves_the_other_alone() {
    for (lost, other) in [(4, 5), (5, 4)] {
        let mut expected = whole_stripe(1000, 4);
        expected[other].fill(0xEE);
        let mut stripe = expected.clone();
        stripe[lost].fill(0);
        raid6::recover(&mut stripe, &[lost]).unwrap();
        assert!(stripe == expected, "member {lost}");
    }
}

/// A loop that XORed its residues together, where it should OR them, would call these clean.
pub fn equal_errors_do_not_cancel() {
    for (member, shift) in (0..5).flat_map(|member| (0..=9).map(move |shift| (member, shift))) {
        let mut stripe = vec![vec![0; 2200]; 5];
        (stripe[member][256], stripe[member][256 + (1 << shift)]) = (1, 1);
        assert_eq!(raid6::check(&stripe), Err(XorError::ParityMismatch { offset: 256 }));
        // The same for the test of a suspect.
        stripe[(member + 1) % 5][0] = 1;
        assert_eq!(scrub(&stripe, 2048), [(0, None)]);
    }
}

/// Linux passes one page of zeros for many blocks.
pub fn blocks_may_share_a_buffer() {
    let (zeros, block) = (vec![0; 4096], noise(4096, 1));
    let data = [&zeros[..], &block, &zeros, &zeros, &block];
    let (mut found, mut expected) = ([[0; 4096]; 2], [[0; 4096]; 2]);
    let ([p, q], [expected_p, expected_q]) = (&mut found, &mut expected);
    raid6::generate(p, q, data).unwrap();
    expected_parity(expected_p, expected_q, data.into_iter());
    assert!(found == expected);
}

/// Linux gives an unwanted P or Q a scratch page, which holds whatever other CPUs have left there.
pub fn neither_parity_is_derived_from_the_other() {
    for (len, wanted) in [(4096, 0), (4096, 1), (2111, 0), (2111, 1)] {
        let whole = whole_stripe(len, 20);
        let data: Vec<_> = whole[..20].iter().map(|block| block.as_ptr()).collect();
        let mut parity = [noise(len, 98), noise(len, 99)];
        parity[wanted].fill(0);
        let [p, q] = parity.each_mut().map(|it| it.as_mut_ptr());
        // SAFETY: each buffer is `len` bytes of its own.
        unsafe {
            raw::accumulate(p, q, 7, &data[7..], len).unwrap();
            raw::accumulate(p, q, 1, &data[1..7], len).unwrap();
            raw::update(p, q, 0, vec![0; len].as_ptr(), data[0], len).unwrap();
        }
        assert!(parity[wanted] == whole[20 + wanted]);
    }
}

/// The one data block is a second mapping of P or of Q, so it changes as soon as the job has stored
/// there. A job that read it again for the other would leave the two disagreeing.
pub fn a_changing_block_is_read_once() {
    let file = tempfile::tempfile().unwrap();
    file.set_len(5000).unwrap();
    let [written, block] = [(); 2].map(|()| MmapRaw::map_raw(&file).unwrap());
    for (len, is_p) in
        [7, 100, 520, 4096, 4099].into_iter().flat_map(|len| [(len, true), (len, false)])
    {
        let (start, mut other) = (noise(len, 1), noise(len, 1));
        // SAFETY: each buffer has `len` bytes at addresses of its own, and nothing else uses them.
        let written = unsafe {
            written.as_mut_ptr().copy_from(start.as_ptr(), len);
            let (ours, theirs) = (written.as_mut_ptr(), other.as_mut_ptr());
            let (p, q) = if is_p { (ours, theirs) } else { (theirs, ours) };
            raw::accumulate(p, q, 0, &[block.as_ptr()], len).unwrap();
            std::slice::from_raw_parts(written.as_ptr(), len)
        };
        assert!(written == other && other != start, "{len} bytes");
    }
}

/// So a degraded read need not fetch it.
pub fn q_is_not_read_for_one_lost_block() {
    let unmapped = region::alloc(4096, Protection::NONE).unwrap();
    let whole = whole_stripe(4096, 4);
    let mut stripe = whole.clone();
    stripe[2].fill(0);
    let mut members: Vec<_> = stripe.iter_mut().map(|member| member.as_mut_ptr()).collect();
    members[5] = unmapped.as_ptr::<u8>().cast_mut();
    // SAFETY: each member is 4096 bytes of its own, and the job is to leave Q alone.
    unsafe { raw::recover(&members, &[2], 4096) }.unwrap();
    assert!(stripe == whole);
}
