//! Checks a template against a bytewise reference, on every shape that takes a path of its own.

use super::scratch::{list_in, noise, with_scratch};
use super::user::{Accumulate, User};
use super::{Jobs, XorBlockTemplate};
use crate::error::XorError;
use crate::pass::{Inputs, LINE, WIDEST_PASS, keep_rolled};

/// Every count of sources up to this is tested.
const MAX_SOURCES: usize = 33;

/// Empty, shorter than a word or a vector, on either side of one, whole steps, and a ragged sector.
const SHORT_LENGTHS: [usize; 10] = [0, 1, 7, 31, 63, 64, 65, 256, 512, 520];

/// More than the longest step of any loop, then a vector, a word and a few bytes.
const RAGGED: usize = 512 + LINE + 11;

/// Sources are read-only, so they are all overlapping windows of the same noise. Misaligned ones are
/// this far apart.
const MISALIGNED: usize = 9;

/// One for each count, one for each short length, the longest that fits, and whole pages.
const SHAPES: usize = MAX_SOURCES + 1 + SHORT_LENGTHS.len() + 2;

const LIST_BYTES: usize = (MAX_SOURCES + 2) * size_of::<&[u8]>();
const WINDOWS_SPREAD: usize = ((MAX_SOURCES + 1) * MISALIGNED).next_multiple_of(LINE);

/// One test case.
#[derive(Clone, Copy)]
struct Shape<'a> {
    noise: &'a [u8],
    len: usize,
    sources: usize,
    spacing: usize,
}

/// A template, and the scratch memory to test it in.
struct Bench<'a> {
    template: &'a XorBlockTemplate,
    /// Starts on a line.
    noise: &'a [u8],
    /// Starts on a line, and is what the jobs write.
    work: &'a mut [u8],
    list: &'a mut [u8],
}

impl XorBlockTemplate {
    /// Compares all four jobs with a bytewise reference: for every count of sources up to 33, and
    /// lengths from none to over 4 KiB, aligned and not. Registration and calibration run it.
    ///
    /// It works in 18 KiB of static memory, under a spin lock, so do not call it from an interrupt,
    /// a template or a guard. Microcontrollers get less: 10 KiB and updates to 2 KiB, or with no
    /// compare-and-swap, the stack and lengths to 192 bytes.
    ///
    /// # Errors
    ///
    /// [`XorError::SelfTestFailed`] or [`XorError::GuardDeclined`].
    pub fn self_test(&self) -> Result<(), XorError> {
        with_scratch(|scratch| self.self_test_in(scratch))
    }

    /// The longest buffers tested are nearly half of `scratch`.
    #[inline(never)]
    pub(crate) fn self_test_in(&self, scratch: &mut [u8]) -> Result<(), XorError> {
        let mut bench = Bench::new(self, scratch);
        // The other jobs may be derived from `xor_gen`, so it is the first to be blamed.
        let tests = [Bench::test_gen, Bench::test_parity_and_check, Bench::test_update];
        for test in keep_rolled(&tests[..]) {
            for index in 0..keep_rolled(2 * SHAPES) {
                let shape = bench.shape(index);
                test(&mut bench, shape)?;
            }
        }
        Ok(())
    }
}

impl<'a> Bench<'a> {
    #[inline(never)]
    fn new(template: &'a XorBlockTemplate, scratch: &'a mut [u8]) -> Self {
        let before_a_line = scratch.as_ptr().addr().wrapping_add(LIST_BYTES).wrapping_neg() % LINE;
        let (list, lines) = split(scratch, LIST_BYTES + before_a_line);
        let half = lines.len().saturating_sub(WINDOWS_SPREAD) / 2 / LINE * LINE;
        let (sources, work) = split(lines, half + WINDOWS_SPREAD);
        for (at, byte) in sources.iter_mut().enumerate() {
            *byte = noise(at);
        }
        Self { template, noise: sources, work: split(work, half).0, list }
    }

