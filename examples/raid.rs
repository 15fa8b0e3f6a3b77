//! A block layer for RAID 5 and RAID 6, with no heap: `cargo run --example raid`.
//!
//! Each disk is cut into *chunks*, and the chunks at one offset on all the disks are a *stripe*.
//! A stripe's *members* are its data chunks, then the parity P, and in RAID 6 the second parity Q.
//! A disk's place in the array is its *slot*. In Linux md's default layout, left-symmetric, parity
//! moves one slot to the left with each stripe, and the data starts just after it:
//!
//! ```text
//!                 RAID 5                 RAID 6
//! slot        0   1   2   3        0   1   2   3   4
//! stripe 0    0   1   2   P        Q   0   1   2   P
//! stripe 1    4   5   P   3        3   4   5   P   Q
//! stripe 2    8   P   6   7        7   8   P   Q   6
//! stripe 3    P   9  10  11       11   P   Q   9  10
//! ```
//!
//! [`Array`] is the block layer. It moves sectors through [`Disks`], which knows the layout and
//! what has failed, and works on them in [`Buffers`], which alone calls raid-xor. Last comes
//! [`tour`], which the test kernels run on a 4 KiB stack. Only `main` needs an operating system.
//!
//! A real driver must also remember, across a restart, which disks have failed and whether a write
//! was under way. docs/recipes.md says why.

#![no_std]
#![forbid(unsafe_code)]

use core::ops::Range;

use raid_xor::{XorError, raid6, xor_gen, xor_mismatches, xor_parity_from};

/// The bytes in a sector. Every transfer is a whole number of them.
pub const SECTOR: usize = 512;

/// What the array needs from a disk's driver.
pub trait Disk {
    /// How many sectors it has.
    fn sectors(&self) -> u64;
    /// Fills `buffer`, starting from sector `first`.
    fn read(&mut self, first: u64, buffer: &mut [u8]) -> Result<(), IoError>;
    /// Stores `data`, starting at sector `first`.
    fn write(&mut self, first: u64, data: &[u8]) -> Result<(), IoError>;
}

/// A disk could not finish a transfer.
#[derive(Debug)]
pub struct IoError;

/// The kind of array.
#[derive(Clone, Copy, Debug)]
pub enum Level {
    /// P alone, which survives the loss of one disk.
    Raid5,
    /// P and Q, which survive the loss of two.
    Raid6,
}

impl Level {
    /// How many of a stripe's members are parity, and so how many disks may fail.
    pub fn parities(self) -> usize {
        match self {
            Self::Raid5 => 1,
            Self::Raid6 => 2,
        }
    }
}

/// Why a request failed.
#[derive(Debug, PartialEq)]
pub enum Error {
    /// The arguments of [`Array::new`] are not as it asks.
    BadGeometry,
    /// There is no such slot, or the buffer is not whole sectors inside the array.
    BadRequest,
    /// This needs every disk, and one has failed.
    Degraded,
    /// That is more failed disks than parity can make up for.
    TooManyFailed,
    /// The library refused the buffers, which would be a bug in this file.
    Library,
}

impl From<XorError> for Error {
    fn from(_: XorError) -> Self {
        Self::Library
    }
}

/// A sector in which a scrub found parity wrong.
#[derive(Debug, PartialEq)]
pub struct Finding {
    /// Its number, which is the same on every disk.
    pub sector: u64,
    /// The slot that was rewritten. `None` means that several are bad, and all were left alone.
    pub rewrote: Option<usize>,
}

/// Several disks that act as one. A disk that gives an [`IoError`] is dropped, and the request goes
/// on without it.
pub struct Array<'a, D> {
    disks: Disks<'a, D>,
    buffers: Buffers<'a>,
    stripes: u64,
}

