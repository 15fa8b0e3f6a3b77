//! Checks a template against a bytewise reference, with no heap and little stack.

use crate::error::XorError;
use crate::template::XorBlockTemplate;

/// Lengths and source counts: empty, shorter than any vector, ragged, whole steps, and more
/// sources than one pass takes. The longer ones pass the default `MIN_SECTION_BYTES`.
const SHAPES: [(usize, usize); 12] = [
    (0, 2),
    (1, 1),
    (31, 3),
    (64, 0),
    (1024, 1),
    (LONGEST, 1),
    (LONGEST_UPDATE, 2),
    (512, 3),
    (512, 4),
    (520, 5),
    (587, 8),
    (200, MAX_SOURCES),
];
const LONGEST: usize = 1151;
/// An update writes two buffers, which both have to fit the stack.
const LONGEST_UPDATE: usize = 703;
const MAX_SOURCES: usize = 14;

/// Sources are read-only, so they can all be overlapping windows of this.
static NOISE: [u8; LONGEST + 16 * (MAX_SOURCES + 2)] = {
    let mut bytes = [0; LONGEST + 16 * (MAX_SOURCES + 2)];
    let mut at = 0;
    while at < bytes.len() {
        bytes[at] = noise(at);
        at += 1;
    }
    bytes
};

/// A byte that looks random, so that no two sources cancel.
pub(crate) const fn noise(index: usize) -> u8 {
    let mixed = (index as u32).wrapping_add(1).wrapping_mul(0x9E37_79B1);
    ((mixed ^ (mixed >> 15)).wrapping_mul(0x85EB_CA6B) >> 24) as u8
}

fn window(index: usize, len: usize) -> &'static [u8] {
    NOISE.get(index * 15..).and_then(|tail| tail.get(..len)).unwrap_or_default()
}

fn fill(dest: &mut [u8], src: &[u8]) {
    dest.iter_mut().zip(src).for_each(|(to, from)| *to = *from);
}

/// Whether `result` is the XOR of `bufs`.
fn is_sum(result: &[u8], bufs: &[&[u8]]) -> bool {
    result.iter().enumerate().all(|(at, &byte)| {
        bufs.iter().filter_map(|buf| buf.get(at)).fold(byte, |sum, b| sum ^ b) == 0
    })
}

impl XorBlockTemplate {
    /// Compares all four jobs with a bytewise reference, on a dozen small shapes.
    ///
    /// It needs about 2 KiB of stack beyond the jobs' own. Registration and calibration run it.
    ///
    /// # Errors
    ///
    /// [`XorError::SelfTestFailed`] or [`XorError::GuardDeclined`].
    pub fn self_test(&self) -> Result<(), XorError> {
        SHAPES.into_iter().try_for_each(|(len, count)| {
            self.test_stripe(len, count)?;
            self.test_update(len.min(LONGEST_UPDATE))
        })
    }

    fn require(&self, right: bool, job: &'static str) -> Result<(), XorError> {
        right.then_some(()).ok_or(XorError::SelfTestFailed { template: self.name(), job })
    }

    /// Tests `xor_gen` on these buffers, whatever `dest` holds.
    pub(crate) fn test_gen(&self, dest: &mut [u8], srcs: &[&[u8]]) -> Result<(), XorError> {
        let old = |at: usize| noise(!at);
        dest.iter_mut().enumerate().for_each(|(at, byte)| *byte = old(at));
        self.xor_gen_without_fallback(dest, srcs)?;
        dest.iter_mut().enumerate().for_each(|(at, byte)| *byte ^= old(at));
        self.require(is_sum(dest, srcs), "xor_gen")
    }

    #[inline(never)]
    fn test_update(&self, len: usize) -> Result<(), XorError> {
        let (old_parity, old_data, new) = (window(0, len), window(1, len), window(2, len));
        let (mut parity, mut data) = ([0; LONGEST_UPDATE], [0; LONGEST_UPDATE]);
        let parity = parity.get_mut(..len).unwrap_or_default();
        let data = data.get_mut(..len).unwrap_or_default();
        fill(parity, old_parity);
        fill(data, old_data);
        let right = self.xor_update(parity, data, new).is_ok()
            && is_sum(parity, &[old_parity, old_data, new])
            && is_sum(data, &[new]);
        self.require(right, "xor_update")
    }

    #[inline(never)]
    fn test_stripe(&self, len: usize, count: usize) -> Result<(), XorError> {
        let all: [&[u8]; MAX_SOURCES] = core::array::from_fn(|index| window(index + 1, len));
        let srcs = all.get(..count).unwrap_or_default();
        let mut dest = [0; LONGEST];
        let dest = dest.get_mut(..len).unwrap_or_default();

        self.test_gen(dest, srcs)?;
        fill(dest, window(0, len));
        self.require(self.xor_parity(dest, srcs).is_ok() && is_sum(dest, srcs), "xor_parity")?;

        let check = |parity: &[u8]| {
            let mut stripe = [parity; MAX_SOURCES + 1];
            stripe.iter_mut().zip(srcs).for_each(|(member, src)| *member = src);
            self.xor_check(stripe.get(..=count).unwrap_or_default())
        };
        let mut right = check(dest).is_ok();
        // Each new bad byte comes before the last one.
        for (bit, offset) in [len.saturating_sub(1), len / 2, 0].into_iter().enumerate() {
            if let Some(byte) = dest.get_mut(offset) {
                *byte ^= 0x80 >> bit;
                right &= check(dest) == Err(XorError::ParityMismatch { offset });
            }
        }
        self.require(right, "xor_check")
    }
}
