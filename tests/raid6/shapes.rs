//! The active template against the oracle, on stripes of every shape.

use std::cell::RefCell;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use raid_xor::XorError;
use raid_xor::raid6::{self, MAX_MEMBERS};

use crate::common::raid6_oracle::{Bench, Way, coefficient, multiply};
use crate::common::{Fenced, Place, every, noise};

/// Members between guard pages.
pub struct Stripe(Vec<Fenced>);

impl Stripe {
    /// Room for `len` bytes at any gap below 128.
    pub fn new(len: usize, blocks: usize) -> Self {
        Self((0..blocks + 2).map(|_| Fenced::new(len + 128)).collect())
    }

    /// Runs `test` on a stripe of this shape, through the raw functions if it is too wide for the
    /// others, and otherwise one time in three.
    pub fn with(
        &mut self,
        len: usize,
        blocks: usize,
        place: impl Fn(usize) -> Place,
        test: impl FnOnce(&mut Bench<'_, '_>) -> Result<(), &'static str>,
    ) {
        let fenced = self.0[..blocks + 2].iter_mut().enumerate();
        let mut members: Vec<_> = fenced.map(|(index, it)| it.framed(place(index), len)).collect();
        let seed = (len * 131 + blocks * 7 + members[0].contents().as_ptr().addr() % 4096) as u32;
        let way = if blocks + 2 > MAX_MEMBERS || seed % 3 == 0 { Way::Raw } else { Way::Safe };
        let (mut p, mut q) = (vec![0; len], vec![0; len]);
        let expected = [&mut p[..], &mut q[..]];
        if let Err(job) = test(&mut Bench { members: &mut members, expected, way, seed }) {
            let places: Vec<_> = (0..blocks + 2).map(place).collect();
            panic!(
                "{job} through {way:?} is wrong for {blocks} blocks of {len} bytes at {places:?}"
            );
        }
    }

    pub fn verify(&mut self, len: usize, blocks: usize, place: impl Fn(usize) -> Place) {
        self.with(len, blocks, place, |bench| bench.verify());
    }
}

/// Both ends meet a guard page at every length. ISA-L's C loop ignored a tail of under 8 bytes.
pub fn every_short_length() {
    let mut stripe = Stripe::new(600, 3);
    for len in (0..=600).filter(|len| *len < 70 || len % every(7) == 0) {
        stripe.verify(len, 1 + len % 3, |_| Place::Front(0));
        stripe.verify(len, 3 - len % 3, |_| Place::Back(0));
        stripe.verify(len, 2, |index| Place::Front((len * 7 + index * 11) % 64));
    }
}

/// Linux's own test stops at 64 disks.
pub fn every_count() {
    let mut stripe = Stripe::new(400, 255);
    for blocks in
        (1..=16).chain((17..=64).chain([127, 128, 254]).step_by(every(9))).chain([62, 255])
    {
        for len in [0, 333, 384] {
            stripe.verify(len, blocks, |_| Place::Back(0));
        }
    }
}

/// In either order: mdadm once relied on its callers to sort the two.
pub fn every_pair_of_lost_members() {
    let mut stripe = Stripe::new(400, 255);
    for (len, blocks, stride) in
        [(333, 1, 1), (333, 2, 1), (333, 3, 1), (333, 8, 1), (67, 62, 17), (67, 255, 499)]
    {
        stripe.with(
            len,
            blocks,
            |_| Place::Back(0),
            |bench| {
                bench.generate()?;
                let pairs = (0..blocks + 2).flat_map(|x| (0..blocks + 2).map(move |y| [x, y]));
                for pair in pairs.step_by(if stride > 1 { stride * every(7) } else { 1 }) {
                    bench.recover(&pair[..if pair[0] == pair[1] { 1 } else { 2 }])?;
                }
                Ok(())
            },
        );
    }
    every_pair_in_the_widest_stripe();
}

