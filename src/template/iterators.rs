//! The jobs on buffers of any type, from any iterator.
//!
//! Iterators and `AsRef` are safe user code, which may answer differently each time or panic. So
//! each address is taken together with its length, and none of that code runs during a job.

use core::mem::MaybeUninit;
use core::num::NonZeroUsize;
use core::slice;

use super::XorBlockTemplate;
use super::user::first_nonzero_sum;
use crate::error::{Buffer, XorError};
use crate::job::{BadSectors, Fold, Job};
use crate::pass::{Inputs, Span, keep_rolled};

/// The most buffers that are listed on the stack at once. A check of fewer runs as one job.
/// PowerPC's larger frames leave less room.
const BATCH: usize = if cfg!(target_arch = "powerpc64") { 18 } else { 22 };

/// Room for the addresses of one batch.
type Room = [MaybeUninit<*const u8>; BATCH];
const EMPTY: Room = [MaybeUninit::uninit(); BATCH];

/// One walk over the caller's buffers.
#[derive(Clone)]
struct Walk<I, N> {
    buffers: I,
    /// How many have been seen.
    index: usize,
    /// How long each must be.
    len: usize,
    /// What to call one in an error.
    name: N,
}

impl<'a, B, I, N> Walk<I, N>
where
    B: AsRef<[u8]> + ?Sized + 'a,
    I: Iterator<Item = &'a B> + Clone,
    N: Fn(usize) -> Buffer + Clone,
{
    /// Lists the next batch in `room`. Each address is `offset` bytes into a buffer that is `len`
    /// long, and borrowed for `'a`. Only the last batch is not full.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn next_batch<'r>(
        &mut self,
        room: &'r mut Room,
        offset: usize,
    ) -> Result<Inputs<'r>, XorError> {
        let mut listed = 0;
        // SAFETY: `keep_rolled` returns what it is given, so this is the whole room.
        for place in unsafe { room.get_unchecked_mut(..keep_rolled(BATCH)) } {
            let Some(buffer) = self.buffers.next() else { break };
            let bytes: &'a [u8] = buffer.as_ref();
            (self.name)(self.index).require_length(bytes, self.len)?;
            place.write(bytes.as_ptr().wrapping_add(offset));
            (listed, self.index) = (listed + 1, self.index.wrapping_add(1));
        }
        // SAFETY: the loop has written this many, which is at most `BATCH`.
        Ok(Inputs::of_pointers(unsafe { slice::from_raw_parts(room.as_ptr().cast(), listed) }))
    }

    /// Checks the lengths of the buffers to come, without moving on.
    #[inline]
    fn require_lengths(&self) -> Result<(), XorError> {
        let mut index = self.index;
        for buffer in self.buffers.clone() {
            (self.name)(index).require_length(buffer.as_ref(), self.len)?;
            index = index.wrapping_add(1);
        }
        Ok(())
    }

    /// The next batch. The first comes only once every length is known to be right, so that an
    /// error changes nothing.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn next_to_fold<'r>(
        &mut self,
        room: &'r mut Room,
        is_first: bool,
    ) -> Result<Inputs<'r>, XorError> {
        let batch = self.next_batch(room, 0)?;
        if is_first && batch.len() == BATCH {
            self.require_lengths()?;
        }
        Ok(batch)
    }

    /// `xor_gen`, or with `OVERWRITE`, `xor_parity`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn fold<const OVERWRITE: bool>(
        buffers: I,
        name: N,
        template: &XorBlockTemplate,
        dest: &mut [u8],
    ) -> Result<(), XorError> {
        let mut walk = Self { buffers, index: 0, len: dest.len(), name };
        let mut room = EMPTY;
        let mut is_first = true;
        loop {
            let batch = walk.next_to_fold(&mut room, is_first)?;
            // SAFETY: each source is as long as `dest`, and borrowed apart from it.
            unsafe {
                match OVERWRITE && is_first {
                    true => template.parity_unchecked(dest.as_mut_ptr(), batch, dest.len()),
                    false => template.gen_unchecked(dest.as_mut_ptr(), batch, dest.len()),
                }
            }
            if batch.len() < BATCH {
                return Ok(());
            }
            is_first = false;
        }
    }

    #[cold]
    fn check_in_batches(&self, room: &mut Room) -> Result<(), XorError> {
        self.require_lengths()?;
        // SAFETY: the span ends at `len`.
        let found = unsafe { self.first_bad_byte(room, Span::whole(self.len)) }?;
        found.map_or(Ok(()), |offset| Err(XorError::ParityMismatch { offset }))
    }

    /// The first bad byte in `span`, for more buffers than one batch holds. It takes scalar code, as
    /// the stack has no room for both partial sums and a guard.
    ///
    /// # Safety
    ///
    /// `span` must end at `len` or before.
    #[cold]
    #[inline(never)]
    unsafe fn first_bad_byte(
        &self,
        room: &mut Room,
        span: Span,
    ) -> Result<Option<usize>, XorError> {
        let mut outcome = Ok(());
        let found = first_nonzero_sum(span, |sums, offset| {
            let (whole, sums) = (Span::whole(sums.len()), sums.as_mut_ptr());
            let mut walk = self.clone();
            loop {
                match walk.next_batch(room, offset) {
                    Ok(batch) => {
                        // SAFETY: the sums stand for a piece of `span` that starts at `offset`, so
                        // each buffer has that many bytes from there.
                        unsafe { Fold::new(sums, sums, batch, whole).in_scalar() };
                        if batch.len() < BATCH {
                            return;
                        }
                    }
                    Err(error) => return outcome = Err(error),
                }
            }
        });
        outcome.map(|()| found)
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
        Walk::fold::<false>(srcs.into_iter(), Buffer::Source, self, dest)
    }

    /// [`xor_parity_from`](crate::xor_parity_from) with this template.
    #[inline]
    pub fn xor_parity_from<'a, B: AsRef<[u8]> + ?Sized + 'a>(
        &self,
        dest: &mut [u8],
        srcs: impl IntoIterator<Item = &'a B, IntoIter: Clone>,
    ) -> Result<(), XorError> {
        Walk::fold::<true>(srcs.into_iter(), Buffer::Source, self, dest)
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
        Walk::fold::<true>(before.iter().chain(&*after), name, self, dest.as_mut())
    }

    /// [`xor_check_from`](crate::xor_check_from) with this template.
    #[inline]
    pub fn xor_check_from<'a, B: AsRef<[u8]> + ?Sized + 'a>(
        &self,
        bufs: impl IntoIterator<Item = &'a B, IntoIter: Clone>,
    ) -> Result<(), XorError> {
        let all = members_of(bufs);
        let mut room = EMPTY;
        match all.clone().next_batch(&mut room, 0) {
            // SAFETY: each buffer is `len` long, and a check writes nothing.
            Ok(batch) if batch.len() < BATCH => unsafe { self.check_unchecked(batch, all.len) },
            Ok(_) => all.check_in_batches(&mut room),
            Err(error) => Err(error),
        }
    }

    /// [`xor_mismatches`](crate::xor_mismatches) with this template.
    #[inline]
    pub fn xor_mismatches<'a, B: AsRef<[u8]> + ?Sized + 'a>(
        &self,
        bufs: impl IntoIterator<Item = &'a B, IntoIter: Clone>,
        sector: usize,
    ) -> Result<impl Iterator<Item = usize>, XorError> {
        let sector = NonZeroUsize::new(sector).ok_or(XorError::ZeroSectorSize)?;
        let all = members_of(bufs);
        all.require_lengths()?;
        let mut scrub = BadSectors { left: Span::whole(all.len), sector };
        Ok(core::iter::from_fn(move || {
            let mut room = EMPTY;
            // SAFETY: each buffer is `len` long, the scrub keeps within that, and writes nothing.
            scrub.next(|span| unsafe {
                let outcome = match all.clone().next_batch(&mut room, 0) {
                    Ok(batch) if batch.len() < BATCH => return self.probe(batch, span),
                    Ok(_) => all.first_bad_byte(&mut room, span).ok(),
                    Err(_) => None,
                };
                // If a buffer has changed its length, the span is unchecked, and so not called clean.
                outcome.unwrap_or(Some(span.start))
            })
        }))
    }
}

/// A walk over a stripe's members, which must all be as long as the first.
#[inline]
fn members_of<'a, B: AsRef<[u8]> + ?Sized + 'a, I: Iterator<Item = &'a B> + Clone>(
    bufs: impl IntoIterator<IntoIter = I>,
) -> Walk<I, impl Fn(usize) -> Buffer + Clone> {
    let buffers = bufs.into_iter();
    let len = buffers.clone().next().map_or(0, |first| first.as_ref().len());
    Walk { buffers, index: 0, len, name: Buffer::Member }
}
