//! The entry points of a built-in template.
//!
//! Each needs buffers of equal length, kept apart as borrows keep them, on a CPU that can run `E`.

use crate::job::run::Engine;
use crate::job::{Check, Fold, Update};

/// The jobs of one engine, whose arguments all travel in registers.
pub(crate) struct BuiltIn {
    pub(crate) fold: unsafe fn(*mut u8, *const u8, &[&[u8]], usize),
    pub(crate) update: unsafe fn(*mut u8, *mut u8, *const u8, usize),
    pub(crate) check: unsafe fn(&[u8], &[&[u8]]) -> Option<usize>,
}

impl BuiltIn {
    /// `Shared` is `E` with its kernel's [`Shared`](crate::pass::XorLoop::Shared).
    pub(crate) const fn of<E: Engine, Shared: Engine>() -> Self {
        Self { fold: fold::<E>, update: update::<Shared>, check: check::<Shared> }
    }
}

unsafe fn fold<E: Engine>(dest: *mut u8, first: *const u8, rest: &[&[u8]], len: usize) {
    // SAFETY: this CPU can run `E`, each buffer is `len` long, and only `first` may be `dest`.
    unsafe { E::run(Fold { dest, first, rest, len }) };
}

unsafe fn update<E: Engine>(parity: *mut u8, data: *mut u8, new: *const u8, len: usize) {
    // SAFETY: this CPU can run `E`, and the three buffers are `len` long and apart.
    unsafe { E::run(Update { parity, data, new, len }) };
}

unsafe fn check<E: Engine>(first: &[u8], rest: &[&[u8]]) -> Option<usize> {
    // SAFETY: this CPU can run `E`, and all the buffers are as long as `first`.
    unsafe { E::run(Check { first, rest }) }
}