// The requests are never inlined, so that a caller's stack holds the locals of only one at a time.
impl<'a, D: Disk> Array<'a, D> {
    /// Assembles up to 64 disks, in the order of their slots, with chunks of `chunk` bytes. It needs
    /// one disk more than the level has parities, and a chunk of `scratch` for each disk.
    ///
    /// Parity must be right already, as it is on blank disks. If it may not be, [`Self::resync`].
    pub fn new(
        level: Level,
        disks: &'a mut [D],
        chunk: usize,
        scratch: &'a mut [u8],
    ) -> Result<Self, Error> {
        let count = disks.len();
        let is_count_valid = count > level.parities() && count <= raid6::MAX_MEMBERS;
        if !is_count_valid || chunk == 0 || chunk % SECTOR != 0 || scratch.len() / chunk < count {
            return Err(Error::BadGeometry);
        }
        let smallest = disks.iter().map(D::sectors).min().unwrap_or(0);
        Ok(Self {
            disks: Disks { level, slots: disks, chunk, failed: 0 },
            buffers: Buffers { level, memory: &mut scratch[..count * chunk], chunk },
            stripes: smallest / sectors_in(chunk),
        })
    }

    /// How many sectors the array holds.
    pub fn sectors(&self) -> u64 {
        self.stripes * sectors_in(self.stripe_bytes())
    }

    /// Fills `buffer`, starting from sector `first`.
    #[inline(never)]
    pub fn read(&mut self, mut first: u64, mut buffer: &mut [u8]) -> Result<(), Error> {
        self.check_request(first, buffer.len())?;
        while !buffer.is_empty() {
            let (span, member) = self.locate(first, buffer.len());
            let (part, rest) = buffer.split_at_mut(span.len);
            if !self.disks.read(span, member, part)? {
                self.load_or_recover_all(span)?;
                part.copy_from_slice(self.buffers.get(span, member));
            }
            (first, buffer) = (first + sectors_in(span.len), rest);
        }
        Ok(())
    }

    /// Stores `data`, starting at sector `first`.
    #[inline(never)]
    pub fn write(&mut self, mut first: u64, mut data: &[u8]) -> Result<(), Error> {
        self.check_request(first, data.len())?;
        while !data.is_empty() {
            let (span, member) = self.locate(first, data.len());
            let fills_stripe = member == 0 && span.start == 0 && data.len() >= self.stripe_bytes();
            let (part, rest) =
                data.split_at(if fills_stripe { self.stripe_bytes() } else { span.len });
            if fills_stripe {
                self.write_full_stripe(span, part)?;
            } else {
                self.read_modify_write(span, member, part)?;
            }
            (first, data) = (first + sectors_in(part.len()), rest);
        }
        Ok(())
    }

    /// Stops using the disk in `slot`, unless the array cannot do without it.
    pub fn fail(&mut self, slot: usize) -> Result<(), Error> {
        self.disks.fail(slot)
    }

    /// Whether the disk in `slot` has been dropped, and needs [`Self::rebuild`].
    pub fn has_failed(&self, slot: usize) -> bool {
        slot < self.disks.slots.len() && self.disks.has_failed(slot)
    }

    /// The disk in `slot`, so that a failed one can be replaced.
    pub fn disk(&mut self, slot: usize) -> &mut D {
        &mut self.disks.slots[slot]
    }

    /// Fills the disk in `slot` from the others, and then uses it again.
    #[inline(never)]
    pub fn rebuild(&mut self, slot: usize) -> Result<(), Error> {
        // Until the last stripe is done, nothing may be read from it.
        self.disks.fail(slot)?;
        for stripe in 0..self.stripes {
            let span = self.all_of(stripe);
            self.load_or_recover_all(span)?;
            let chunk = self.buffers.get(span, self.disks.member_in(slot, stripe));
            let first = self.disks.first_sector(span);
            self.disks.slots[slot].write(first, chunk).map_err(|IoError| Error::Degraded)?;
        }
        self.disks.failed &= !(1 << slot);
        Ok(())
    }

    /// Makes parity from the data: for disks that were not blank, and after a crash.
    #[inline(never)]
    pub fn resync(&mut self) -> Result<(), Error> {
        let p = self.parity_members().start;
        for stripe in 0..self.stripes {
            let span = self.all_of(stripe);
            self.load_all(span)?;
            self.buffers.recover(span, &[p, p + 1][..self.parity_members().len()])?;
            self.store_parity(span)?;
        }
        Ok(())
    }

