//! What the host tests share.

#![allow(dead_code, reason = "each test program uses its own part")]

pub mod oracle;
pub mod raid6_oracle;

use std::ops::Range;

use oracle::{Framed, Way};
use raid_xor::{Cpu, FpuGuard, Registry, XorBlockTemplate};
use region::{Allocation, Protection};

/// Every built-in template that this host can run under `G`.
pub fn built_in<G: FpuGuard>() -> Vec<&'static XorBlockTemplate> {
    let registry = Registry::new();
    registry.arch_init::<G>(Cpu::detect());
    registry.templates().collect()
}

/// The step through a long list of cases: 1, or under an emulator, which is far slower, `n`.
pub fn every(n: usize) -> usize {
    if std::env::var_os("RAID_XOR_EMULATED").is_some() { n } else { 1 }
}

/// `len` bytes of [`oracle::pattern`].
pub fn noise(len: usize, seed: u32) -> Vec<u8> {
    (0..len).map(|at| oracle::pattern(seed, at)).collect()
}

/// The plainest accumulate function.
pub fn bytewise(dest: &mut [u8], srcs: &[&[u8]]) {
    for src in srcs {
        dest.iter_mut().zip(*src).for_each(|(to, from)| *to ^= from);
    }
}

/// Where a buffer lies between its two guard pages.
#[derive(Clone, Copy, Debug)]
pub enum Place {
    /// This many bytes after the first.
    Front(usize),
    /// This many bytes before the second.
    Back(usize),
}

/// Memory between two pages that fault on any access.
pub struct Fenced {
    pages: Allocation,
    len: usize,
}

impl Fenced {
    pub fn new(len: usize) -> Self {
        let page = region::page::size();
        let len = len.next_multiple_of(page);
        let pages = region::alloc(len + 2 * page, Protection::NONE).unwrap();
        // SAFETY: the range is inside the allocation, which nothing refers to yet.
        unsafe { region::protect(pages.as_ptr::<u8>().add(page), len, Protection::READ_WRITE) }
            .unwrap();
        Self { pages, len }
    }

    fn bytes(&mut self) -> &mut [u8] {
        // SAFETY: these are the accessible pages, which start zeroed and are borrowed with `self`.
        unsafe {
            let start = self.pages.as_mut_ptr::<u8>().add(region::page::size());
            std::slice::from_raw_parts_mut(start, self.len)
        }
    }

    fn window(&self, place: Place, len: usize) -> Range<usize> {
        match place {
            Place::Front(gap) => gap..gap + len,
            Place::Back(gap) => self.len - gap - len..self.len - gap,
        }
    }

    pub fn framed(&mut self, place: Place, len: usize) -> Framed<'_> {
        let window = self.window(place, len);
        let frame = window.start.saturating_sub(64)..self.len.min(window.end + 64);
        let window = window.start - frame.start..window.end - frame.start;
        Framed { frame: &mut self.bytes()[frame], window }
    }
}

/// Fenced buffers for the oracle: two to write, and some sources.
pub struct Stripe {
    dest: Fenced,
    data: Fenced,
    srcs: Vec<Fenced>,
    /// How the jobs are called.
    pub way: Way,
}

impl Stripe {
    /// Room for `len` bytes at any gap below 128.
    pub fn new(len: usize, sources: usize) -> Self {
        let fenced = || Fenced::new(len + 128);
        let mut srcs: Vec<_> = (0..sources).map(|_| fenced()).collect();
        (1000..).zip(&mut srcs).for_each(|(seed, src)| oracle::fill(src.bytes(), seed));
        Self { dest: fenced(), data: fenced(), srcs, way: Way::Slices }
    }

    /// Runs the oracle. `place` is asked about `dest` (0), `data` (1), and each source (2 and up).
    pub fn verify(
        &mut self,
        template: &XorBlockTemplate,
        len: usize,
        sources: usize,
        place: impl Fn(usize) -> Place,
    ) -> Result<(), String> {
        let srcs: Vec<&[u8]> = (2..)
            .zip(&mut self.srcs[..sources])
            .map(|(index, src)| {
                let window = src.window(place(index), len);
                &src.bytes()[window]
            })
            .collect();
        let (mut dest, mut data) =
            (self.dest.framed(place(0), len), self.data.framed(place(1), len));
        let seed = (len * 131 + sources) as u32
            + srcs.first().map_or(0, |src| src.as_ptr().addr() as u32 % 4096);
        let way = self.way;
        oracle::verify_through(way, template, &mut dest, &mut data, &srcs, seed).map_err(|job| {
            let places: Vec<_> = (0..sources + 2).map(place).collect();
            format!(
                "{}: {job} through {way:?} is wrong for {sources} sources of {len} bytes at {places:?}",
                template.name()
            )
        })
    }
}

/// Runs the oracle on one shape, with every buffer ending at its guard page.
pub fn verify(template: &XorBlockTemplate, len: usize, sources: usize) -> Result<(), String> {
    Stripe::new(len, sources).verify(template, len, sources, |_| Place::Back(0))
}
