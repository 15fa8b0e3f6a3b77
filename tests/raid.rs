//! The example block layer, against the arrays that Linux md wrote and against a plain buffer.

#[expect(unused_attributes, unused_extern_crates, reason = "here the example is not `no_std`")]
#[path = "../examples/raid.rs"]
mod example;

use example::Level::{Raid5, Raid6};
use example::{Array, Disk, Error, Finding, IoError, Level, SECTOR};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use raid_xor::shim::HostFpu;

#[derive(Clone, Default)]
struct TestDisk {
    bytes: Vec<u8>,
    /// If set, it fails for good after this many more transfers.
    transfers_left: Option<usize>,
    reads: usize,
    writes: usize,
}

impl TestDisk {
    fn new(bytes: Vec<u8>) -> Self {
        Self { bytes, ..Self::default() }
    }

    fn transfer(&mut self, first: u64, len: usize) -> Result<&mut [u8], IoError> {
        assert!(len > 0 && len % SECTOR == 0, "a transfer of {len} bytes");
        if let Some(left) = &mut self.transfers_left {
            *left = left.checked_sub(1).ok_or(IoError)?;
        }
        Ok(&mut self.bytes[first as usize * SECTOR..][..len])
    }

    /// Becomes a working disk with rubbish on it.
    fn replace(&mut self) {
        *self = Self::new(vec![0xEE; self.bytes.len()]);
    }
}

impl Disk for TestDisk {
    fn sectors(&self) -> u64 {
        (self.bytes.len() / SECTOR) as u64
    }

    fn read(&mut self, first: u64, buffer: &mut [u8]) -> Result<(), IoError> {
        self.reads += 1;
        // A read that fails may have filled the buffer with anything.
        buffer.fill(0xDD);
        self.transfer(first, buffer.len()).map(|bytes| buffer.copy_from_slice(bytes))
    }

    fn write(&mut self, first: u64, data: &[u8]) -> Result<(), IoError> {
        self.writes += 1;
        self.transfer(first, data.len()).map(|bytes| bytes.copy_from_slice(data))
    }
}

type TestArray<'a> = Array<'a, TestDisk>;

#[derive(Clone, Copy, Debug)]
struct Shape {
    level: Level,
    count: usize,
    chunk: usize,
    stripes: usize,
}

const SMALL: [Shape; 2] = [
    Shape { level: Raid5, count: 4, chunk: 2 * SECTOR, stripes: 4 },
    Shape { level: Raid6, count: 6, chunk: 2 * SECTOR, stripes: 6 },
];

impl Shape {
    fn stripe_bytes(self) -> usize {
        (self.count - self.level.parities()) * self.chunk
    }

    fn capacity(self) -> usize {
        self.stripes * self.stripe_bytes()
    }

    /// What the disks of an array with these contents hold, worked out without the library.
    fn lay_out(self, contents: &[u8]) -> Vec<Vec<u8>> {
        let mut disks = vec![Vec::new(); self.count];
        for (stripe, data) in contents.chunks(self.stripe_bytes()).enumerate() {
            let (mut p, mut q) = (vec![0; self.chunk], vec![0_u8; self.chunk]);
            for block in data.chunks(self.chunk).rev() {
                for ((p, q), byte) in p.iter_mut().zip(&mut q).zip(block) {
                    *p ^= byte;
                    *q = (*q << 1) ^ (0x1D * (*q >> 7)) ^ byte;
                }
            }
            let mut row = [&p[..], &q[..]][..self.level.parities()].to_vec();
            row.extend(data.chunks(self.chunk));
            row.rotate_left((stripe + 1) % self.count);
            disks.iter_mut().zip(row).for_each(|(disk, chunk)| disk.extend(chunk));
        }
        disks
    }