    /// Checks every sector, repairs those that it can, and reports each that was wrong.
    #[inline(never)]
    pub fn scrub(&mut self, mut report: impl FnMut(Finding)) -> Result<(), Error> {
        for stripe in 0..self.stripes {
            let mut rest = self.all_of(stripe);
            self.load_all(rest)?;
            while let Some((offset, to_rewrite)) = self.buffers.first_mismatch(rest)? {
                let bad = Span { stripe, start: rest.start + offset, len: SECTOR };
                if let Some(member) = to_rewrite {
                    self.buffers.recover(bad, &[member])?;
                    self.disks.write(bad, member, self.buffers.get(bad, member))?;
                    self.disks.require_all()?;
                }
                let rewrote = to_rewrite.map(|member| self.disks.slot_of(member, stripe));
                report(Finding { sector: self.disks.first_sector(bad), rewrote });
                rest = Span { stripe, start: bad.start + SECTOR, len: rest.len - offset - SECTOR };
            }
        }
        Ok(())
    }

    /// Parity comes from the new data alone, so nothing is read.
    fn write_full_stripe(&mut self, span: Span, data: &[u8]) -> Result<(), Error> {
        self.buffers.generate(span, data)?;
        for (member, chunk) in data.chunks(span.len).enumerate() {
            self.disks.write(span, member, chunk)?;
        }
        self.store_parity(span)
    }

    /// Parity comes from the old parity, the old data and the new data.
    fn read_modify_write(&mut self, span: Span, member: usize, new: &[u8]) -> Result<(), Error> {
        if self.load(span, member)? {
            // If a parity's disk has failed, its buffer holds rubbish, which is never stored.
            for parity in self.parity_members() {
                self.load(span, parity)?;
            }
        } else {
            // The data's own disk has failed. Only parity will record the new data.
            self.load_or_recover_all(span)?;
        }
        self.buffers.update(span, member, new)?;
        self.disks.write(span, member, new)?;
        self.store_parity(span)
    }

    /// Reads one member into its buffer, or returns `false` because its disk has failed.
    fn load(&mut self, span: Span, member: usize) -> Result<bool, Error> {
        self.disks.read(span, member, self.buffers.get(span, member))
    }

    fn load_all(&mut self, span: Span) -> Result<(), Error> {
        for member in 0..self.disks.slots.len() {
            self.load(span, member)?;
        }
        self.disks.require_all()
    }

    /// Reads the members that can be read, and computes the rest.
    fn load_or_recover_all(&mut self, span: Span) -> Result<(), Error> {
        // A read fails rather than drop a third disk.
        let (mut lost, mut count) = ([0; 2], 0);
        for member in 0..self.disks.slots.len() {
            if !self.load(span, member)? {
                lost[count] = member;
                count += 1;
            }
        }
        Ok(self.buffers.recover(span, &lost[..count])?)
    }

    fn store_parity(&mut self, span: Span) -> Result<(), Error> {
        for parity in self.parity_members() {
            self.disks.write(span, parity, self.buffers.get(span, parity))?;
        }
        Ok(())
    }

    /// The member that holds `sector` of the array, and as much of `len` bytes as is in that chunk.
    fn locate(&self, sector: u64, len: usize) -> (Span, usize) {
        let (chunk, stripe_sectors) = (self.disks.chunk, sectors_in(self.stripe_bytes()));
        let offset = (sector % stripe_sectors) as usize * SECTOR;
        let start = offset % chunk;
        let span = Span { stripe: sector / stripe_sectors, start, len: len.min(chunk - start) };
        (span, offset / chunk)
    }

    fn all_of(&self, stripe: u64) -> Span {
        Span { stripe, start: 0, len: self.disks.chunk }
    }

    fn parity_members(&self) -> Range<usize> {
        let count = self.disks.slots.len();
        count - self.disks.level.parities()..count
    }

    /// The bytes of data in a stripe.
    fn stripe_bytes(&self) -> usize {
        self.parity_members().start * self.disks.chunk
    }

    fn check_request(&self, first: u64, len: usize) -> Result<(), Error> {
        let fits = first.checked_add(sectors_in(len)).is_some_and(|end| end <= self.sectors());
        if !fits || len % SECTOR != 0 {
            return Err(Error::BadRequest);
        }
        self.disks.require_enough(self.disks.failed)
    }
}