    /// Each of the [`SHAPES`] aligned, and then each misaligned.
    #[inline(never)]
    fn shape(&self, index: usize) -> Shape<'a> {
        let longest = self.work.len().saturating_sub(LINE);
        let (len, sources) = match index % SHAPES {
            // Long enough for a guard to open. Past the widest pass, no count has its own loop.
            sources @ (0 | 1) => (RAGGED + 1024, sources),
            sources @ ..=WIDEST_PASS => (RAGGED, sources),
            sources @ ..=MAX_SOURCES => (2 * LINE + 11, sources),
            later => match SHORT_LENGTHS.get(later - MAX_SOURCES - 1) {
                Some(&len) => (len, 1 + later % 4),
                None if later % 2 == 0 => (longest, 1),
                None => (4096, 4),
            },
        };
        // Aligned ones start on lines, or with too many for that, on as large a power of two as fits.
        let fits = |&spacing: &usize| spacing * sources <= WINDOWS_SPREAD;
        let aligned = [LINE, 32, 16].into_iter().find(fits).unwrap_or(8);
        let spacing = if index < SHAPES { aligned } else { MISALIGNED };
        Shape { noise: self.noise, len: len.min(longest), sources, spacing }
    }

    fn test_gen(&mut self, shape: Shape<'a>) -> Result<(), XorError> {
        let dest = shape.dest_in(self.work, 0);
        gen_without_fallback(self.template, dest, shape.sources_in(self.list))?;
        require(shape.is_sum(dest, 0, shape.sources), self.template, "xor_gen")
    }

    fn test_parity_and_check(&mut self, shape: Shape<'a>) -> Result<(), XorError> {
        let (template, Shape { len, sources, .. }) = (self.template, shape);
        let srcs = shape.sources_in(self.list);
        let dest = shape.dest_in(self.work, 0);
        // Streaming starts on a line.
        if shape.spacing != MISALIGNED && streamed_parity(template, dest, srcs) {
            require(shape.is_sum(dest, 1, sources), template, "xor_parity")?;
        }
        let dest = shape.dest_in(self.work, 0);
        let right = template.xor_parity(dest, srcs).is_ok() && shape.is_sum(dest, 1, sources);
        require(right, template, "xor_parity")?;

        // First clean, and then with each new bad byte before the last one.
        for (bit, &bad) in
            keep_rolled(&[len, len.saturating_sub(1), len / 2, 0][..]).iter().enumerate()
        {
            let expected = dest
                .get_mut(bad)
                .map(|byte| *byte ^= 0x80_u8.rotate_right(bit as u32))
                .map(|()| bad);
            let member = |index| if index < sources { shape.window(index + 1) } else { &*dest };
            let right = match template.xor_check(list_in(self.list, sources + 1, member)) {
                Err(XorError::ParityMismatch { offset }) => expected == Some(offset),
                outcome => outcome.is_ok() && expected.is_none(),
            };
            require(right, template, "xor_check")?;
        }
        Ok(())
    }

    fn test_update(&mut self, shape: Shape<'a>) -> Result<(), XorError> {
        // An update has no count of sources, so one shape of each length will do.
        if shape.sources > 4 {
            return Ok(());
        }
        let half = self.work.len() / 2 / LINE * LINE;
        let shape = Shape { len: shape.len.min(half.saturating_sub(1)), ..shape };
        let (first, second) = split(self.work, half);
        let (parity, data) = (shape.dest_in(first, 0), shape.dest_in(second, 1));
        let right = self.template.xor_update(parity, data, shape.window(2)).is_ok()
            && shape.is_sum(parity, 0, 2)
            && shape.is_sum(data, 2, 2);
        require(right, self.template, "xor_update")
    }
}

impl<'a> Shape<'a> {
    /// Window 0 is what `dest` holds before a job, and the sources follow it.
    #[inline(never)]
    fn window(&self, index: usize) -> &'a [u8] {
        let from_its_start = self.noise.get(index * self.spacing..).unwrap_or_default();
        from_its_start.get(..self.len).unwrap_or_default()
    }

    #[inline(never)]
    fn sources_in<'b>(&self, room: &'b mut [u8]) -> &'b [&'b [u8]]
    where
        'a: 'b,
    {
        list_in(room, self.sources, |index| self.window(index + 1))
    }

    /// A copy of a window, at the start of `room` or a byte in.
    #[inline(never)]
    fn dest_in<'b>(&self, room: &'b mut [u8], window: usize) -> &'b mut [u8] {
        let dest = split(split(room, usize::from(self.spacing == MISALIGNED)).1, self.len).0;
        dest.iter_mut().zip(self.window(window)).for_each(|(to, from)| *to = *from);
        dest
    }

    /// Whether `bytes` is the XOR of windows `first` to `last`.
    #[inline(never)]
    fn is_sum(&self, bytes: &[u8], first: usize, last: usize) -> bool {
        bytes.iter().enumerate().all(|(at, &byte)| {
            let windows =
                (first..last + 1).map_while(|index| self.noise.get(index * self.spacing + at));
            windows.fold(byte, |sum, unit| sum ^ unit) == 0
        })
    }
}

fn require(right: bool, template: &XorBlockTemplate, job: &'static str) -> Result<(), XorError> {
    if right { Ok(()) } else { Err(XorError::SelfTestFailed { template: template.name, job }) }
}

/// `bytes` in two parts, the first of which is `len` long, or else all of it.
fn split(bytes: &mut [u8], len: usize) -> (&mut [u8], &mut [u8]) {
    let len = len.min(bytes.len());
    bytes.split_at_mut_checked(len).unwrap_or_default()
}

/// `xor_gen`, where a user's SIMD loop runs whenever it can take the job.
fn gen_without_fallback(
    template: &XorBlockTemplate,
    dest: &mut [u8],
    srcs: &[&[u8]],
) -> Result<(), XorError> {
    match template.jobs {
        Jobs::User(User { accumulate: Accumulate::Simd { without_fallback, .. }, .. })
            if is_fit_for_a_loop(dest, srcs) =>
        {
            // SAFETY: the lengths are equal, and a line or more.
            let ran = unsafe { without_fallback(dest, Inputs::of_slices(srcs)) };
            ran.then_some(()).ok_or(XorError::GuardDeclined { template: template.name })
        }
        _ => template.xor_gen(dest, srcs),
    }
}

/// `xor_parity` as it runs on megabytes. Returns `false` if the template has no other way for those.
fn streamed_parity(template: &XorBlockTemplate, dest: &mut [u8], srcs: &[&[u8]]) -> bool {
    let (Jobs::BuiltIn(jobs), [first, rest @ ..]) = (&template.jobs, srcs) else { return false };
    let Some(fold) = jobs.streamed_fold.filter(|_| is_fit_for_a_loop(dest, srcs)) else {
        return false;
    };
    // SAFETY: the lengths are equal and a line or more, and the borrows keep `dest` apart.
    unsafe { fold(dest.as_mut_ptr(), first.as_ptr(), Inputs::of_slices(rest), dest.len()) };
    true
}

fn is_fit_for_a_loop(dest: &[u8], srcs: &[&[u8]]) -> bool {
    dest.len() >= LINE && srcs.iter().all(|src| src.len() == dest.len())
}
