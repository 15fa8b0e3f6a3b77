//! The ways to do a cell's job.

use std::hint::black_box;
use std::pin::Pin;

use raid_xor::{FpuGuard, RegisterSet};

use crate::arena::Stripe;
use crate::cell::{Cell, Damage, Job, Suite};
use crate::xsave;

/// Does the job on each stripe, so many times over. Returns whether the last call succeeded.
type Batch = Box<dyn Fn(&[Stripe], usize) -> bool>;

pub struct Contender {
    pub name: String,
    /// Runs before each batch, outside the timing.
    pub prepare: Box<dyn Fn()>,
    pub batch: Batch,
    /// It is given stripes with this damage, and succeeds if it finds all of it.
    pub expects: Option<Damage>,
}

/// All who run in a cell.
pub struct Field {
    /// The template that ours runs.
    pub template: &'static str,
    pub ours: Contender,
    pub peers: Vec<Contender>,
    /// Only reads the buffers.
    pub limit: Option<Contender>,
}

pub fn contender(name: &str, job: impl Fn(&Stripe) -> bool + 'static) -> Contender {
    let batch = move |stripes: &[Stripe], repeats| {
        let mut succeeded = false;
        for _ in 0..repeats {
            for stripe in stripes {
                succeeded = black_box(job(black_box(stripe)));
            }
        }
        succeeded
    };
    Contender { name: name.into(), prepare: Box::new(|| {}), batch: Box::new(batch), expects: None }
}

/// Another implementation, between XSAVEC and XRSTOR if the cell includes the guard.
pub fn peer(
    cell: &Cell<impl Job>,
    name: &str,
    job: impl Fn(&Stripe) -> bool + 'static,
) -> Contender {
    if cell.suite.includes_guard() {
        // SAFETY: such a cell runs only if the CPU has XSAVEC, and there is one thread.
        contender(name, move |stripe| unsafe { xsave::around(|| job(stripe)) })
    } else {
        contender(name, job)
    }
}

/// Does nothing, like `HostFpu`, but has a kernel guard's limits on sections, as C's guard does.
#[derive(Default)]
pub struct EmptyGuard;

// SAFETY: the operating system enables and switches vector state for every thread.
unsafe impl FpuGuard for EmptyGuard {
    fn supports(_: RegisterSet) -> bool {
        true
    }

    unsafe fn begin(self: Pin<&mut Self>, _: RegisterSet) -> bool {
        true
    }

    unsafe fn end(self: Pin<&mut Self>, _: RegisterSet) {}
}