    /// Runs `work` on an array of these disks, and returns what they then hold.
    fn with(self, disks: Vec<Vec<u8>>, work: impl FnOnce(&mut TestArray<'_>)) -> Vec<Vec<u8>> {
        raid_xor::arch_xor_init::<HostFpu>();
        raid_xor::raid6::init::<HostFpu>(raid_xor::Cpu::detect());
        let mut disks: Vec<_> = disks.into_iter().map(TestDisk::new).collect();
        let mut scratch = vec![0xCC; self.count * self.chunk];
        work(&mut Array::new(self.level, &mut disks, self.chunk, &mut scratch).unwrap());
        disks.into_iter().map(|disk| disk.bytes).collect()
    }

    fn blank(self) -> Vec<Vec<u8>> {
        vec![vec![0; self.stripes * self.chunk]; self.count]
    }

    /// Some contents, and disks that hold them.
    fn filled(self) -> (Vec<u8>, Vec<Vec<u8>>) {
        let contents = noise(1, self.capacity());
        let disks = self.lay_out(&contents);
        (contents, disks)
    }
}

/// SplitMix64.
fn noise(seed: u64, len: usize) -> Vec<u8> {
    let word = |count: u64| {
        let state = count.wrapping_mul(0x9E37_79B9_7F4A_7C15).wrapping_add(seed);
        let mixed = (state ^ (state >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
        (mixed ^ (mixed >> 31)).to_le_bytes()
    };
    (1..).flat_map(word).take(len).collect()
}

fn contents(array: &mut TestArray<'_>) -> Vec<u8> {
    let mut all = vec![0; array.sectors() as usize * SECTOR];
    array.read(0, &mut all).unwrap();
    all
}

fn scrub(array: &mut TestArray<'_>) -> Result<Vec<Finding>, Error> {
    let mut findings = Vec::new();
    array.scrub(|finding| findings.push(finding)).map(|()| findings)
}

/// Each array that md wrote: its shape, its disks, and its contents.
fn md_arrays() -> [(Shape, Vec<Vec<u8>>, Vec<u8>); 2] {
    let read = |set: &str, count: usize| -> Vec<_> {
        let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data");
        let member = |slot| std::fs::read(format!("{folder}/{set}/member{slot}.bin")).unwrap();
        (0..count).map(member).collect()
    };
    // md was given this noise, which owes nothing to any layout.
    let raid5 = Shape { level: Raid5, count: 4, chunk: 64 * 1024, stripes: 4 };
    let given = noise(1, raid5.capacity());

    // This one's contents were not kept. md's P and Q prove their order within each stripe.
    let raid6 = Shape { level: Raid6, count: 6, chunk: 16 * 1024, stripes: 6 };
    let disks = read("raid6-6x16k", 6);
    let slots =
        [[1, 2, 3, 4], [0, 1, 2, 3], [5, 0, 1, 2], [4, 5, 0, 1], [3, 4, 5, 0], [2, 3, 4, 5]];
    let mut gathered = Vec::new();
    for (stripe, slots) in slots.into_iter().enumerate() {
        for slot in slots {
            gathered.extend(&disks[slot][stripe * raid6.chunk..][..raid6.chunk]);
        }
    }
    [(raid5, read("raid5-4x64k", 4), given), (raid6, disks, gathered)]
}

#[test]
fn it_reads_what_md_wrote() {
    for (shape, disks, expected) in md_arrays() {
        assert!(shape.lay_out(&expected) == disks, "the model is not md's");
        shape.with(disks, |array| {
            assert!(contents(array) == expected);
            assert_eq!(scrub(array), Ok(vec![]));
        });
    }
}

#[test]
fn it_writes_what_md_wrote_in_full_stripes_and_in_small_pieces() {
    for (shape, disks, contents) in md_arrays() {
        for sectors in [contents.len() / SECTOR, 21] {
            let written = shape.with(shape.blank(), |array| {
                for (index, piece) in contents.chunks(sectors * SECTOR).enumerate() {
                    array.write((index * sectors) as u64, piece).unwrap();
                }
            });
            assert!(written == disks);
        }
    }
}

#[test]
fn it_reads_without_any_of_mds_disks_and_rebuilds_them() {
    for (shape, disks, expected) in md_arrays() {
        let pairs = (0..shape.count).flat_map(|high| (0..=high).map(move |low| [low, high]));
        for lost in pairs.filter(|[low, high]| low == high || shape.level.parities() == 2) {
            let rebuilt = shape.with(disks.clone(), |array| {
                for slot in lost {
                    array.fail(slot).unwrap();
                    array.disk(slot).replace();
                }
                assert!(contents(array) == expected);
                lost.into_iter().for_each(|slot| array.rebuild(slot).unwrap());
            });
            assert!(rebuilt == disks, "{lost:?}");
        }
    }
}

#[test]
fn a_write_touches_only_the_disks_that_it_must() {
    for shape in SMALL {
        let small = 1 + shape.level.parities();
        for (len, expected) in [(shape.stripe_bytes(), (0, shape.count)), (SECTOR, (small, small))]
        {
            shape.with(shape.blank(), |array| {
                array.write(0, &noise(1, len)).unwrap();
                let transfers = (0..shape.count).fold((0, 0), |(reads, writes), slot| {
                    (reads + array.disk(slot).reads, writes + array.disk(slot).writes)
                });
                assert_eq!(transfers, expected);
            });
        }
    }
}

#[test]
fn a_raid5_scrub_rewrites_parity_and_never_data() {
    let shape = SMALL[0];
    for spoiled in 0..shape.count {
        let (mut contents, mut disks) = shape.filled();
        disks[spoiled][SECTOR + 9] ^= 1;
        // Stripe 0 has its data in slots 0 to 2. Damage there is kept, and does not spread.
        if spoiled < 3 {
            contents[spoiled * shape.chunk + SECTOR + 9] ^= 1;
        }
        let scrubbed = shape.with(disks, |array| {
            assert_eq!(scrub(array), Ok(vec![Finding { sector: 1, rewrote: Some(3) }]));
        });
        assert!(scrubbed == shape.lay_out(&contents));
    }
}

#[test]
fn a_raid6_scrub_recovers_a_different_member_in_every_sector() {
    let shape = SMALL[1];
    for first in 0..shape.count {
        let (_, original) = shape.filled();
        let (mut disks, mut expected) = (original.clone(), Vec::new());
        for sector in 0..original[0].len() / SECTOR {
            let slot = (first + sector) % shape.count;
            disks[slot][sector * SECTOR + 511 - sector] ^= 0x80;
            expected.push(Finding { sector: sector as u64, rewrote: Some(slot) });
        }
        assert!(shape.with(disks, |array| assert_eq!(scrub(array), Ok(expected))) == original);
    }
}

#[test]
fn a_raid6_scrub_leaves_alone_a_sector_with_two_bad_members() {
    let (_, mut disks) = SMALL[1].filled();
    disks[1][0] ^= 1;
    disks[2][SECTOR - 1] ^= 1;
    let scrubbed = SMALL[1].with(disks.clone(), |array| {
        assert_eq!(scrub(array), Ok(vec![Finding { sector: 0, rewrote: None }]));
    });
    assert!(scrubbed == disks);
}

#[test]
fn a_resync_makes_parity_and_keeps_the_data() {
    for shape in SMALL {
        let used = (0..shape.count).map(|slot| noise(slot as u64, shape.stripes * shape.chunk));
        let mut before = Vec::new();
        let synced = shape.with(used.collect(), |array| {
            before = contents(array);
            array.resync().unwrap();
        });
        assert!(synced == shape.lay_out(&before));
    }
}

#[test]
fn one_failure_too_many_is_an_error_and_never_wrong_data() {
    for shape in SMALL {
        let (expected, disks) = shape.filled();
        let (last, mut all) = (shape.level.parities(), expected.clone());
        shape.with(disks, |array| {
            (0..last).for_each(|slot| array.fail(slot).unwrap());
            assert_eq!(array.fail(last), Err(Error::TooManyFailed));
            assert_eq!(array.rebuild(last), Err(Error::TooManyFailed));
            assert_eq!(scrub(array), Err(Error::Degraded));
            assert_eq!(array.resync(), Err(Error::Degraded));

            // A read that fails has changed nothing, so the array outlives it.
            array.disk(last).transfers_left = Some(0);
            assert_eq!(array.read(0, &mut all), Err(Error::TooManyFailed));
            array.disk(last).transfers_left = None;
            assert!(contents(array) == expected);

            // A write that fails leaves the disk out of date.
            array.disk(last).transfers_left = Some(0);
            assert_eq!(array.write(0, &all), Err(Error::TooManyFailed));
            array.disk(last).transfers_left = None;
            assert_eq!(array.read(0, &mut all), Err(Error::TooManyFailed));
            assert_eq!(scrub(array), Err(Error::TooManyFailed));
            assert_eq!(array.rebuild(last), Err(Error::TooManyFailed));
        });
    }
}

#[test]
fn a_disk_whose_rebuild_fails_stays_out() {
    for shape in SMALL {
        let (expected, disks) = shape.filled();
        shape.with(disks, |array| {
            array.disk(1).replace();
            array.disk(1).transfers_left = Some(2);
            assert_eq!(array.rebuild(1), Err(Error::Degraded));
            array.disk(1).transfers_left = None;
            assert!(array.has_failed(1) && contents(array) == expected);
        });
    }
}

#[test]
fn bad_arguments_are_refused() {
    for (level, count, chunk, scratch) in [
        (Raid5, 1, SECTOR, SECTOR),
        (Raid6, 2, SECTOR, 2 * SECTOR),
        (Raid6, 65, SECTOR, 65 * SECTOR),
        (Raid5, 3, 0, SECTOR),
        (Raid5, 3, 100, 300),
        (Raid5, 3, SECTOR, 3 * SECTOR - 1),
    ] {
        let (mut disks, mut scratch) = (vec![TestDisk::default(); count], vec![0; scratch]);
        assert_eq!(
            Array::new(level, &mut disks, chunk, &mut scratch).err(),
            Some(Error::BadGeometry)
        );
    }
    let shape = SMALL[0];
    let after = shape.with(shape.blank(), |array| {
        assert_eq!(array.write(array.sectors() - 1, &[1; 2 * SECTOR]), Err(Error::BadRequest));
        assert_eq!(array.write(0, &[1; SECTOR + 1]), Err(Error::BadRequest));
        assert_eq!(array.read(u64::MAX, &mut [0; SECTOR]), Err(Error::BadRequest));
        assert_eq!(array.fail(shape.count), Err(Error::BadRequest));
        assert_eq!(array.rebuild(64), Err(Error::BadRequest));
    });
    assert!(after == shape.blank());
}

#[test]
fn the_widest_array_loses_its_last_disks() {
    let shape = Shape { level: Raid6, count: 64, chunk: SECTOR, stripes: 4 };
    let (expected, disks) = shape.filled();
    shape.with(disks, |array| {
        (62..64).for_each(|slot| array.fail(slot).unwrap());
        assert!(contents(array) == expected);
    });
}

#[test]
fn the_tour_passes() {
    example::main().unwrap();
}

/// Sectors and slots wrap round to fit the array.
#[derive(Clone, Debug)]
enum Step {
    Write {
        first: usize,
        sectors: usize,
        seed: u64,
    },
    Read {
        first: usize,
        sectors: usize,
    },
    /// The disk fails in the middle of some later request, unless too many are failing already.
    Doom {
        slot: usize,
        transfers_left: usize,
    },
    Replace {
        slot: usize,
    },
}

fn steps() -> impl Strategy<Value = Vec<Step>> {
    let (place, sectors) = (0..1000_usize, 0..40_usize);
    let step = prop_oneof![
        4 => (place.clone(), sectors.clone(), any::<u64>())
            .prop_map(|(first, sectors, seed)| Step::Write { first, sectors, seed }),
        2 => (place.clone(), sectors).prop_map(|(first, sectors)| Step::Read { first, sectors }),
        2 => (place.clone(), 0..8_usize)
            .prop_map(|(slot, transfers_left)| Step::Doom { slot, transfers_left }),
        1 => place.prop_map(|slot| Step::Replace { slot }),
    ];
    vec(step, 1..24)
}

fn shapes() -> impl Strategy<Value = Shape> {
    let level = prop_oneof![Just(Raid5), Just(Raid6)];
    (level, 1..6_usize, 1..4_usize).prop_map(|(level, data, sectors)| Shape {
        level,
        count: data + level.parities(),
        chunk: sectors * SECTOR,
        stripes: 7,
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(5),
        failure_persistence: None,
        cases: 128,
        ..ProptestConfig::default()
    })]

    #[test]
    fn it_matches_a_plain_buffer_while_disks_fail(shape in shapes(), steps in steps()) {
        let (mut model, mut doomed) = (vec![0; shape.capacity()], Vec::new());
        let fit = |first: usize, sectors: usize| {
            let start = first * SECTOR % shape.capacity();
            ((start / SECTOR) as u64, start..shape.capacity().min(start + sectors * SECTOR))
        };
        let replace = |array: &mut TestArray<'_>, slot| {
            array.disk(slot).replace();
            array.rebuild(slot).unwrap();
        };
        let disks = shape.with(shape.blank(), |array| {
            for step in steps {
                match step {
                    Step::Write { first, sectors, seed } => {
                        let (first, bytes) = fit(first, sectors);
                        model[bytes.clone()].copy_from_slice(&noise(seed, bytes.len()));
                        array.write(first, &model[bytes]).unwrap();
                    }
                    Step::Read { first, sectors } => {
                        let (first, bytes) = fit(first, sectors);
                        let mut buffer = vec![0; bytes.len()];
                        array.read(first, &mut buffer).unwrap();
                        assert!(buffer == model[bytes]);
                    }
                    Step::Doom { slot, transfers_left } if doomed.len() < shape.level.parities() => {
                        array.disk(slot % shape.count).transfers_left = Some(transfers_left);
                        doomed.push(slot % shape.count);
                    }
                    Step::Replace { slot } if !doomed.is_empty() => {
                        replace(array, doomed.swap_remove(slot % doomed.len()));
                    }
                    Step::Doom { .. } | Step::Replace { .. } => {}
                }
            }
            assert!(contents(array) == model);
            doomed.into_iter().for_each(|slot| replace(array, slot));
            assert_eq!(scrub(array), Ok(vec![]));
        });
        prop_assert!(disks == shape.lay_out(&model));
    }
}