/// The oracle is too slow for 33,000 pairs, so this compares only the two members.
fn every_pair_in_the_widest_stripe() {
    let mut stripe: Vec<_> = (0..257).map(|seed| noise(65, seed)).collect();
    let starts: Vec<_> = stripe.iter_mut().map(|member| member.as_mut_ptr()).collect();
    // SAFETY: each member is 65 bytes of its own, and only `starts` is used to reach them.
    unsafe {
        let member = |index: usize| starts[index].cast::<[u8; 65]>();
        raid6::raw::recover(&starts, &[255, 256], 65).unwrap();
        for (x, y) in (0..257).flat_map(|x| (0..x).map(move |y| (x, y))).step_by(every(97)) {
            let before = [x, y].map(|index| member(index).replace([0xEE; 65]));
            raid6::raw::recover(&starts, &[x, y], 65).unwrap();
            assert_eq!([x, y].map(|index| member(index).read()), before, "{x} and {y}");
        }
    }
}

/// Every entry of a loop's tables: each coefficient times each byte.
pub fn every_factor() {
    let bytes: Vec<u8> = (0..=255).cycle().take(1024).collect();
    for index in 0..255 {
        let (mut p, mut q, factor) = (vec![0; 1024], vec![0; 1024], coefficient(index));
        raid6::update(&mut p, &mut q, index, &[0; 1024], &bytes).unwrap();
        assert!(
            p == bytes && q.iter().zip(&bytes).all(|(&q, &byte)| q == multiply(factor, byte)),
            "{index}"
        );
    }
}

pub fn check_finds_every_byte() {
    for (len, count) in [(777, 3), (2300, 6)] {
        let mut stripe: Vec<_> = (0..count).map(|seed| noise(len, seed as u32)).collect();
        raid6::recover(&mut stripe, &[count - 2, count - 1]).unwrap();
        for offset in (0..len).step_by(every(7)) {
            let (member, bit) = (offset % count, 1 << (offset % 8));
            stripe[member][offset] ^= bit;
            assert_eq!(raid6::check(&stripe), Err(XorError::ParityMismatch { offset }));
            let found = raid6::mismatches(&stripe, 1000).unwrap().map(|it| (it.offset, it.suspect));
            assert_eq!(found.collect::<Vec<_>>(), [(offset / 1000 * 1000, Some(member))]);
            stripe[member][offset] ^= bit;
        }
    }
}

/// Long spans are aligned first, and the longest bypass the cache if P and Q are aligned alike.
pub fn long_stripes() {
    let mut stripe = Stripe::new((1 << 20) + 100, 5);
    for len in [2047, 2048, 2111, 4096, 70_001] {
        stripe.verify(len, 5, |_| Place::Back(0));
        stripe.verify(len, 3, |index| Place::Front(16 + index));
    }
    let len = (1 << 20) + 77;
    stripe.with(len, 2, Place::Back, |bench| bench.generate());
    // Only `generate` has such a loop, so a recovery as long must not be sent there.
    stripe.with(len, 2, |_| Place::Back(0), |it| it.generate().and_then(|()| it.recover(&[0, 1])));
}

pub fn random_shapes() {
    let stripe = RefCell::new(Stripe::new(9000, 30));
    let place =
        prop_oneof![(0..128_usize).prop_map(Place::Front), (0..128_usize).prop_map(Place::Back)];
    let len =
        prop_oneof![0..1200_usize, 0..9000_usize, (1..=16_usize).prop_map(|sectors| sectors * 512)];
    let config = Config {
        cases: 48 / every(4) as u32,
        rng_seed: RngSeed::Fixed(6),
        failure_persistence: None,
        ..Config::default()
    };
    let shapes = (len, prop::collection::vec(place, 3..=32));
    let outcome = TestRunner::new(config).run(&shapes, |(len, places)| {
        stripe.borrow_mut().verify(len, places.len() - 2, |index| places[index]);
        Ok(())
    });
    outcome.unwrap();
}
