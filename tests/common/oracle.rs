//! Compares a template's four jobs with a bytewise reference. It needs no `std` and no heap, so
//! the host tests and the guest kernel share it.

use core::ops::Range;

use raid_xor::{XorBlockTemplate, XorError};

/// The most sources that [`verify`] takes.
pub const MOST_SOURCES: usize = 400;

/// A byte that looks random, and differs from seed to seed.
pub fn pattern(seed: u32, at: usize) -> u8 {
    let mixed = (at as u32 ^ seed.rotate_left(19)).wrapping_add(seed).wrapping_mul(0x2C1B_3C6D);
    ((mixed ^ (mixed >> 13)).wrapping_mul(0x297A_2D39) >> 24) as u8
}

/// Fills `bytes` with [`pattern`].
pub fn fill(bytes: &mut [u8], seed: u32) {
    bytes.iter_mut().enumerate().for_each(|(at, byte)| *byte = pattern(seed, at));
}

/// A buffer for a job to write, among bytes that it must leave alone.
pub struct Framed<'a> {
    /// The buffer and its surroundings.
    pub frame: &'a mut [u8],
    /// The buffer.
    pub window: Range<usize>,
}

impl Framed<'_> {
    fn bytes(&mut self) -> &mut [u8] {
        &mut self.frame[self.window.clone()]
    }

    fn refilled(&mut self, seed: u32) -> &mut [u8] {
        fill(self.frame, seed);
        self.bytes()
    }

    /// Whether each byte of the window is `expected(offset, old byte)`, and the rest untouched.
    fn holds(&self, seed: u32, expected: impl Fn(usize, u8) -> u8) -> bool {
        self.frame.iter().enumerate().all(|(at, &byte)| {
            let old = pattern(seed, at);
            byte == if self.window.contains(&at) {
                expected(at - self.window.start, old)
            } else {
                old
            }
        })
    }
}

/// Runs every job on these buffers, all of one length, and names the first that goes wrong.
pub fn verify(
    template: &XorBlockTemplate,
    mut dest: Framed<'_>,
    mut data: Framed<'_>,
    srcs: &[&[u8]],
    seed: u32,
) -> Result<(), &'static str> {
    let sum = |at: usize| srcs.iter().fold(0, |sum, src| sum ^ src[at]);
    let require = |right: bool, job| if right { Ok(()) } else { Err(job) };

    let done = template.xor_gen(dest.refilled(seed), srcs).is_ok();
    require(done && dest.holds(seed, |at, old| old ^ sum(at)), "xor_gen")?;

    let done = template.xor_parity(dest.refilled(seed), srcs).is_ok();
    require(done && dest.holds(seed, |at, _| sum(at)), "xor_parity")?;

    require(finds_bad_bytes(template, dest.bytes(), srcs, seed), "xor_check")?;

    let Some(new) = srcs.first() else { return Ok(()) };
    let done = template.xor_update(dest.refilled(seed), data.refilled(!seed), new).is_ok();
    let old_data = |at| pattern(!seed, data.window.start + at);
    let parity_is_right = dest.holds(seed, |at, old| old ^ old_data(at) ^ new[at]);
    require(done && parity_is_right && data.holds(!seed, |at, _| new[at]), "xor_update")
}

/// `parity` must be right. It is spoiled at three places, from the back to the front.
fn finds_bad_bytes(
    template: &XorBlockTemplate,
    parity: &mut [u8],
    srcs: &[&[u8]],
    seed: u32,
) -> bool {
    let check = |parity: &[u8]| {
        let mut members = [parity; MOST_SOURCES + 1];
        members[..srcs.len()].copy_from_slice(srcs);
        members.swap(srcs.len(), seed as usize % (srcs.len() + 1));
        template.xor_check(&members[..=srcs.len()])
    };
    if check(parity).is_err() {
        return false;
    }
    let Some(last) = parity.len().checked_sub(1) else { return true };
    let anywhere = (seed.wrapping_mul(0x9E37_79B1) >> 4) as usize % parity.len();
    (0..).zip([last, anywhere, 0]).all(|(round, offset)| {
        parity[offset] ^= 1 << ((seed % 8 + round) % 8);
        check(parity) == Err(XorError::ParityMismatch { offset })
    })
}