/// The same whole sectors of every chunk in one stripe. `start` and `len` count bytes.
#[derive(Clone, Copy)]
struct Span {
    stripe: u64,
    start: usize,
    len: usize,
}

impl Span {
    fn bytes(self) -> Range<usize> {
        self.start..self.start + self.len
    }
}

fn sectors_in(bytes: usize) -> u64 {
    (bytes / SECTOR) as u64
}

/// Where each member is, and which disks have failed.
struct Disks<'a, D> {
    level: Level,
    slots: &'a mut [D],
    chunk: usize,
    /// A bit for each slot.
    failed: u64,
}

impl<D: Disk> Disks<'_, D> {
    /// Returns `false` if the member's disk has failed, before or now.
    fn read(&mut self, span: Span, member: usize, buffer: &mut [u8]) -> Result<bool, Error> {
        let (slot, first) = (self.slot_of(member, span.stripe), self.first_sector(span));
        if self.has_failed(slot) || self.slots[slot].read(first, buffer).is_err() {
            // If the disk cannot be spared, only this request fails: its other sectors may be good.
            self.fail(slot)?;
        }
        Ok(!self.has_failed(slot))
    }

    /// Does nothing if the member's disk has failed.
    fn write(&mut self, span: Span, member: usize, data: &[u8]) -> Result<(), Error> {
        let (slot, first) = (self.slot_of(member, span.stripe), self.first_sector(span));
        if !self.has_failed(slot) && self.slots[slot].write(first, data).is_err() {
            // The disk is now out of date, so it must go even if that stops the array.
            self.failed |= 1 << slot;
        }
        self.require_enough(self.failed)
    }

    /// The layout. It is the same for both levels: the data follows the last parity.
    fn slot_of(&self, member: usize, stripe: u64) -> usize {
        let count = self.slots.len();
        let slot_of_p = count - 1 - (stripe % count as u64) as usize;
        (slot_of_p + self.level.parities() + member) % count
    }

    fn member_in(&self, slot: usize, stripe: u64) -> usize {
        (slot + self.slots.len() - self.slot_of(0, stripe)) % self.slots.len()
    }

    fn first_sector(&self, span: Span) -> u64 {
        span.stripe * sectors_in(self.chunk) + sectors_in(span.start)
    }

    fn has_failed(&self, slot: usize) -> bool {
        self.failed & 1 << slot != 0
    }

    fn fail(&mut self, slot: usize) -> Result<(), Error> {
        if slot >= self.slots.len() {
            return Err(Error::BadRequest);
        }
        self.require_enough(self.failed | 1 << slot)?;
        self.failed |= 1 << slot;
        Ok(())
    }

    /// The library cannot know that a member was left out, so the survivors are counted here.
    fn require_enough(&self, failed: u64) -> Result<(), Error> {
        let is_enough = failed.count_ones() as usize <= self.level.parities();
        if is_enough { Ok(()) } else { Err(Error::TooManyFailed) }
    }

    fn require_all(&self) -> Result<(), Error> {
        if self.failed == 0 { Ok(()) } else { Err(Error::Degraded) }
    }
}

/// One stripe in memory: a chunk for each member, in the library's order, which is data, P, Q.
struct Buffers<'a> {
    level: Level,
    memory: &'a mut [u8],
    chunk: usize,
}

