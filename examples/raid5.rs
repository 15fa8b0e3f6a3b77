//! A small RAID 5 in Linux md's left-symmetric layout: `cargo run --example raid5`.
//!
//! Only `main` needs an operating system. The test kernels run the rest on a 4 KiB stack.
//!
//! Parity moves one disk to the left with each stripe, and the data starts just after it:
//!
//! ```text
//!            disk 0  disk 1  disk 2  disk 3
//! stripe 0     0       1       2       P
//! stripe 1     4       5       P       3
//! stripe 2     8       P       6       7
//! stripe 3     P       9      10      11
//! ```

#![no_std]
#![forbid(unsafe_code)]

use core::ops::Range;

use raid_xor::{XorError, xor_mismatches, xor_parity_from, xor_rebuild, xor_update};

const SECTOR: usize = 512;

/// Why the array refused. It has then changed nothing.
#[derive(Debug, PartialEq)]
pub enum Error {
    /// An array needs two disks or more, of one size, which is a whole number of chunks.
    BadGeometry,
    /// There is no such disk, or the bytes go past the end of the array.
    OutOfRange,
    /// This needs the disk that has failed.
    Degraded,
    /// The library refused the buffers.
    Xor(XorError),
}

impl From<XorError> for Error {
    fn from(error: XorError) -> Self {
        Self::Xor(error)
    }
}

/// An array of disks in memory: arrays, boxes, slices or anything else that lends its bytes.
pub struct Raid5<'a, D> {
    disks: &'a mut [D],
    /// The bytes of a stripe that lie on one disk.
    chunk: usize,
    failed: Option<usize>,
}

/// Where some bytes of one chunk lie.
struct Place {
    disk: usize,
    parity_disk: usize,
    /// The same on both disks.
    bytes: Range<usize>,
}

impl<'a, D: AsRef<[u8]> + AsMut<[u8]>> Raid5<'a, D> {
    /// Assembles an array from disks whose parity is right, as that of blank ones is.
    pub fn new(disks: &'a mut [D], chunk: usize) -> Result<Self, Error> {
        let [first, _, ..] = disks else { return Err(Error::BadGeometry) };
        let size = first.as_ref().len();
        if size.checked_rem(chunk) != Some(0) || disks.iter().any(|it| it.as_ref().len() != size) {
            return Err(Error::BadGeometry);
        }
        Ok(Self { disks, chunk, failed: None })
    }

    /// The bytes that the array holds.
    pub fn capacity(&self) -> usize {
        (self.disks.len() - 1) * self.disks[0].as_ref().len()
    }

    /// Reads `buffer` from `offset`. What lay on a failed disk comes from the others.
    pub fn read(&self, offset: usize, buffer: &mut [u8]) -> Result<(), Error> {
        self.check_range(offset, buffer.len())?;
        for part in cut(offset, buffer.len(), self.chunk) {
            let Place { disk, bytes, .. } = self.locate(offset + part.start, part.len());
            if self.failed == Some(disk) {
                let others = self.disks[..disk].iter().chain(&self.disks[disk + 1..]);
                xor_parity_from(&mut buffer[part], others.map(|it| &it.as_ref()[bytes.clone()]))?;
            } else {
                buffer[part].copy_from_slice(&self.disks[disk].as_ref()[bytes]);
            }
        }
        Ok(())
    }

    /// Writes `data` at `offset`, each stripe in the way that reads the least.
    pub fn write(&mut self, offset: usize, data: &[u8]) -> Result<(), Error> {
        self.check_range(offset, data.len())?;
        let stripe = self.stripe_bytes();
        for part in cut(offset, data.len(), stripe) {
            let (offset, data) = (offset + part.start, &data[part]);
            if data.len() == stripe {
                self.write_stripe(offset, data)?;
            } else if data.len() > stripe / 2 && self.failed.is_none() {
                self.write_most_of_a_stripe(offset, data)?;
            } else {
                for part in cut(offset, data.len(), self.chunk) {
                    self.write_within_a_chunk(offset + part.start, &data[part])?;
                }
            }
        }
        Ok(())
    }

