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
use crate::job::{Fold, Job};
use crate::pass::{Inputs, Span, keep_rolled};
use crate::search::{BadFrom, BadSectors, first_bad_unit};

/// The most buffers that are listed at once. The larger frames of PowerPC and UEFI leave less room.
const BATCH: usize = match (cfg!(target_arch = "powerpc64"), cfg!(target_os = "uefi")) {
    (true, _) => 18,
    (_, true) => 16,
    _ => 22,
};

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

    /// Walks a clone to the end, checking lengths. Returns its tally, and the buffers' length.
    #[inline]
    fn count(&self) -> Result<(Tally, Option<usize>), XorError> {
        let mut walk = self.clone();
        while walk.next()?.is_some() {}
        Ok((walk.tally, walk.len))
    }

    /// Learns the buffers' length, and the tally that every walk from here must end with. It walks
    /// twice, so that clones which share a cursor are found out at once.
    #[inline(never)]
    fn look_ahead(&mut self) -> Result<Tally, XorError> {
        let (tally, len) = self.count()?;
        self.len = len;
        if self.count()?.0 == tally { Ok(tally) } else { Err(XorError::UnstableIterator) }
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
        let (mut room, mut overwrites, mut tally) = (EMPTY, overwrites, None);
        loop {
            let batch = self.next_batch(&mut room, 0)?;
            // An error must come before the first write, so a wide job looks ahead at all its sources.
            if batch.len() == BATCH && tally.is_none() {
                // Lending out a clone lets this walk stay in registers.
                tally = Some(self.clone().look_ahead()?);
            }
            // SAFETY: each source is as long as `dest`, and borrowed apart from it.
            unsafe {
                match overwrites {
                    true => template.parity_unchecked(dest.as_mut_ptr(), batch, dest.len()),
                    false => template.gen_unchecked(dest.as_mut_ptr(), batch, dest.len()),
                }
            }
            if batch.len() < BATCH {
                return tally.map_or(Ok(()), |tally| self.require(tally));
            }
            overwrites = false;
        }
    }

    /// Checks `span` of more buffers than one batch holds, and gives the exact first bad byte. It takes
    /// scalar code, as the stack has no room for a guard beside the batch and the partial sums.
    ///
    /// # Safety
    ///
    /// `len` must be known, and `span` must end there or before.
    #[cold]
    #[inline(never)]
    unsafe fn check_in_batches(
        &self,
        room: &mut Room,
        span: Span,
        tally: Tally,
    ) -> Result<(), XorError> {
        let mut walks = Ok(());
        let sums = first_nonzero_sum(span, |sums, offset| {
            let (span, dest, mut walk) = (Span::whole(sums.len()), sums.as_mut_ptr(), self.clone());
            while walks.is_ok() {
                let Ok(rest) =
                    walk.next_batch(room, offset).inspect_err(|&error| walks = Err(error))
                else {
                    break;
                };
                // SAFETY: the sums stand for a piece of `span` that starts at `offset`, so each buffer
                // has that many bytes from there.
                let Ok(()) = unsafe { Fold { dest, first: dest, rest, span }.in_scalar(span) };
                if rest.len() < BATCH {
                    return walks = walk.require(tally);
                }
            }
        });
        walks.and(sums.map_err(|BadFrom(offset)| XorError::ParityMismatch { offset }))
    }

    /// Goes on with a scrub of buffers that do not fit one batch, or that have changed.
    ///
    /// # Safety
    ///
    /// `len` must be known, and the scrub must end there or before.
    #[cold]
    #[inline(never)]
    unsafe fn next_bad_sector(
        &self,
        room: &mut Room,
        scrub: &mut BadSectors,
        tally: Tally,
    ) -> Option<usize> {
        // SAFETY: each span lies within the scrub's.
        scrub.next(|span| match unsafe { self.check_in_batches(room, span, tally) } {
            Ok(()) => Ok(()),
            Err(XorError::ParityMismatch { offset }) => Err(BadFrom(offset)),
            // The span is unchecked, and so must not be called clean.
            Err(_) => Err(BadFrom(span.start)),
        })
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
            let whole = Span::whole(len);
            // `check_unchecked` would search in a frame of its own, for which there is no stack.
            // SAFETY: each buffer is `len` long, the search keeps within that, and nothing is written.
            let offset = unsafe {
                let Err(bad) = self.probe(batch, whole) else { return Ok(()) };
                first_bad_unit(
                    whole,
                    bad,
                    NonZeroUsize::MIN,
                    #[inline(always)]
                    |part| self.probe(batch, part),
                )
            };
            return Err(XorError::ParityMismatch { offset });
        }
        while walk.next()?.is_some() {}
        start.len = walk.len;
        // SAFETY: `start` has been given that length.
        unsafe { start.check_in_batches(&mut room, Span::whole(len), walk.tally) }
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
        let tally = start.look_ahead()?;
        let mut scrub = BadSectors { left: Span::whole(start.len.unwrap_or(0)), sector };
        Ok(core::iter::from_fn(move || {
            let (mut room, mut walk) = (EMPTY, start.clone());
            let batch = walk.next_batch(&mut room, 0).ok().filter(|_| walk.tally == tally);
            // SAFETY: each buffer is `len` long, the scrub keeps within that, and writes nothing.
            unsafe {
                match batch {
                    Some(batch) => scrub.next(
                        #[inline(always)]
                        |span| self.probe(batch, span),
                    ),
                    None => start.next_bad_sector(&mut room, &mut scrub, tally),
                }
            }
        }))
    }
}
