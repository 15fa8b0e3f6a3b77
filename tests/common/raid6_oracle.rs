//! Compares RAID 6's jobs, on the active template, with a bytewise reference. It needs no `std` and no
//! heap, so the host tests and the guest kernel share it. It must be a sibling of the module `oracle`.

use raid_xor::XorError;
use raid_xor::raid6::{self, Mismatch, raw};

use super::oracle::{Framed, fill, pattern};

/// The most members that RAID 6 allows.
pub const MOST_MEMBERS: usize = 257;

/// The product in GF(2^8), by long multiplication modulo 0x11d. The crate uses tables and doubling.
pub fn multiply(left: u8, right: u8) -> u8 {
    let terms = (0..8).filter(|bit| right >> bit & 1 != 0);
    let product = terms.fold(0, |sum, bit| sum ^ (u16::from(left) << bit));
    (8..15).rev().fold(product, |rest, bit| rest ^ ((rest >> bit & 1) * (0x11D << (bit - 8)))) as u8
}

/// The coefficient of the data block at `index`.
pub fn coefficient(index: usize) -> u8 {
    (0..index).fold(1, |power, _| multiply(power, 2))
}

/// Sets `p` and `q` by their definitions.
pub fn expected_parity<'a>(p: &mut [u8], q: &mut [u8], data: impl Iterator<Item = &'a [u8]>) {
    p.fill(0);
    q.fill(0);
    let mut factor = 1;
    for block in data {
        let nibbles = |shift: usize| core::array::from_fn(|n| multiply(factor, (n << shift) as u8));
        let (low, high): ([u8; 16], [u8; 16]) = (nibbles(0), nibbles(4));
        for ((p, q), &byte) in p.iter_mut().zip(&mut *q).zip(block) {
            *p ^= byte;
            *q ^= low[usize::from(byte & 15)] ^ high[usize::from(byte >> 4)];
        }
        factor = multiply(factor, 2);
    }
}

/// A way to call the jobs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Way {
    /// It takes only [`raid6::MAX_MEMBERS`].
    Safe,
    Raw,
}

/// A stripe's buffers, and room for what P and Q should be. All are of one length.
pub struct Bench<'a, 'b> {
    /// The data blocks, P and Q. Their contents are overwritten.
    pub members: &'a mut [Framed<'b>],
    pub expected: [&'a mut [u8]; 2],
    pub way: Way,
    pub seed: u32,
}

type Outcome = Result<(), &'static str>;

fn require(right: bool, job: &'static str) -> Outcome {
    if right { Ok(()) } else { Err(job) }
}

impl Bench<'_, '_> {
    /// Runs every job, with one loss of each kind, and names the first that goes wrong.
    pub fn verify(&mut self) -> Outcome {
        self.generate()?;
        let (p, q) = (self.blocks(), self.blocks() + 1);
        let (x, y) = (self.pick(1, p), self.pick(2, p));
        for lost in [&[x][..], &[p], &[q], &[q, p], &[x, p], &[q, y], &[x, y], &[0, p - 1]] {
            if lost.len() == 1 || lost[0] != lost[1] {
                self.recover(lost)?;
            }
        }
        self.scrub(&[x, p, q])?;
        self.update(y)
    }

    /// Makes the stripe whole, with data that depends on the seed. Every other job needs that first,
    /// and leaves it so.
    pub fn generate(&mut self) -> Outcome {
        (0..self.members.len()).for_each(|index| self.reset(index));
        let [data @ .., p, q] = &mut *self.members else { return Err("too few members") };
        let [expected_p, expected_q] = &mut self.expected;
        expected_parity(expected_p, expected_q, data.iter().map(Framed::contents));
        let (p, q) = (p.bytes(), q.bytes());
        let done = match self.way {
            Way::Safe => raid6::generate(p, q, data.iter().map(Framed::contents)),
            Way::Raw => {
                let list = pointers(data.iter_mut()).map(<*mut u8>::cast_const);
                // SAFETY: the buffers are equally long, and the borrows keep them apart.
                unsafe {
                    raw::generate(p.as_mut_ptr(), q.as_mut_ptr(), &list[..data.len()], p.len())
                }
            }
        };
        require(done.is_ok() && self.is_whole(), "generate")
    }

    /// Ruins the members in `lost`, and recovers them.
    pub fn recover(&mut self, lost: &[usize]) -> Outcome {
        let (count, len, q) = (self.members.len(), self.len(), self.blocks() + 1);
        lost.iter().for_each(|&index| fill(self.members[index].bytes(), !self.seed));
        // One lost data block must not need Q.
        let ignores_q = lost.len() == 1 && lost[0] < self.blocks();
        if ignores_q {
            self.members[q].bytes().fill(0xEE);
        }
        let done = match self.way {
            Way::Safe => raid6::recover(self.members.iter_mut().map(Framed::bytes), lost),
            // SAFETY: the buffers are equally long, and the borrows keep them apart.
            Way::Raw => unsafe {
                raw::recover(&pointers(self.members.iter_mut())[..count], lost, len)
            },
        };
        if ignores_q {
            require(self.members[q].contents().iter().all(|&byte| byte == 0xEE), "recover")?;
            self.members[q].bytes().copy_from_slice(self.expected[1]);
        }
        require(done.is_ok() && self.is_whole(), "recover")
    }