    /// Stops using `disk`.
    pub fn fail(&mut self, disk: usize) -> Result<(), Error> {
        if disk >= self.disks.len() {
            return Err(Error::OutOfRange);
        }
        if *self.failed.get_or_insert(disk) == disk { Ok(()) } else { Err(Error::Degraded) }
    }

    /// Fills the failed disk from the others, and uses it again.
    pub fn rebuild(&mut self) -> Result<(), Error> {
        // Wherever parity lies, the disks XOR to zero. So the layout does not matter here.
        if let Some(disk) = self.failed {
            xor_rebuild(self.disks, disk)?;
        }
        self.failed = None;
        Ok(())
    }

    /// Counts the sectors whose parity is wrong.
    pub fn scrub(&self) -> Result<usize, Error> {
        if self.failed.is_some() {
            return Err(Error::Degraded);
        }
        Ok(xor_mismatches(self.disks.iter(), SECTOR)?.count())
    }

    /// Parity comes from the new data alone.
    fn write_stripe(&mut self, offset: usize, data: &[u8]) -> Result<(), XorError> {
        self.store(offset, data);
        let Place { parity_disk, bytes, .. } = self.locate(offset, self.chunk);
        if self.failed == Some(parity_disk) {
            return Ok(());
        }
        xor_parity_from(&mut self.disks[parity_disk].as_mut()[bytes], data.chunks(self.chunk))
    }

    /// Parity comes from the new data and the rest of the stripe.
    fn write_most_of_a_stripe(&mut self, offset: usize, data: &[u8]) -> Result<(), XorError> {
        self.store(offset, data);
        let Place { parity_disk, bytes, .. } =
            self.locate(offset - offset % self.chunk, self.chunk);
        let (parity, others) = split(self.disks, parity_disk, bytes);
        xor_parity_from(parity, others.map(|(_, chunk)| chunk))
    }

    /// Parity comes from the old parity and the old data, unless the disk of either has failed.
    fn write_within_a_chunk(&mut self, offset: usize, new: &[u8]) -> Result<(), XorError> {
        let Place { disk, parity_disk, bytes } = self.locate(offset, new.len());
        if self.failed == Some(parity_disk) {
            self.store(offset, new);
            Ok(())
        } else if self.failed == Some(disk) {
            let (parity, others) = split(self.disks, parity_disk, bytes);
            xor_parity_from(parity, others.map(|(at, old)| if at == disk { new } else { old }))
        } else {
            let (parity, data) = both(self.disks, parity_disk, disk);
            xor_update(&mut parity.as_mut()[bytes.clone()], &mut data.as_mut()[bytes], new)
        }
    }

    /// Copies `data` to the disks that work, and leaves parity alone.
    fn store(&mut self, offset: usize, data: &[u8]) {
        for part in cut(offset, data.len(), self.chunk) {
            let Place { disk, bytes, .. } = self.locate(offset + part.start, part.len());
            if self.failed != Some(disk) {
                self.disks[disk].as_mut()[bytes].copy_from_slice(&data[part]);
            }
        }
    }

    /// The layout.
    fn locate(&self, offset: usize, len: usize) -> Place {
        let count = self.disks.len();
        let (stripe, within) = (offset / self.stripe_bytes(), offset % self.stripe_bytes());
        let parity_disk = count - 1 - stripe % count;
        let disk = (parity_disk + 1 + within / self.chunk) % count;
        let start = stripe * self.chunk + within % self.chunk;
        Place { disk, parity_disk, bytes: start..start + len }
    }

    fn stripe_bytes(&self) -> usize {
        (self.disks.len() - 1) * self.chunk
    }

    fn check_range(&self, offset: usize, len: usize) -> Result<(), Error> {
        let fits = offset.checked_add(len).is_some_and(|end| end <= self.capacity());
        if fits { Ok(()) } else { Err(Error::OutOfRange) }
    }
}