impl Buffers<'_> {
    /// Sets parity from `data`, which is a whole stripe's.
    fn generate(&mut self, span: Span, data: &[u8]) -> Result<(), XorError> {
        let (level, chunks) = (self.level, data.chunks(self.chunk));
        let (_, p, q) = self.split(span, 0);
        match level {
            Level::Raid5 => in_own_frame(|| xor_parity_from(p, chunks)),
            Level::Raid6 => in_own_frame(|| raid6::generate(p, q, chunks)),
        }
    }

    /// Changes parity as replacing the data in `member`'s buffer with `new` would.
    fn update(&mut self, span: Span, member: usize, new: &[u8]) -> Result<(), XorError> {
        let level = self.level;
        let (old, p, q) = self.split(span, member);
        match level {
            Level::Raid5 => xor_gen(p, &[old, new]),
            Level::Raid6 => raid6::update(p, q, member, old, new),
        }
    }

    /// Computes the `lost` members, data or parity, from all the others.
    fn recover(&mut self, span: Span, lost: &[usize]) -> Result<(), XorError> {
        let chunk = self.chunk;
        match (self.level, lost) {
            (Level::Raid5, []) => Ok(()),
            (Level::Raid5, &[lost]) => {
                let (before, rest) = self.memory.split_at_mut(lost * chunk);
                let (missing, after) = rest.split_at_mut(chunk);
                let others = before.chunks(chunk).chain(after.chunks(chunk));
                xor_parity_from(&mut missing[span.bytes()], others.map(|it| &it[span.bytes()]))
            }
            (Level::Raid5, _) => Err(XorError::TooManyLost { count: lost.len() }),
            (Level::Raid6, _) => {
                let members = self.memory.chunks_mut(chunk).map(|it| &mut it[span.bytes()]);
                in_own_frame(|| raid6::recover(members, lost))
            }
        }
    }

    /// The offset in `span` of the first sector whose parity is wrong, and the member to rewrite.
    fn first_mismatch(&self, span: Span) -> Result<Option<(usize, Option<usize>)>, XorError> {
        let members = self.memory.chunks(self.chunk).map(|it| &it[span.bytes()]);
        match self.level {
            // XOR cannot tell which member is wrong, and rebuilding data on a guess would spoil
            // good data. So keep the data and rewrite P, as md does.
            Level::Raid5 => in_own_frame(|| {
                let p = members.len() - 1;
                Ok(xor_mismatches(members, SECTOR)?.next().map(|offset| (offset, Some(p))))
            }),
            // P and Q together can tell, as long as only one member is wrong.
            Level::Raid6 => in_own_frame(|| {
                Ok(raid6::mismatches(members, SECTOR)?.next().map(|bad| (bad.offset, bad.suspect)))
            }),
        }
    }

    fn get(&mut self, span: Span, member: usize) -> &mut [u8] {
        &mut self.memory[member * self.chunk..][span.bytes()]
    }

    /// One data member, P and Q, all at once. In RAID 5, Q is empty.
    fn split(&mut self, span: Span, member: usize) -> (&[u8], &mut [u8], &mut [u8]) {
        let data_bytes = self.memory.len() - self.level.parities() * self.chunk;
        let (data, parity) = self.memory.split_at_mut(data_bytes);
        let (p, q) = parity.split_at_mut(self.chunk);
        let q = q.get_mut(span.bytes()).unwrap_or_default();
        (&data[member * self.chunk..][span.bytes()], &mut p[span.bytes()], q)
    }
}

/// Many jobs list their members on the stack. Inlined, such a list would take up room in its caller's
/// frame even while another job runs.
#[inline(never)]
fn in_own_frame<R>(job: impl FnOnce() -> R) -> R {
    job()
}

const CHUNK: usize = 4096;
const STRIPE: usize = 3 * CHUNK;

/// A disk of four chunks, in memory.
struct RamDisk {
    bytes: [u8; 4 * CHUNK],
    is_broken: bool,
}

impl RamDisk {
    fn get(&mut self, first: u64, len: usize) -> Result<&mut [u8], IoError> {
        let bytes = &mut self.bytes[first as usize * SECTOR..][..len];
        if self.is_broken { Err(IoError) } else { Ok(bytes) }
    }
}

impl Disk for RamDisk {
    fn sectors(&self) -> u64 {
        sectors_in(self.bytes.len())
    }

    fn read(&mut self, first: u64, buffer: &mut [u8]) -> Result<(), IoError> {
        self.get(first, buffer.len()).map(|bytes| buffer.copy_from_slice(bytes))
    }

    fn write(&mut self, first: u64, data: &[u8]) -> Result<(), IoError> {
        self.get(first, data.len()).map(|bytes| bytes.copy_from_slice(data))
    }
}

/// What [`tour`] works on.
pub struct Memory {
    disks: [RamDisk; 5],
    scratch: [u8; 5 * CHUNK],
    model: Model,
}

impl Memory {
    /// All zeros.
    pub const BLANK: Self = Self {
        disks: [const { RamDisk { bytes: [0; 4 * CHUNK], is_broken: false } }; 5],
        scratch: [0; 5 * CHUNK],
        model: Model { expected: [0; 4 * STRIPE], actual: [0; STRIPE], noise: 0 },
    };
}