    /// Checks the clean stripe, and then spoils each of `culprits` in turn at three places, from the back
    /// to the front.
    pub fn scrub(&mut self, culprits: &[usize]) -> Outcome {
        self.finds(&[], 0)?;
        let Some(last) = self.len().checked_sub(1) else { return Ok(()) };
        let bad = [0, self.pick(3, last + 1), last];
        for &culprit in culprits {
            let flip = |this: &mut Self, from: usize| {
                let bit = (this.pick(4, 8) + from) % 8;
                this.members[culprit].bytes()[bad[from]] ^= 1 << bit;
            };
            for from in (0..bad.len()).rev() {
                flip(self, from);
                self.finds(&bad[from..], culprit)?;
            }
            (0..bad.len()).for_each(|from| flip(self, from));
        }
        require(self.is_whole(), "a check, which wrote")
    }

    /// Whether a check, and a scrub if this way has one, find just the bytes `bad` of `culprit`.
    fn finds(&mut self, bad: &[usize], culprit: usize) -> Outcome {
        let expected =
            bad.first().map_or(Ok(()), |&offset| Err(XorError::ParityMismatch { offset }));
        if self.way == Way::Raw {
            let list = pointers(self.members.iter_mut()).map(<*mut u8>::cast_const);
            // SAFETY: the buffers are equally long.
            let found = unsafe { raw::check(&list[..self.members.len()], self.len()) };
            return require(found == expected, "check");
        }
        let members = || self.members.iter().map(Framed::contents);
        require(raid6::check(members()) == expected, "check")?;
        let sector = [512, 1, 520, 64, 4096, usize::MAX][self.pick(5, 6)];
        let sectors = bad.chunk_by(|a, b| a / sector == b / sector);
        let expected = sectors
            .map(|bytes| Mismatch { offset: bytes[0] / sector * sector, suspect: Some(culprit) });
        require(
            raid6::mismatches(members(), sector).is_ok_and(|found| found.eq(expected)),
            "mismatches",
        )
    }

    /// Updates P and Q as if block `index` were replaced by another, and back. The raw way then takes the
    /// blocks from `index` up out of P and Q, and those below, which must leave zeros.
    pub fn update(&mut self, index: usize) -> Outcome {
        let [data @ .., p, q] = &mut *self.members else { return Err("too few members") };
        let (p, q, len) = (p.bytes(), q.bytes(), self.expected[0].len());
        let (old, new) = (data[index].contents(), data[data.len() - 1 - index].contents());
        let way = self.way;
        let replace = |p: &mut [u8], q: &mut [u8], old: &[u8], new: &[u8]| match way {
            Way::Safe => raid6::update(p, q, index, old, new),
            // SAFETY: the buffers are equally long, and the borrows keep P and Q apart.
            Way::Raw => unsafe {
                raw::update(p.as_mut_ptr(), q.as_mut_ptr(), index, old.as_ptr(), new.as_ptr(), len)
            },
        };
        let (factor, [expected_p, expected_q]) = (coefficient(index), &self.expected);
        let right = replace(p, q, old, new).is_ok()
            && (0..len).all(|at| {
                let change = old[at] ^ new[at];
                (p[at], q[at])
                    == (expected_p[at] ^ change, expected_q[at] ^ multiply(factor, change))
            });
        require(right && replace(p, q, new, old).is_ok(), "update")?;

        if way == Way::Raw {
            let list = pointers(data.iter_mut()).map(<*mut u8>::cast_const);
            let (below, from_index) = list[..data.len()].split_at(index);
            for (first, blocks, is_zero) in
                [(index, from_index, index == 0), (0, below, true), (0, &list[..data.len()], false)]
            {
                // SAFETY: the buffers are equally long, and the borrows keep P and Q apart.
                let done =
                    unsafe { raw::accumulate(p.as_mut_ptr(), q.as_mut_ptr(), first, blocks, len) };
                require(
                    done.is_ok() && (!is_zero || p.iter().chain(&*q).all(|&byte| byte == 0)),
                    "accumulate",
                )?;
            }
        }
        require(self.is_whole(), "update or accumulate")
    }

    fn blocks(&self) -> usize {
        self.members.len() - 2
    }

    fn len(&self) -> usize {
        self.expected[0].len()
    }

    /// A number below `bound`, which depends on the seed and on `which`.
    fn pick(&self, which: usize, bound: usize) -> usize {
        u32::from_le_bytes([0, 1, 2, 3].map(|byte| pattern(self.seed, 4 * which + byte))) as usize
            % bound
    }

    fn seed_of(&self, member: usize) -> u32 {
        self.seed.wrapping_mul(263).wrapping_add(member as u32)
    }

    fn reset(&mut self, member: usize) {
        let seed = self.seed_of(member);
        fill(self.members[member].frame, seed);
    }

    /// Whether every member holds what it should, and the bytes round it are untouched.
    fn is_whole(&self) -> bool {
        self.members.iter().enumerate().all(|(index, member)| {
            match index.checked_sub(self.blocks()) {
                None => member.holds(self.seed_of(index), |_, old| old),
                Some(parity) => {
                    member.holds(self.seed_of(index), |at, _| self.expected[parity][at])
                }
            }
        })
    }
}

fn pointers<'a, 'b: 'a>(
    members: impl Iterator<Item = &'a mut Framed<'b>>,
) -> [*mut u8; MOST_MEMBERS] {
    let mut list = [core::ptr::null_mut(); MOST_MEMBERS];
    list.iter_mut()
        .zip(members)
        .for_each(|(pointer, member)| *pointer = member.bytes().as_mut_ptr());
    list
}