/// Cuts `0..len` wherever a buffer that starts at `offset` crosses a multiple of `unit`.
fn cut(offset: usize, len: usize, unit: usize) -> impl Iterator<Item = Range<usize>> {
    let part_from = move |start: usize| {
        (start < len).then(|| start..len.min(start + unit - (offset + start) % unit))
    };
    core::iter::successors(part_from(0), move |part| part_from(part.end))
}

/// `bytes` of one disk to write, and the same of every other to read, with its number.
fn split<D: AsRef<[u8]> + AsMut<[u8]>>(
    disks: &mut [D],
    one: usize,
    Range { start, end }: Range<usize>,
) -> (&mut [u8], impl Iterator<Item = (usize, &[u8])> + Clone) {
    let (before, rest) = disks.split_at_mut(one);
    let (written, after) = rest.split_at_mut(1);
    let others = (0..).zip(&*before).chain((one + 1..).zip(&*after));
    let others = others.map(move |(at, disk)| (at, &disk.as_ref()[start..end]));
    (&mut written[0].as_mut()[start..end], others)
}

/// Two different disks, both to write.
fn both<D>(disks: &mut [D], first: usize, second: usize) -> (&mut D, &mut D) {
    let (low, high) = disks.split_at_mut(first.max(second));
    if first < second { (&mut low[first], &mut high[0]) } else { (&mut high[0], &mut low[second]) }
}

const CHUNK: usize = 4096;
const STRIPE: usize = 3 * CHUNK;

/// What [`tour`] works on: four disks of four chunks, and two copies of what they hold.
pub struct Memory {
    disks: [[u8; 4 * CHUNK]; 4],
    written: [u8; 4 * STRIPE],
    read: [u8; 4 * STRIPE],
}

impl Memory {
    /// All zeros.
    pub const BLANK: Self =
        Self { disks: [[0; 4 * CHUNK]; 4], written: [0; 4 * STRIPE], read: [0; 4 * STRIPE] };
}

/// Takes an array through its life, and says each step. It panics at a wrong byte.
pub fn tour(memory: &mut Memory, mut say: impl FnMut(&str)) -> Result<(), Error> {
    let Memory { disks, written, read } = memory;
    let mut noise = 1_u32;
    let mut write = |array: &mut Raid5<'_, _>, bytes: Range<usize>| {
        written[bytes.clone()].fill_with(|| {
            noise = noise.wrapping_mul(747_796_405).wrapping_add(1);
            noise.to_be_bytes()[0]
        });
        array.write(bytes.start, &written[bytes])?;
        array.read(0, read)?;
        assert!(read == written, "the array lost data");
        Ok::<(), Error>(())
    };

    let mut array = Raid5::new(disks, CHUNK)?;
    write(&mut array, 0..4 * STRIPE)?;
    say("wrote four full stripes");
    write(&mut array, STRIPE + CHUNK..2 * STRIPE)?;
    say("wrote two blocks of one stripe");
    write(&mut array, 2 * STRIPE + 100..2 * STRIPE + 3000)?;
    say("wrote part of one block");
    assert_eq!(array.scrub()?, 0);
    say("scrubbed: no bad sector");

    array.fail(1)?;
    array.disks[1].fill(0xFF);
    write(&mut array, CHUNK + 7..3 * STRIPE - 7)?;
    say("lost disk 1, and wrote and read without it");
    array.rebuild()?;
    write(&mut array, 0..0)?;
    assert_eq!(array.scrub()?, 0);
    say("rebuilt disk 1");

    for (disk, at) in [(0, 5), (2, 9), (3, 20 * SECTOR)] {
        array.disks[disk][at] ^= 1;
    }
    assert_eq!(array.scrub()?, 2);
    say("flipped three bits in two sectors, and scrubbed: 2 bad sectors");
    Ok(())
}

#[cfg(not(any(target_os = "none", target_os = "uefi")))]
pub(crate) fn main() -> Result<(), Error> {
    extern crate std;

    // A kernel would name `KernelFpu` here.
    std::println!("{}", raid_xor::arch_xor_init::<raid_xor::shim::HostFpu>());
    tour(&mut std::boxed::Box::new(Memory::BLANK), |step| std::println!("{step}"))
}