/// A plain copy of what the array should hold.
struct Model {
    expected: [u8; 4 * STRIPE],
    actual: [u8; STRIPE],
    noise: u32,
}

impl Model {
    /// Writes noise to these bytes of the array, and then compares all of it.
    fn write(&mut self, array: &mut Array<'_, RamDisk>, bytes: Range<usize>) -> Result<(), Error> {
        self.expected[bytes.clone()].fill_with(|| {
            self.noise = self.noise.wrapping_mul(747_796_405).wrapping_add(1);
            self.noise.to_be_bytes()[0]
        });
        array.write(sectors_in(bytes.start), &self.expected[bytes])?;
        self.compare(array)
    }

    fn compare(&mut self, array: &mut Array<'_, RamDisk>) -> Result<(), Error> {
        for (stripe, expected) in self.expected.chunks(STRIPE).enumerate() {
            array.read(sectors_in(stripe * STRIPE), &mut self.actual)?;
            assert!(self.actual == expected, "the array lost data");
        }
        Ok(())
    }
}

/// Takes both arrays in the picture above through their lives, and says each step when it is done.
/// It panics at a wrong byte.
pub fn tour(memory: &mut Memory, mut say: impl FnMut(&str)) -> Result<(), Error> {
    let Memory { disks, scratch, model } = memory;
    for level in [Level::Raid6, Level::Raid5] {
        let mut array = Array::new(level, &mut disks[..3 + level.parities()], CHUNK, scratch)?;
        let mut say = |of_raid5, of_raid6| match level {
            Level::Raid5 => say(of_raid5),
            Level::Raid6 => say(of_raid6),
        };

        array.resync()?;
        say("RAID 5: made parity for four disks", "RAID 6: made parity for five disks");
        model.write(&mut array, 0..4 * STRIPE)?;
        say("RAID 5: wrote four full stripes", "RAID 6: wrote four full stripes");
        model.write(&mut array, STRIPE + SECTOR..STRIPE + CHUNK)?;
        say("RAID 5: changed part of a chunk", "RAID 6: changed part of a chunk");

        // Disk 0 is swapped for one full of rubbish. In RAID 6, disk 1 breaks too, without warning.
        array.fail(0)?;
        array.disk(0).bytes.fill(0xFF);
        array.disk(1).is_broken = matches!(level, Level::Raid6);
        model.write(&mut array, CHUNK + SECTOR..3 * STRIPE - SECTOR)?;
        say("RAID 5: wrote and read without a disk", "RAID 6: wrote and read without two disks");
        array.disk(1).is_broken = false;
        for slot in [0, 1] {
            if array.has_failed(slot) {
                array.rebuild(slot)?;
            }
        }
        say("RAID 5: rebuilt it", "RAID 6: rebuilt them");

        // In stripe 0, slot 3 holds RAID 5's parity, and RAID 6's data. RAID 5 would have rewritten
        // that parity whichever disk was spoiled: it cannot undo damage to data.
        array.disk(3).bytes[5 * SECTOR] ^= 1;
        let mut found = None;
        array.scrub(|finding| assert!(found.replace(finding).is_none(), "a second bad sector"))?;
        assert!(found == Some(Finding { sector: 5, rewrote: Some(3) }), "the wrong bad sector");
        model.compare(&mut array)?;
        say(
            "RAID 5: scrubbed, and rewrote a sector of parity",
            "RAID 6: scrubbed, and recovered a spoiled sector of data",
        );
    }
    Ok(())
}

#[cfg(not(any(target_os = "none", target_os = "uefi")))]
pub(crate) fn main() -> Result<(), Error> {
    extern crate std;

    use raid_xor::shim::HostFpu;
    use raid_xor::{Cpu, arch_xor_init};

    // A kernel would name `KernelFpu` here.
    std::println!("{}", arch_xor_init::<HostFpu>());
    std::println!("{}", raid6::init::<HostFpu>(Cpu::detect()));
    tour(&mut std::boxed::Box::new(Memory::BLANK), |step| std::println!("{step}"))
}
