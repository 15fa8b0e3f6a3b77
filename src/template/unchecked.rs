//! Each job on pointers: the one implementation under every way in.
//!
//! Each function needs every buffer to be valid for `len` bytes, or over `span`, and those that it
//! writes to be apart from the others and used by nothing else.

use core::num::NonZeroUsize;

use super::built_in::BuiltIn;
use super::{Jobs, XorBlockTemplate};
use crate::error::XorError;
use crate::job::first_bad_unit;
use crate::pass::{Inputs, Span};

impl XorBlockTemplate {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) unsafe fn gen_unchecked(&self, dest: *mut u8, srcs: Inputs<'_>, len: usize) {
        // SAFETY: the module's contract, and holding the template proves that it can run.
        unsafe {
            match &self.jobs {
                _ if srcs.len() == 0 => {}
                Jobs::BuiltIn(jobs) => (jobs.fold)(dest, dest, srcs, len),
                Jobs::User(user) => user.xor_gen(dest, srcs, len),
            }
        }
    }

    /// `dest` need not be initialised, unless `srcs` holds slices.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) unsafe fn parity_unchecked(&self, dest: *mut u8, srcs: Inputs<'_>, len: usize) {
        let mut rest = srcs;
        // SAFETY: the module's contract, and holding the template proves that it can run.
        unsafe {
            match (&self.jobs, rest.take_first()) {
                (_, None) => dest.write_bytes(0, len),
                (Jobs::BuiltIn(jobs), Some(first)) => (jobs.fold)(dest, first, rest, len),
                (Jobs::User(user), _) => user.xor_parity(dest, srcs, len),
            }
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) unsafe fn update_unchecked(
        &self,
        parity: *mut u8,
        data: *mut u8,
        new: *const u8,
        len: usize,
    ) {
        // SAFETY: the module's contract, and holding the template proves that it can run.
        unsafe {
            match &self.jobs {
                Jobs::BuiltIn(jobs) => (jobs.update)(parity, data, new, len),
                Jobs::User(user) => user.xor_update(parity, data, new, len),
            }
        }
    }

    /// Returns `None` if `span` is clean, and otherwise an offset that no bad byte comes before.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) unsafe fn probe(&self, bufs: Inputs<'_>, span: Span) -> Option<usize> {
        // SAFETY: the module's contract, and holding the template proves that it can run.
        unsafe {
            match &self.jobs {
                _ if bufs.len() == 0 => None,
                Jobs::BuiltIn(jobs) => (jobs.check)(bufs, span),
                Jobs::User(user) => user.first_bad_byte(bufs, span),
            }
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) unsafe fn check_unchecked(
        &self,
        bufs: Inputs<'_>,
        len: usize,
    ) -> Result<(), XorError> {
        // SAFETY: the module's contract, over the whole of each buffer.
        let offset = unsafe {
            match (self.probe(bufs, Span::whole(len)), &self.jobs) {
                (None, _) => return Ok(()),
                (Some(offset), Jobs::User(_)) => offset,
                (Some(offset), Jobs::BuiltIn(jobs)) => search(jobs, bufs, len, offset),
            }
        };
        Err(XorError::ParityMismatch { offset })
    }
}

/// The first bad byte of some buffers that a probe has rejected with `clean_until`.
#[cold]
#[inline(never)]
unsafe fn search(jobs: &BuiltIn, bufs: Inputs<'_>, len: usize, clean_until: usize) -> usize {
    // SAFETY: the module's contract. Only one buffer or more can be rejected, and the search keeps
    // within the span that it is given.
    let probe = |part| unsafe { (jobs.check)(bufs, part) };
    first_bad_unit(Span::whole(len), clean_until, NonZeroUsize::MIN, probe)
}
