//! The entry points of a built-in template: each job, compiled for one loop and one guard.
//!
//! Each takes at most six scalars, so that all its arguments travel in registers. Each needs a CPU
//! that can run `L` under `G`, buffers (for a check, at least one) that are valid over the
//! span, and those that it writes apart from the others.

use core::ffi::CStr;
use core::pin::pin;

use super::{Jobs, XorBlockTemplate};
use crate::cpu::Cpu;
use crate::fpu::{FpuGuard, saves_on_the_stack};
use crate::job::{Check, Fold, Job, Progress, Update, run, run_in_pieces};
use crate::pass::dispatch::LoopTable;
use crate::pass::{Inputs, Span, XorLoop};

/// `(dest, first, rest, len)`
pub(super) type FoldFn = unsafe fn(*mut u8, *const u8, Inputs<'_>, usize);

pub(super) struct BuiltIn {
    pub(super) c_name: &'static CStr,
    pub(super) fold: FoldFn,
    pub(super) update: unsafe fn(*mut u8, *mut u8, *const u8, usize),
    pub(super) check: unsafe fn(Inputs<'_>, Span) -> Option<usize>,
    /// For the self-test: `fold` as it runs on far longer buffers. It needs a line or more.
    pub(super) streamed_fold: Option<FoldFn>,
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
            update: update::<L::Shared, G>,
            check: check::<L::Shared, G>,
            streamed_fold: if L::MAX_STREAMED > 0 { Some(streamed_fold::<L, G>) } else { None },
        };
        #[cfg(raid_xor_small)]
        let jobs = {
            use crate::{fpu::NoGuard, pass::scalar::Plain};
            let (update, check) = (update::<Plain, NoGuard>, check::<Plain, NoGuard>);
            BuiltIn { update, check, streamed_fold: None, ..jobs }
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
    // SAFETY: the module's contract gives `run` all that it asks. Only `first` may be `dest`.
    unsafe { run::<L, G>(Fold::new(dest, first, rest, Span::whole(len))) };
}

unsafe fn update<L: XorLoop, G: FpuGuard>(
    parity: *mut u8,
    data: *mut u8,
    new: *const u8,
    len: usize,
) {
    // SAFETY: the module's contract gives `run` all that it asks.
    unsafe { run::<L, G>(Update { parity, data, new, span: Span::whole(len) }) };
}

unsafe fn check<L: XorLoop, G: FpuGuard>(bufs: Inputs<'_>, span: Span) -> Option<usize> {
    // SAFETY: the module's contract gives `run` all that it asks.
    unsafe {
        if const { L::REGISTERS.is_none() || saves_on_the_stack::<G>() } {
            run::<L, G>(Check::<false> { bufs, span })
        } else {
            run::<L, G>(Check::<true> { bufs, span })
        }
    }
}

unsafe fn streamed_fold<L: XorLoop, G: FpuGuard>(
    dest: *mut u8,
    first: *const u8,
    rest: Inputs<'_>,
    len: usize,
) {
    let Some(registers) = L::REGISTERS else { return };
    // SAFETY: the module's contract, and the caller gives a line or more.
    unsafe {
        let mut job = Fold::new(dest, first, rest, Span::whole(len));
        let loops = const { &LoopTable { always_streams: true, ..*LoopTable::of::<L>() } };
        if let Progress::Declined = run_in_pieces(pin!(G::default()), registers, &mut job, loops) {
            job.in_scalar();
        }
    }
}
