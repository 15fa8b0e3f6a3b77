//! Each job on pointers: the one implementation under every way in.
//!
//! # Safety
//!
//! Each function needs every buffer to be valid for `len` bytes, or over `span`, and those that it
//! writes to be apart from the others and used by nothing else.

use core::num::NonZeroUsize;

use super::{Jobs, XorBlockTemplate};
use crate::error::XorError;
use crate::job::{Check, Job, LITTLE_ROOM};
use crate::pass::{Inputs, Span};
use crate::search::{BadFrom, first_bad_unit};

impl XorBlockTemplate {
    #[inline(always)]
    pub(crate) unsafe fn gen_unchecked(&self, dest: *mut u8, srcs: Inputs<'_>, len: usize) {
        // SAFETY: the buffers are valid and apart, and holding the template proves that it can run.
        unsafe {
            match &self.jobs {
                _ if srcs.len() == 0 => {}
                Jobs::BuiltIn(jobs) => (jobs.fold)(dest, dest, srcs, len),
                Jobs::User(user) => user.xor_gen(dest, srcs, len),
            }
        }
    }

    /// `dest` need not be initialised, unless `srcs` holds slices.
    #[inline(always)]
    pub(crate) unsafe fn parity_unchecked(&self, dest: *mut u8, srcs: Inputs<'_>, len: usize) {
        let mut rest = srcs;
        // SAFETY: the buffers are valid and apart, and holding the template proves that it can run.
        unsafe {
            match (&self.jobs, rest.take_first()) {
                (_, None) => dest.write_bytes(0, len),
                (Jobs::BuiltIn(jobs), Some(first)) => (jobs.fold)(dest, first, rest, len),
                (Jobs::User(user), _) => user.xor_parity(dest, srcs, len),
            }
        }
    }

    #[inline(always)]
    pub(crate) unsafe fn update_unchecked(
        &self,
        parity: *mut u8,
        data: *mut u8,
        new: *const u8,
        len: usize,
    ) {
        // SAFETY: the buffers are valid and apart, and holding the template proves that it can run.
        unsafe {
            match &self.jobs {
                Jobs::BuiltIn(jobs) => (jobs.update)(parity, data, new, len),
                Jobs::User(user) => user.xor_update(parity, data, new, len),
            }
        }
    }

    /// Checks `span`, without searching for the exact byte.
    #[inline(always)]
    pub(super) unsafe fn probe(&self, bufs: Inputs<'_>, span: Span) -> Result<(), BadFrom> {
        // SAFETY: the buffers are readable, and holding the template proves that it can run.
        unsafe {
            match &self.jobs {
                _ if bufs.len() == 0 => Ok(()),
                Jobs::BuiltIn(jobs) => {
                    Check::<LITTLE_ROOM> { bufs, span }.finish_from((jobs.check)(bufs, span)?)
                }
                Jobs::User(user) => user.first_bad_byte(bufs, span),
            }
        }
    }

    #[inline(always)]
    pub(crate) unsafe fn check_unchecked(
        &self,
        bufs: Inputs<'_>,
        len: usize,
    ) -> Result<(), XorError> {
        // SAFETY: each buffer is readable over the whole span.
        let offset = unsafe {
            match (self.probe(bufs, Span::whole(len)), &self.jobs) {
                (Ok(()), _) => return Ok(()),
                // A user's template finds the very byte.
                (Err(BadFrom(offset)), Jobs::User(_)) => offset,
                (Err(bad_from), Jobs::BuiltIn(_)) => self.search(bufs, len, bad_from),
            }
        };
        Err(XorError::ParityMismatch { offset })
    }

    /// The first bad byte of some buffers that a probe has rejected.
    #[cold]
    #[inline(never)]
    unsafe fn search(&self, bufs: Inputs<'_>, len: usize, bad_from: BadFrom) -> usize {
        // SAFETY: each buffer is readable for `len` bytes, and the search keeps within that span.
        let probe = |part| unsafe { self.probe(bufs, part) };
        first_bad_unit(Span::whole(len), bad_from, NonZeroUsize::MIN, probe)
    }
}
