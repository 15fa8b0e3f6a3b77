//! A built-in template's loops as safe functions, for the self-test.
//!
//! A job reaches a loop only at some sizes, and those depend on the guard. So the self-test also
//! calls each loop directly, inside a section, where scalar code cannot answer for it.

use core::ptr;

use super::built_in::BuiltIn;
use super::{Jobs, XorBlockTemplate};
use crate::error::XorError;
use crate::pass::dispatch::LoopTable;
use crate::pass::{Inputs, LINE, Span};

/// One table of loops. Each method returns `None` if its loop does not take such arguments, and an
/// error if the guard declines.
#[derive(Clone, Copy)]
pub(super) struct BareLoops<'a> {
    name: &'static str,
    jobs: &'a BuiltIn,
    table: &'a LoopTable,
}

/// Whether `buffers` are all `len` bytes long, which is long enough for any loop.
pub(super) fn suit_a_loop(buffers: &[&[u8]], len: usize) -> bool {
    len >= LINE && buffers.iter().all(|buffer| buffer.len() == len)
}

impl<'a> BareLoops<'a> {
    /// Each table that `template`'s jobs use. A user's template has none.
    pub(super) fn of(template: &'a XorBlockTemplate) -> [Option<Self>; 2] {
        let Jobs::BuiltIn(jobs) = &template.jobs else { return [None; 2] };
        let ([own, shared], name) = (jobs.loops, template.name);
        [
            Some(Self { name, jobs, table: own }),
            (!ptr::eq(own, shared)).then_some(Self { name, jobs, table: shared }),
        ]
    }

    pub(super) fn parity(
        &self,
        streams: bool,
        dest: &mut [u8],
        srcs: &[&[u8]],
    ) -> Result<Option<()>, XorError> {
        let (pass, most) = match streams {
            true if dest.as_ptr().addr() % LINE != 0 => return Ok(None),
            true => (self.table.stream, self.table.max_streamed),
            false => (self.table.fold, self.table.max_folded),
        };
        let [first, rest @ ..] = srcs else { return Ok(None) };
        let (len, dest, rest) = (dest.len(), dest.as_mut_ptr(), Inputs::of_slices(rest));
        // SAFETY: `run` checks the count and the lengths, and the borrows keep `dest` apart. It starts
        // on a line if it is streamed, and so does each part.
        self.run(srcs, most, len, &mut |part| unsafe { pass(dest, first.as_ptr(), rest, part) })
    }

    pub(super) fn xors_to_zero(&self, bufs: &[&[u8]]) -> Result<Option<bool>, XorError> {
        let [first, rest @ ..] = bufs else { return Ok(None) };
        let (rest, mut is_clean) = (Inputs::of_slices(rest), true);
        let ran = self.run(bufs, self.table.max_checked, first.len(), &mut |part| {
            // SAFETY: `run` checks the count and the lengths.
            is_clean &= unsafe { (self.table.xors_to_zero)(first.as_ptr(), rest, part) };
        })?;
        Ok(ran.map(|()| is_clean))
    }

    pub(super) fn update(
        &self,
        parity: &mut [u8],
        data: &mut [u8],
        new: &[u8],
    ) -> Result<Option<()>, XorError> {
        if parity.len() != new.len() || data.len() != new.len() {
            return Ok(None);
        }
        let (parity, data) = (parity.as_mut_ptr(), data.as_mut_ptr());
        self.run(&[new], 1, new.len(), &mut |part| {
            // SAFETY: the lengths are equal, and the borrows keep the buffers apart.
            unsafe { (self.table.update)(parity, data, new.as_ptr(), part) }
        })
    }

    /// Has `work` call one of the table's loops on each part of `len` bytes, if `inputs` are that long
    /// and no more than `most`.
    #[inline(never)]
    fn run(
        &self,
        inputs: &[&[u8]],
        most: usize,
        len: usize,
        work: &mut dyn FnMut(Span),
    ) -> Result<Option<()>, XorError> {
        if inputs.len() > most || !suit_a_loop(inputs, len) {
            return Ok(None);
        }
        // SAFETY: each `work` in this file calls only a loop of this template.
        match unsafe { self.jobs.with_loops_usable(len, inputs.len() + 2, work) } {
            true => Ok(Some(())),
            false => Err(XorError::GuardDeclined { template: self.name }),
        }
    }
}
