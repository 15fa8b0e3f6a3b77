//! Compares a template's jobs, through every way in, with a bytewise reference. It needs no `std`
//! and no heap, so the host tests and the guest kernel share it.

use core::cell::Cell;
use core::ops::Range;

use raid_xor::{XorBlockTemplate, XorError, raw};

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
    pub fn contents(&self) -> &[u8] {
        &self.frame[self.window.clone()]
    }

    pub fn bytes(&mut self) -> &mut [u8] {
        &mut self.frame[self.window.clone()]
    }

    fn refilled(&mut self, seed: u32) -> &mut [u8] {
        fill(self.frame, seed);
        self.bytes()
    }

    /// Whether each byte of the window is `expected(offset, old byte)`, and the rest untouched.
    pub fn holds(&self, seed: u32, expected: impl Fn(usize, u8) -> u8) -> bool {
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

/// A way to call the jobs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Way {
    Slices,
    /// The `_from` functions, `xor_rebuild` and `xor_mismatches`, with honest and lying arguments.
    Iterators,
    /// It reaches only the active template.
    Raw,
}

/// [`verify_through`] every way that reaches `template`.
pub fn verify(
    template: &XorBlockTemplate,
    mut dest: Framed<'_>,
    mut data: Framed<'_>,
    srcs: &[&[u8]],
    seed: u32,
) -> Result<(), &'static str> {
    let raw = core::ptr::eq(template, raid_xor::xor_active()).then_some(Way::Raw);
    let mut ways = [Way::Slices, Way::Iterators].into_iter().chain(raw);
    ways.try_for_each(|way| verify_through(way, template, &mut dest, &mut data, srcs, seed))
}

fn require(right: bool, job: &'static str) -> Result<(), &'static str> {
    if right { Ok(()) } else { Err(job) }
}

/// Runs every job on these buffers, all of one length, and names the first that goes wrong.
pub fn verify_through(
    way: Way,
    template: &XorBlockTemplate,
    dest: &mut Framed<'_>,
    data: &mut Framed<'_>,
    srcs: &[&[u8]],
    seed: u32,
) -> Result<(), &'static str> {
    let jobs = Jobs { way, template };
    let sum = |at: usize| srcs.iter().fold(0, |sum, src| sum ^ src[at]);

    let done = jobs.fold(false, dest.refilled(seed), srcs).is_ok();
    require(done && dest.holds(seed, |at, old| old ^ sum(at)), "xor_gen")?;

    let done = jobs.fold(true, dest.refilled(seed), srcs).is_ok();
    require(done && dest.holds(seed, |at, _| sum(at)), "xor_parity")?;

    require(jobs.finds_bad_bytes(dest.bytes(), srcs, seed), "xor_check or xor_mismatches")?;

    if way == Way::Iterators {
        let done = rebuild(template, dest.refilled(seed), srcs, seed).is_ok();
        require(done && dest.holds(seed, |at, _| sum(at)), "xor_rebuild")?;
        return require(survives_lies(template, dest, srcs, seed), "a job with lying arguments");
    }

    let Some(new) = srcs.first() else { return Ok(()) };
    let done = jobs.update(dest.refilled(seed), data.refilled(!seed), new).is_ok();
    let old_data = |at| pattern(!seed, data.window.start + at);
    let parity_is_right = dest.holds(seed, |at, old| old ^ old_data(at) ^ new[at]);
    require(done && parity_is_right && data.holds(!seed, |at, _| new[at]), "xor_update")
}

/// A template's jobs, called one way. Every buffer given to them must be equally long.
#[derive(Clone, Copy)]
struct Jobs<'a> {
    way: Way,
    template: &'a XorBlockTemplate,
}

fn with_pointers<R>(buffers: &[&[u8]], job: impl FnOnce(&[*const u8]) -> R) -> R {
    let mut pointers = [core::ptr::null(); MOST_SOURCES + 1];
    pointers.iter_mut().zip(buffers).for_each(|(pointer, buffer)| *pointer = buffer.as_ptr());
    job(&pointers[..buffers.len()])
}

