//! A built-in template's loops as safe functions, for the self-test.
//!
//! A job reaches a loop only at some sizes, and those depend on the guard. So the self-test also
//! calls each loop directly, inside a section, where scalar code cannot answer for it.

use core::ptr;

use super::built_in::BuiltIn;
use super::self_test::Failure;
use super::{Jobs, XorBlockTemplate};
use crate::pass::dispatch::{LoopTable, with_a_line};
use crate::pass::{Inputs, LINE, Span};

/// One table of loops. Each method returns `None` if its loop does not take such arguments, and an
/// error if the guard declines.
#[derive(Clone, Copy)]
pub(super) struct BareLoops<'a> {
    jobs: &'a BuiltIn,
    table: &'a LoopTable,
}

/// Whether `buffers` are all `len` bytes long, which is long enough for any loop.
pub(super) fn suit_a_loop(buffers: &[&[u8]], len: usize) -> bool {
    len >= LINE && buffers.iter().all(|buffer| buffer.len() == len)
}

impl<'a> BareLoops<'a> {
    /// Each table that `template`'s jobs use. A user's template has none.
    pub(super) fn of(template: &'a XorBlockTemplate) -> impl Iterator<Item = Self> {
        (0..2).map_while(|index| {
            let Jobs::BuiltIn(jobs) = &template.jobs else { return None };
            let table = *jobs.loops.get(index)?;
            (index == 0 || !ptr::eq(table, jobs.loops[0])).then_some(Self { jobs, table })
        })
    }

    #[inline(always)]
    pub(super) fn parity(
        &self,
        streams: bool,
        dest: &mut [u8],
        srcs: &[&[u8]],
    ) -> Result<Option<()>, Failure> {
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

    #[inline(always)]
    pub(super) fn xors_to_zero(&self, bufs: &[&[u8]]) -> Result<Option<bool>, Failure> {
        let [first, rest @ ..] = bufs else { return Ok(None) };
        let (rest, mut is_clean) = (Inputs::of_slices(rest), true);
        let ran = self.run(bufs, self.table.max_checked, first.len(), &mut |part| {
            // SAFETY: `run` checks the count and the lengths.
            is_clean &= with_a_line(|room| unsafe {
                self.table.xors_to_zero(room, first.as_ptr(), rest, part)
            });
        })?;
        Ok(ran.map(|()| is_clean))
    }

    #[inline(always)]
    pub(super) fn update(
        &self,
        parity: &mut [u8],
        data: &mut [u8],
        new: &[u8],
    ) -> Result<Option<()>, Failure> {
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
    ) -> Result<Option<()>, Failure> {
        if inputs.len() > most || !suit_a_loop(inputs, len) {
            return Ok(None);
        }
        // SAFETY: each `work` in this file calls only a loop of this template.
        match unsafe { self.jobs.with_loops_usable(len, inputs.len() + 2, work) } {
            true => Ok(Some(())),
            false => Err(Failure::GuardDeclined),
        }
    }
}

#[cfg(test)]
mod tests {
    use core::ffi::CStr;
    use core::pin::Pin;

    use super::*;
    use crate::cpu::Features;
    use crate::error::XorError;
    use crate::fpu::{FpuGuard, RegisterSet};
    use crate::pass::scalar::Fallback;
    use crate::pass::{CHECK, FOLD, Op, STREAM, UPDATE, XorLoop};

    /// Does nothing in one of its passes.
    struct Broken<const BAD_OP: Op, const BAD_COUNT: usize>;

    // SAFETY: it is integer code.
    unsafe impl<const BAD_OP: Op, const BAD_COUNT: usize> XorLoop for Broken<BAD_OP, BAD_COUNT> {
        const NAME: &'static CStr = c"broken";
        const NEEDS: Features = Features::empty();
        const REGISTERS: Option<RegisterSet> = Some(RegisterSet::Xmm);
        type Shared = Self;
        const MAX_INPUTS: usize = 4;
        const MAX_STREAMED: usize = 2;
        const MIN_LEN: usize = 1;

        unsafe fn pass<const OP: Op, const N: usize>(
            out: *mut u8,
            inputs: [*const u8; N],
            span: Span,
        ) {
            if (OP, N) != (BAD_OP, BAD_COUNT) {
                // SAFETY: the buffers are valid over `span`.
                unsafe { Fallback::pass::<OP, N>(out, inputs, span) }
            }
        }
    }

    /// No job is ever large enough for it.
    #[derive(Default)]
    struct Reluctant<const OPENS: bool>;

    // SAFETY: the loop uses no vector register.
    unsafe impl<const OPENS: bool> FpuGuard for Reluctant<OPENS> {
        const MIN_SECTION_BYTES: usize = usize::MAX;

        fn supports(_: RegisterSet) -> bool {
            true
        }

        unsafe fn begin(self: Pin<&mut Self>, _: RegisterSet) -> bool {
            OPENS
        }

        unsafe fn end(self: Pin<&mut Self>, _: RegisterSet) {}
    }

    fn self_test<const OP: Op, const COUNT: usize, const OPENS: bool>() -> Result<(), XorError> {
        // SAFETY: integer code runs anywhere.
        unsafe { XorBlockTemplate::built_in::<Broken<OP, COUNT>, Reluctant<OPENS>>() }.self_test()
    }

    #[test]
    #[cfg_attr(miri, ignore = "too slow there")]
    fn no_threshold_hides_a_broken_loop() {
        let failed = |job| Err(XorError::SelfTestFailed { template: "broken", job });
        assert_eq!(self_test::<FOLD, 0, true>(), Ok(()));
        assert_eq!(self_test::<FOLD, 4, true>(), failed("xor_parity"));
        assert_eq!(self_test::<STREAM, 2, true>(), failed("xor_parity"));
        assert_eq!(self_test::<CHECK, 3, true>(), failed("xor_check"));
        assert_eq!(self_test::<UPDATE, 3, true>(), failed("xor_update"));
        assert_eq!(
            self_test::<FOLD, 0, false>(),
            Err(XorError::GuardDeclined { template: "broken" })
        );
    }
}
