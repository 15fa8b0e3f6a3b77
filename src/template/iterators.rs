//! The jobs on buffers of any type, from any iterator.
//!
//! The buffers' addresses are listed on the stack, a batch at a time. Most stripes fit one batch, and
//! their iterator is walked once. A wider stripe, or a scrub, takes several walks.
//!
//! Iterators and `AsRef` are safe user code, which may answer differently each time or panic. So
//! each address is taken together with its length, each walk is compared with the first, and none
//! of that code runs during a job.

use core::mem::MaybeUninit;
use core::num::NonZeroUsize;
use core::slice;

use super::XorBlockTemplate;
use super::user::first_nonzero_sum;
use crate::error::{Buffer, XorError};
use crate::pass::{Inputs, Span, keep_rolled};
use crate::search::{BadFrom, BadSectors};

/// The most buffers that are listed at once. PowerPC's larger frames leave less room.
const BATCH: usize = if cfg!(target_arch = "powerpc64") { 18 } else { 22 };

/// Room for the addresses of one batch.
type Room = [MaybeUninit<*const u8>; BATCH];
const EMPTY: Room = [MaybeUninit::uninit(); BATCH];

/// What a walk has met so far. Two walks that differ end with different tallies.
#[derive(Clone, Copy, Default, PartialEq)]
struct Tally {
    count: usize,
    /// A hash of the addresses, which tells one stripe from another of the same width.
    hash: usize,
}

/// One walk over the caller's buffers.
#[derive(Clone)]
struct Walk<I, N> {
    buffers: I,
    /// How long each must be. A check learns that from its first buffer.
    len: Option<usize>,
    /// What to call one in an error.
    name: N,
    tally: Tally,
}

impl<'a, B, I, N> Walk<I, N>
where
    B: AsRef<[u8]> + ?Sized + 'a,
    I: Iterator<Item = &'a B> + Clone,
    N: Fn(usize) -> Buffer + Clone,
{
    #[inline(always)]
    fn new(buffers: I, len: Option<usize>, name: N) -> Self {
        Self { buffers, len, name, tally: Tally::default() }
    }

    /// Where the next buffer starts. It is `len` bytes long, and borrowed for `'a`.
    #[inline(always)]
    fn next(&mut self) -> Result<Option<*const u8>, XorError> {
        let Some(buffer) = self.buffers.next() else { return Ok(None) };
        let (bytes, Tally { count, hash }) = (buffer.as_ref(), self.tally);
        (self.name)(count).require_length(bytes.len(), *self.len.get_or_insert(bytes.len()))?;
        let hash = hash.wrapping_mul(9).wrapping_add(bytes.as_ptr().addr());
        self.tally = Tally { count: count.wrapping_add(1), hash };
        Ok(Some(bytes.as_ptr()))
    }

    /// Lists the next batch in `room`, as addresses `offset` bytes into each buffer. Only the last
    /// batch is not full.
    #[inline(always)]
    fn next_batch<'r>(
        &mut self,
        room: &'r mut Room,
        offset: usize,
    ) -> Result<Inputs<'r>, XorError> {
        let mut listed = 0;
        // SAFETY: `keep_rolled` returns what it is given, so this is the whole room.
        for place in unsafe { room.get_unchecked_mut(..keep_rolled(BATCH)) } {
            let Some(start) = self.next()? else { break };
            place.write(start.wrapping_add(offset));
            listed += 1;
        }
        // SAFETY: the loop has written this many, which is at most `BATCH`.
        Ok(Inputs::of_pointers(unsafe { slice::from_raw_parts(room.as_ptr().cast(), listed) }))
    }

    /// Walks to the end, checking lengths, and makes sure that a walk from `start` meets the same
    /// buffers. Returns the tally that every later walk must have too.
    #[inline(never)]
    fn finish_and_repeat(mut self, start: &mut Self) -> Result<Tally, XorError> {
        while self.next()?.is_some() {}
        start.len = self.len;
        let mut again = start.clone();
        while again.next()?.is_some() {}
        again.require(self.tally).map(|()| self.tally)
    }

    fn require(&self, tally: Tally) -> Result<(), XorError> {
        if self.tally == tally { Ok(()) } else { Err(XorError::UnstableIterator) }
    }

    /// `xor_gen`, or with `overwrites`, `xor_parity`. `len` must be that of `dest`.
    #[inline(always)]
    fn fold(
        mut self,
        template: &XorBlockTemplate,
        dest: &mut [u8],
        overwrites: bool,
    ) -> Result<(), XorError> {
        let (mut room, mut walk) = (EMPTY, self.clone());
        let batch = walk.next_batch(&mut room, 0)?;
        // An error must come before the first write, so a wide job looks at all its sources now.
        let tally = match batch.len() {
            BATCH => Some(walk.finish_and_repeat(&mut self)?),
            _ => None,
        };
        // SAFETY: each source is as long as `dest`, and borrowed apart from it.
        unsafe {
            match overwrites {
                true => template.parity_unchecked(dest.as_mut_ptr(), batch, dest.len()),
                false => template.gen_unchecked(dest.as_mut_ptr(), batch, dest.len()),
            }
            let Some(tally) = tally else { return Ok(()) };
            self.next_batch(&mut room, 0)?;
            self.add_the_rest(template, dest, &mut room, 0, tally)
        }
    }

    /// XORs all the buffers that are left into `dest`, each from `offset` on.
    ///
    /// # Safety
    ///
    /// `len` must be known, and at least `offset + dest.len()`.
    #[cold]
    unsafe fn add_the_rest(
        &mut self,
        template: &XorBlockTemplate,
        dest: &mut [u8],
        room: &mut Room,
        offset: usize,
        tally: Tally,
    ) -> Result<(), XorError> {
        loop {
            let batch = self.next_batch(room, offset)?;
            // SAFETY: each buffer has that many bytes from `offset`, and is borrowed apart from `dest`.
            unsafe { template.gen_unchecked(dest.as_mut_ptr(), batch, dest.len()) };
            if batch.len() < BATCH {
                return self.require(tally);
            }
        }
    }

    /// Checks `span` of more buffers than one batch holds, and gives the exact first bad byte.
    ///
    /// # Safety
    ///
    /// `len` must be known, and `span` must end there or before.
    #[cold]
    #[inline(never)]
    unsafe fn check_in_batches(
        &self,
        template: &XorBlockTemplate,
        room: &mut Room,
        span: Span,
        tally: Tally,
    ) -> Result<(), XorError> {
        let mut walks = Ok(());
        let sums = first_nonzero_sum(span, |sums, offset| {
            if walks.is_ok() {
                // SAFETY: the sums stand for a piece of `span` that starts at `offset`.
                walks = unsafe { self.clone().add_the_rest(template, sums, room, offset, tally) };
            }
        });
        walks.and(sums.map_err(|BadFrom(offset)| XorError::ParityMismatch { offset }))
    }
}