impl Jobs<'_> {
    fn fold(self, overwrite: bool, dest: &mut [u8], srcs: &[&[u8]]) -> Result<(), XorError> {
        match (self.way, overwrite) {
            (Way::Slices, false) => self.template.xor_gen(dest, srcs),
            (Way::Slices, true) => self.template.xor_parity(dest, srcs),
            (Way::Iterators, false) => self.template.xor_gen_from(dest, srcs),
            (Way::Iterators, true) => self.template.xor_parity_from(dest, srcs),
            (Way::Raw, _) => {
                let job = if overwrite { raw::xor_parity } else { raw::xor_gen };
                // SAFETY: the buffers are equally long, and the borrows keep `dest` apart.
                with_pointers(srcs, |srcs| unsafe { job(dest.as_mut_ptr(), srcs, dest.len()) });
                Ok(())
            }
        }
    }

    fn update(self, parity: &mut [u8], data: &mut [u8], new: &[u8]) -> Result<(), XorError> {
        if self.way != Way::Raw {
            return self.template.xor_update(parity, data, new);
        }
        // SAFETY: the buffers are equally long, and the borrows keep them apart.
        unsafe { raw::xor_update(parity.as_mut_ptr(), data.as_mut_ptr(), new.as_ptr(), new.len()) };
        Ok(())
    }

    /// Whether a check, and a scrub if this way has one, find just the bytes `bad`, which rise.
    fn finds(self, members: &[&[u8]], bad: &[usize], sector: usize) -> bool {
        let expected =
            bad.first().map_or(Ok(()), |&offset| Err(XorError::ParityMismatch { offset }));
        match self.way {
            Way::Slices => self.template.xor_check(members) == expected,
            Way::Iterators => {
                let sectors = bad.chunk_by(|a, b| a / sector == b / sector);
                let starts = sectors.map(|bytes| bytes[0] / sector * sector);
                self.template.xor_check_from(members) == expected
                    && self.template.xor_mismatches(members, sector).is_ok_and(|it| it.eq(starts))
            }
            Way::Raw => {
                // SAFETY: the buffers are equally long.
                with_pointers(members, |all| unsafe { raw::xor_check(all, members[0].len()) })
                    == expected
            }
        }
    }

    /// `parity` must be right. It is spoiled at three places, from the back to the front.
    fn finds_bad_bytes(self, parity: &mut [u8], srcs: &[&[u8]], seed: u32) -> bool {
        let sector = [512, 1, 520, 64, 4096, usize::MAX][seed as usize % 6];
        let finds = |parity: &[u8], bad: &[usize]| {
            let mut members = [parity; MOST_SOURCES + 1];
            members[..srcs.len()].copy_from_slice(srcs);
            members.swap(srcs.len(), seed as usize % (srcs.len() + 1));
            self.finds(&members[..=srcs.len()], bad, sector)
        };
        if !finds(parity, &[]) {
            return false;
        }
        let Some(last) = parity.len().checked_sub(1) else { return true };
        let bad = [0, (seed.wrapping_mul(0x9E37_79B1) >> 4) as usize % parity.len(), last];
        (0..bad.len()).rev().all(|from| {
            parity[bad[from]] ^= 1 << ((seed as usize % 8 + from) % 8);
            finds(parity, &bad[from..])
        })
    }
}

/// A member of which only the lost one may be written.
enum Member<'a> {
    Survivor(&'a [u8]),
    Lost(&'a mut [u8]),
}

impl AsRef<[u8]> for Member<'_> {
    fn as_ref(&self) -> &[u8] {
        let Self::Survivor(bytes) = self else { panic!("the lost member was read") };
        bytes
    }
}

impl AsMut<[u8]> for Member<'_> {
    fn as_mut(&mut self) -> &mut [u8] {
        let Self::Lost(bytes) = self else { panic!("a survivor was written") };
        bytes
    }
}

fn rebuild(
    template: &XorBlockTemplate,
    dest: &mut [u8],
    srcs: &[&[u8]],
    seed: u32,
) -> Result<(), XorError> {
    let mut members = [const { Member::Survivor(&[]) }; MOST_SOURCES + 1];
    members.iter_mut().zip(srcs).for_each(|(member, src)| *member = Member::Survivor(src));
    let lost = seed as usize % (srcs.len() + 1);
    members[srcs.len()] = Member::Lost(dest);
    members.swap(srcs.len(), lost);
    template.xor_rebuild(&mut members[..=srcs.len()], lost)
}

/// A buffer that tells the truth so many times, and from then on is only its own last half.
struct Shrinking<'a>(&'a [u8], Cell<usize>);

impl AsRef<[u8]> for Shrinking<'_> {
    fn as_ref(&self) -> &[u8] {
        let truths_left = self.1.replace(self.1.get().saturating_sub(1));
        &self.0[if truths_left > 0 { 0 } else { self.0.len().div_ceil(2) }..]
    }
}

/// An iterator whose clones each yield a different number of copies of one buffer.
struct Fickle<'a, B>(&'a B, usize, &'a Cell<usize>);

impl<B> Clone for Fickle<'_, B> {
    fn clone(&self) -> Self {
        Self(self.0, self.2.replace((self.2.get() * 7 + 5) % 41), self.2)
    }
}

impl<'a, B> Iterator for Fickle<'a, B> {
    type Item = &'a B;

    fn next(&mut self) -> Option<&'a B> {
        self.1 = self.1.checked_sub(1)?;
        Some(self.0)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (0, Some(0))
    }
}

/// A lie may spoil the result. But no job may write outside `dest`, scrub without end, or read past
/// a shrunken buffer, which faults where the buffer ends at a guard page.
fn survives_lies(
    template: &XorBlockTemplate,
    dest: &mut Framed<'_>,
    srcs: &[&[u8]],
    seed: u32,
) -> bool {
    let Some(src) = srcs.last().filter(|src| (1..=4200).contains(&src.len())) else { return true };
    let (count, counts) = (srcs.len() + 1, Cell::new(seed as usize % 41));
    let liar = || Shrinking(src, Cell::new(seed as usize % (3 * count)));
    let (a, b, c, d) = (liar(), liar(), liar(), liar());

    _ = template.xor_gen_from(dest.refilled(seed), Fickle(&a, count, &counts));
    _ = template.xor_parity_from(dest.bytes(), Fickle(&b, count, &counts));
    _ = template.xor_check_from(Fickle(&c, count, &counts));
    let scrub_ends = template
        .xor_mismatches(Fickle(&d, count, &counts), 512)
        .map_or(true, |bad| bad.take(100).count() <= src.len().div_ceil(512));
    let written = dest.contents();
    scrub_ends && dest.holds(seed, |at, _| written[at])
}
