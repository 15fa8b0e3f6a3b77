//! The memory that stripes are drawn from.

use std::ptr::{self, null_mut};

use anyhow::Result;
use memmap2::{Advice, MmapMut};

use crate::cell::{Cell, Damage, Job, Layout, MAX_SOURCES, SECTOR};

const ARENA: usize = 1 << 30;
/// After the arena come two buffers of this length, which peers may use as they like.
const SCRATCH: usize = 2 << 20;
pub const PAGE: usize = 4096;

/// Pointers to buffers, with room for the widest stripe.
pub type List<T> = [*mut T; MAX_SOURCES + 2];

/// One job's buffers, listed in advance in the form that each interface takes.
pub struct Stripe {
    pub len: usize,
    /// The buffers before `dest`, which is the last.
    pub count: usize,
    pub dest: *mut u8,
    /// Those, then `dest` twice. ISA-L takes the last pointer that it is given as its output.
    pub pointers: List<u8>,
    /// The same, with their lengths.
    pub slices: List<[u8]>,
    /// What a RAID 6 peer reads, and then the two buffers that it writes.
    pub operands: List<u8>,
    /// The same, with their lengths.
    pub operand_slices: List<[u8]>,
}

impl Stripe {
    /// The first `count` buffers.
    ///
    /// # Safety
    ///
    /// They must not be written while the result is in use.
    #[inline(always)]
    pub unsafe fn slices(&self, count: usize) -> &[&[u8]] {
        // SAFETY: callers ask for no more than the stripe has, and the arena outlives it.
        unsafe { std::slice::from_raw_parts(self.slices.as_ptr().cast(), count) }
    }

    /// The member that [`Arena::with_damage`] spoils. In RAID 6 it is a data block.
    pub fn victim(&self) -> usize {
        self.count / 2
    }

    /// # Safety
    ///
    /// `buffer` must be one of this stripe's, and used through nothing else meanwhile.
    #[inline(always)]
    pub unsafe fn bytes<'a>(&self, buffer: *mut u8) -> &'a mut [u8] {
        // SAFETY: the caller's contract.
        unsafe { std::slice::from_raw_parts_mut(buffer, self.len) }
    }
}

pub struct Arena {
    memory: MmapMut,
    is_noise: bool,
    pub random: fastrand::Rng,
}

impl Arena {
    /// Zeroed, in huge pages as a kernel's direct map is.
    pub fn new(random: fastrand::Rng) -> Result<Self> {
        let mut memory = MmapMut::map_anon(ARENA + 2 * SCRATCH)?;
        memory.advise(Advice::HugePage)?;
        memory.fill(0);
        Ok(Self { memory, is_noise: false, random })
    }

    /// Checks need zeros, so that any stripe is consistent. The other jobs get noise.
    pub fn fill(&mut self, with_noise: bool) {
        match (std::mem::replace(&mut self.is_noise, with_noise), with_noise) {
            (false, true) => self.random.fill(&mut self.memory),
            (true, false) => self.memory.fill(0),
            _ => {}
        }
    }

    /// Runs `work` while every sector of `stripe` has this damage, if there is any.
    pub fn with_damage<R>(
        &mut self,
        stripe: &Stripe,
        damage: Option<Damage>,
        work: impl FnOnce(&mut Self) -> R,
    ) -> R {
        let Some(damage) = damage else { return work(self) };
        // SAFETY: the buffer is the stripe's, and no borrow of it lasts into `work`.
        let victim = || unsafe { stripe.bytes(stripe.pointers[stripe.victim()]) };
        let original = victim().to_vec();
        for sector in victim().chunks_mut(SECTOR) {
            match damage {
                Damage::Flipped => sector[self.random.usize(..sector.len())] ^= 0xFF,
                Damage::Garbage => self.random.fill(sector),
            }
        }
        let result = work(self);
        victim().copy_from_slice(&original);
        result
    }

    /// A stripe at a random place. Its buffers do not overlap.
    pub fn draw<J: Job>(&mut self, cell: &Cell<J>) -> Stripe {
        let (len, buffers) = (cell.len, cell.buffers());
        let mut starts: Vec<usize> = Vec::new();
        while starts.len() < buffers {
            let page = self.random.usize(..(ARENA - buffers * len) / PAGE - 1) * PAGE;
            let start = match cell.layout {
                Layout::Scattered => page,
                Layout::Packed => starts.last().map_or(page, |last| last + len),
                Layout::Shifted => page + 16,
                Layout::Misaligned => page + self.random.usize(..PAGE),
            };
            if starts.iter().all(|other| other.abs_diff(start) >= len) {
                starts.push(start);
            }
        }

        let mut pointers = [null_mut(); MAX_SOURCES + 2];
        for (pointer, start) in pointers.iter_mut().zip(starts.iter().chain(starts.last())) {
            *pointer = self.memory.as_mut_ptr().wrapping_add(*start);
        }
        let scratch = [ARENA, ARENA + SCRATCH].map(|at| self.memory.as_mut_ptr().wrapping_add(at));
        let operands = J::operands(cell, pointers, scratch);
        let with_len = |list: List<u8>| list.map(|it| ptr::slice_from_raw_parts_mut(it, len));
        Stripe {
            len,
            count: buffers - 1,
            dest: pointers[buffers - 1],
            pointers,
            slices: with_len(pointers),
            operands,
            operand_slices: with_len(operands),
        }
    }
}