impl XorBlockTemplate {
    /// [`xor_gen_from`](crate::xor_gen_from) with this template.
    #[inline]
    pub fn xor_gen_from<'a, B: AsRef<[u8]> + ?Sized + 'a>(
        &self,
        dest: &mut [u8],
        srcs: impl IntoIterator<Item = &'a B, IntoIter: Clone>,
    ) -> Result<(), XorError> {
        Walk::new(srcs.into_iter(), Some(dest.len()), Buffer::Source).fold(self, dest, false)
    }

    /// [`xor_parity_from`](crate::xor_parity_from) with this template.
    #[inline]
    pub fn xor_parity_from<'a, B: AsRef<[u8]> + ?Sized + 'a>(
        &self,
        dest: &mut [u8],
        srcs: impl IntoIterator<Item = &'a B, IntoIter: Clone>,
    ) -> Result<(), XorError> {
        Walk::new(srcs.into_iter(), Some(dest.len()), Buffer::Source).fold(self, dest, true)
    }

    /// [`xor_rebuild`](crate::xor_rebuild) with this template.
    #[inline]
    pub fn xor_rebuild<B: AsRef<[u8]> + AsMut<[u8]>>(
        &self,
        members: &mut [B],
        lost: usize,
    ) -> Result<(), XorError> {
        let count = members.len();
        let Some((before, [dest, after @ ..])) = members.split_at_mut_checked(lost) else {
            return Err(XorError::NoSuchMember { lost, count });
        };
        let name = move |index: usize| Buffer::Survivor(index + usize::from(index >= lost));
        let dest = dest.as_mut();
        Walk::new(before.iter().chain(&*after), Some(dest.len()), name).fold(self, dest, true)
    }

    /// [`xor_check_from`](crate::xor_check_from) with this template.
    #[inline]
    pub fn xor_check_from<'a, B: AsRef<[u8]> + ?Sized + 'a>(
        &self,
        bufs: impl IntoIterator<Item = &'a B, IntoIter: Clone>,
    ) -> Result<(), XorError> {
        let mut start = Walk::new(bufs.into_iter(), None, Buffer::Member);
        let (mut room, mut walk) = (EMPTY, start.clone());
        let batch = walk.next_batch(&mut room, 0)?;
        let len = walk.len.unwrap_or(0);
        if batch.len() < BATCH {
            // SAFETY: each buffer is `len` long, and a check writes nothing.
            return unsafe { self.check_unchecked(batch, len) };
        }
        let tally = walk.finish_and_repeat(&mut start)?;
        // SAFETY: `start` has been given that length.
        unsafe { start.check_in_batches(self, &mut room, Span::whole(len), tally) }
    }

    /// [`xor_mismatches`](crate::xor_mismatches) with this template.
    #[inline]
    pub fn xor_mismatches<'a, B: AsRef<[u8]> + ?Sized + 'a>(
        &self,
        bufs: impl IntoIterator<Item = &'a B, IntoIter: Clone>,
        sector: usize,
    ) -> Result<impl Iterator<Item = usize>, XorError> {
        let sector = NonZeroUsize::new(sector).ok_or(XorError::ZeroSectorSize)?;
        let mut start = Walk::new(bufs.into_iter(), None, Buffer::Member);
        let tally = start.clone().finish_and_repeat(&mut start)?;
        let mut scrub = BadSectors { left: Span::whole(start.len.unwrap_or(0)), sector };
        Ok(core::iter::from_fn(move || {
            let mut room = EMPTY;
            // If the buffers have changed, the span is unchecked, and so must not be called clean.
            // SAFETY: each buffer is `len` long, the scrub keeps within that, and writes nothing.
            scrub.next(|span| unsafe {
                if tally.count >= BATCH {
                    return start.check_in_batches(self, &mut room, span, tally).map_err(|error| {
                        let XorError::ParityMismatch { offset } = error else {
                            return BadFrom(span.start);
                        };
                        BadFrom(offset)
                    });
                }
                let mut walk = start.clone();
                match walk.next_batch(&mut room, 0) {
                    Ok(batch) if walk.tally == tally => self.probe(batch, span),
                    _ => Err(BadFrom(span.start)),
                }
            })
        }))
    }
}
