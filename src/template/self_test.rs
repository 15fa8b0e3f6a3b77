//! Checks a template against a bytewise reference, on every shape that takes a path of its own.

use super::bare_loops::{BareLoops, suit_a_loop};
use super::scratch::{list_in, noise, report_progress, with_scratch};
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

/// What a case can find. It is smaller than an [`XorError`], and the tests are deep in the stack.
pub(super) enum Failure {
    Wrong { job: &'static str },
    GuardDeclined,
}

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
    /// A SIMD loop is tested inside its guard's sections, even on jobs that the guard would find too
    /// small. So scalar code never answers for it.
    ///
    /// It works in 18 KiB of static memory, under a spin lock, so do not call it from an interrupt,
    /// a template or a guard. Microcontrollers get less: 10 KiB and updates to 2 KiB, or with no
    /// compare-and-swap, the stack and lengths to 192 bytes.
    ///
    /// # Errors
    ///
    /// [`XorError::SelfTestFailed`], [`XorError::GuardDeclined`] or [`XorError::SelfTestBusy`].
    pub fn self_test(&self) -> Result<(), XorError> {
        with_scratch(|scratch| self.self_test_in(scratch))
    }

    /// The longest buffers tested are nearly half of `scratch`.
    #[inline(never)]
    pub(crate) fn self_test_in(&self, scratch: &mut [u8]) -> Result<(), XorError> {
        let mut bench = Bench::new(self, scratch);
        // The other jobs may be derived from `xor_gen`, so it is the first to be blamed.
        let tests =
            const { &[Bench::test_gen, Bench::test_parity, Bench::test_check, Bench::test_update] };
        for test in keep_rolled(&tests[..]) {
            for index in 0..keep_rolled(2 * SHAPES) {
                let shape = bench.shape(index);
                test(&mut bench, shape).map_err(|failure| match failure {
                    Failure::Wrong { job } => XorError::SelfTestFailed { template: self.name, job },
                    Failure::GuardDeclined => XorError::GuardDeclined { template: self.name },
                })?;
                report_progress();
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
            // Past the widest pass, no count has its own loop.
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

    fn test_gen(&mut self, shape: Shape<'a>) -> Result<(), Failure> {
        let dest = shape.dest_in(self.work, 0);
        gen_without_fallback(self.template, dest, shape.sources_in(self.list))?;
        require(shape.is_sum(dest, 0, shape.sources), "xor_gen")
    }

    fn test_parity(&mut self, shape: Shape<'a>) -> Result<(), Failure> {
        let (template, srcs) = (self.template, shape.sources_in(self.list));
        let dest = shape.dest_in(self.work, 0);
        let mut right =
            template.xor_parity(dest, srcs).is_ok() && shape.is_sum(dest, 1, shape.sources);
        for loops in BareLoops::of(template) {
            for &streams in keep_rolled(&[false, true][..]) {
                let dest = shape.dest_in(self.work, 0);
                right &= loops.parity(streams, dest, srcs)?.is_none()
                    || shape.is_sum(dest, 1, shape.sources);
            }
        }
        require(right, "xor_parity")
    }

    fn test_check(&mut self, shape: Shape<'a>) -> Result<(), Failure> {
        let (template, Shape { len, sources, .. }) = (self.template, shape);
        let dest = shape.dest_in(self.work, 0);
        dest.iter_mut().enumerate().for_each(|(at, byte)| *byte = shape.sum(at, 1, sources));

        // First clean, and then with each new bad byte before the last one.
        for (bit, &bad) in
            keep_rolled(&[len, len.saturating_sub(1), len / 2, 0][..]).iter().enumerate()
        {
            let expected = dest
                .get_mut(bad)
                .map(|byte| *byte ^= 0x80_u8.rotate_right(bit as u32))
                .map(|()| bad);
            let member = |index| if index < sources { shape.window(index + 1) } else { &*dest };
            let members = list_in(self.list, sources + 1, member);
            let found = match template.xor_check(members) {
                Err(XorError::ParityMismatch { offset }) => Some(offset),
                outcome => require(outcome.is_ok(), "xor_check").map(|()| None)?,
            };
            require(found == expected, "xor_check")?;
            test_bare_checks(template, members, expected.is_none())?;
        }
        Ok(())
    }

    fn test_update(&mut self, shape: Shape<'a>) -> Result<(), Failure> {
        // An update has no count of sources, so one shape of each length will do.
        if shape.sources > 4 {
            return Ok(());
        }
        let half = self.work.len() / 2 / LINE * LINE;
        let shape = Shape { len: shape.len.min(half.saturating_sub(1)), ..shape };
        let (first, second) = split(self.work, half);
        let is_updated =
            |parity: &[u8], data: &[u8]| shape.is_sum(parity, 0, 2) && shape.is_sum(data, 2, 2);
        let (parity, data) = (shape.dest_in(first, 0), shape.dest_in(second, 1));
        let mut right = self.template.xor_update(parity, data, shape.window(2)).is_ok()
            && is_updated(parity, data);
        for loops in BareLoops::of(self.template) {
            let (parity, data) = (shape.dest_in(first, 0), shape.dest_in(second, 1));
            right &=
                loops.update(parity, data, shape.window(2))?.is_none() || is_updated(parity, data);
        }
        require(right, "xor_update")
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
        bytes.iter().enumerate().all(|(at, &byte)| byte == self.sum(at, first, last))
    }

    fn sum(&self, at: usize, first: usize, last: usize) -> u8 {
        let bytes = (first..last + 1).map_while(|index| self.noise.get(index * self.spacing + at));
        bytes.fold(0, |sum, byte| sum ^ byte)
    }
}

/// A frame of its own keeps the loops' tables off the stack while the whole job runs.
#[inline(never)]
fn test_bare_checks(
    template: &XorBlockTemplate,
    members: &[&[u8]],
    is_clean: bool,
) -> Result<(), Failure> {
    BareLoops::of(template)
        .try_for_each(|loops| require(loops.xors_to_zero(members)? != Some(!is_clean), "xor_check"))
}

fn require(right: bool, job: &'static str) -> Result<(), Failure> {
    if right { Ok(()) } else { Err(Failure::Wrong { job }) }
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
) -> Result<(), Failure> {
    match template.jobs {
        Jobs::User(User { accumulate: Accumulate::Simd { without_fallback, .. }, .. })
            if suit_a_loop(srcs, dest.len()) =>
        {
            // SAFETY: the lengths are equal, and a line or more.
            let ran = unsafe { without_fallback(dest, Inputs::of_slices(srcs)) };
            ran.then_some(()).ok_or(Failure::GuardDeclined)
        }
        _ => require(template.xor_gen(dest, srcs).is_ok(), "xor_gen"),
    }
}
