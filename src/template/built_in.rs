//! The entry points of a built-in template: each job, compiled for one loop and one guard.
//!
//! Each takes at most six scalars, so that all its arguments travel in registers.
//!
//! # Safety
//!
//! Each entry point needs a CPU that can run `L`, and a `G` that supports its registers. Its
//! arguments must make a [valid](crate::job::Job) job.

use core::convert::Infallible;
use core::ffi::CStr;
use core::pin::pin;

use super::{Jobs, XorBlockTemplate};
use crate::cpu::Cpu;
use crate::fpu::{FpuGuard, RegisterSet, has_a_save_area};
use crate::job::{Check, Fold, LITTLE_ROOM, MUCH_ROOM, Update, run, run_loop};
use crate::pass::dispatch::{Checker, LoopTable};
use crate::pass::{Inputs, LINE, Span, XorLoop};
use crate::search::BadFrom;
use crate::section::in_sections;

pub(super) struct BuiltIn {
    pub(super) c_name: &'static CStr,
    /// `(dest, first, rest, len)`
    pub(super) fold: unsafe fn(*mut u8, *const u8, Inputs<'_>, usize),
    pub(super) update: unsafe fn(*mut u8, *mut u8, *const u8, usize),
    /// Unlike those two, it leaves the rest to its caller if its loop stops short, and returns the offset
    /// that it got to. A scalar check would not fit on the stack beside the guard.
    pub(super) check: unsafe fn(Inputs<'_>, Span) -> Result<usize, BadFrom>,
    // The rest is for the self-test: every table that those three use, and a way to run its loops.
    pub(super) loops: [&'static LoopTable; 2],
    registers: Option<RegisterSet>,
    lend: unsafe fn(RegisterSet, usize, usize, &mut dyn FnMut(Span)) -> bool,
}

impl BuiltIn {
    /// Calls `work` on each part of a job on `buffers` buffers of `len` bytes, at a time when the
    /// template's loops can run, however small the job is. Returns `false` if the guard declines.
    ///
    /// # Safety
    ///
    /// `work` may use vector registers only through this template's loops.
    pub(super) unsafe fn with_loops_usable(
        &self,
        len: usize,
        buffers: usize,
        work: &mut dyn FnMut(Span),
    ) -> bool {
        match self.registers {
            // SAFETY: the template exists, so the CPU and the guard can run its loops.
            Some(registers) => unsafe { (self.lend)(registers, len, buffers, work) },
            None => {
                work(Span::whole(len));
                true
            }
        }
    }
}

impl XorBlockTemplate {
    /// # Safety
    ///
    /// The template must be used only where the CPU can run `L`, and `G` supports its registers.
    pub(crate) const unsafe fn built_in<L: XorLoop, G: FpuGuard>() -> Self {
        let Ok(name) = L::NAME.to_str() else { panic!("a template's name is not UTF-8") };
        let jobs = BuiltIn {
            c_name: L::NAME,
            fold: fold::<L, G>,
            update: update::<Checker<L>, G>,
            check: check::<Checker<L>, G>,
            loops: [LoopTable::of::<L>(), LoopTable::of::<Checker<L>>()],
            registers: L::REGISTERS,
            lend: lend::<G>,
        };
        Self { name, jobs: Jobs::BuiltIn(jobs) }
    }

    /// The template for a built-in loop, if `cpu` and `G` can run it.
    #[allow(dead_code, clippy::allow_attributes, reason = "some architectures have no SIMD loop")]
    pub(crate) fn if_usable<L: XorLoop, G: FpuGuard>(cpu: Cpu) -> Option<&'static Self> {
        // SAFETY: the template is handed out only if the test below passes.
        let template = const { &unsafe { Self::built_in::<L, G>() } };
        cpu.can_run_under::<G>(L::NEEDS, L::REGISTERS).then_some(template)
    }
}

unsafe fn fold<L: XorLoop, G: FpuGuard>(
    dest: *mut u8,
    first: *const u8,
    rest: Inputs<'_>,
    len: usize,
) {
    // SAFETY: the job is valid, and the CPU and the guard can run the loop.
    let Ok(()) = unsafe { run::<L, G, _>(Fold { dest, first, rest, span: Span::whole(len) }) };
}

unsafe fn update<L: XorLoop, G: FpuGuard>(
    parity: *mut u8,
    data: *mut u8,
    new: *const u8,
    len: usize,
) {
    // SAFETY: the job is valid, and the CPU and the guard can run the loop.
    let Ok(()) = unsafe { run::<L, G, _>(Update { parity, data, new, span: Span::whole(len) }) };
}

unsafe fn check<L: XorLoop, G: FpuGuard>(bufs: Inputs<'_>, span: Span) -> Result<usize, BadFrom> {
    // SAFETY: the job is valid, and the CPU and the guard can run the loop.
    unsafe {
        // Integer code is slow enough to gain little from longer pieces.
        if const { L::REGISTERS.is_none() || has_a_save_area::<G>() } {
            run_loop::<L, G, _>(Check::<LITTLE_ROOM> { bufs, span })
        } else {
            run_loop::<L, G, _>(Check::<MUCH_ROOM> { bufs, span })
        }
    }
}

/// # Safety
///
/// The CPU must have `registers`, `G` must support them, and `work` must keep to them.
unsafe fn lend<G: FpuGuard>(
    registers: RegisterSet,
    len: usize,
    buffers: usize,
    work: &mut dyn FnMut(Span),
) -> bool {
    // A guard whose sections are too short for this many buffers still gets two lines of each.
    let buffers = buffers.min(G::MAX_SECTION_BYTES / (2 * LINE));
    let mut left = Span::whole(len);
    // SAFETY: the caller vouches for the registers, and for `work`.
    let Ok(()) = unsafe {
        in_sections(pin!(G::default()), registers, &mut left, buffers, |part| {
            work(part);
            Ok::<_, Infallible>(())
        })
    };
    left.len() == 0
}
