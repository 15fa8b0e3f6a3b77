//! The entry points of the built-in templates: slices in, one engine run out.
//!
//! Each function's contract is that of [`Engine::run`]: equal lengths, on a CPU that can run `E`.

use crate::engine::Engine;
use crate::passes::{Check, Fold, Update};

pub(crate) unsafe fn xor_gen<E: Engine>(dest: &mut [u8], srcs: &[&[u8]]) {
    if !srcs.is_empty() {
        let (len, dest) = (dest.len(), dest.as_mut_ptr());
        // SAFETY: the caller's contract. The borrows keep `dest` apart from the sources.
        unsafe { fold::<E>(dest, len, srcs, dest) };
    }
}

pub(crate) unsafe fn xor_parity<E: Engine>(dest: &mut [u8], srcs: &[&[u8]]) {
    let Some((first, rest)) = srcs.split_first() else { return dest.fill(0) };
    // SAFETY: the caller's contract. The borrows keep `dest` apart from the sources.
    unsafe { fold::<E>(dest.as_mut_ptr(), dest.len(), rest, first.as_ptr()) };
}

/// One copy of the guard and its sections serves both jobs above.
#[inline(never)]
unsafe fn fold<E: Engine>(dest: *mut u8, len: usize, rest: &[&[u8]], first: *const u8) {
    // SAFETY: the caller's contract.
    unsafe { E::run(Fold { dest, first, rest }, len) };
}

pub(crate) unsafe fn xor_update<E: Engine>(parity: &mut [u8], data: &mut [u8], new: &[u8]) {
    let job = Update { parity: parity.as_mut_ptr(), data: data.as_mut_ptr(), new: new.as_ptr() };
    // SAFETY: the caller's contract. The borrows keep the three buffers apart.
    unsafe { E::run(job, parity.len()) };
}

pub(crate) unsafe fn xor_check<E: Engine>(bufs: &[&[u8]]) -> Option<usize> {
    let (first, rest) = bufs.split_first()?;
    // SAFETY: the caller's contract.
    unsafe { E::run(Check { first: first.as_ptr(), rest }, first.len()) }
}
