//! Every public way to start a job, each made on a painted stack.

use raid_xor::{XorError, raw};

use super::painted_stack::PaintedStack;

pub const MAX_MEMBERS: usize = 67;

type Outcome = Result<(), XorError>;

/// A call to the library, by the arguments that it needs.
#[derive(Clone, Copy)]
pub enum Way {
    Folds(fn(&mut [u8], &[&[u8]]) -> Outcome),
    Checks(fn(&[&[u8]]) -> Outcome),
    WritesMembers(fn(&mut [&mut [u8]]) -> Outcome),
    WritesRaw(unsafe fn(*mut u8, &[*const u8], usize)),
    ChecksRaw(unsafe fn(&[*const u8], usize) -> Outcome),
}

pub const WAYS_IN: [(&str, Way); 13] = [
    ("xor_gen", Way::Folds(raid_xor::xor_gen)),
    ("xor_parity", Way::Folds(raid_xor::xor_parity)),
    ("xor_update", Way::WritesMembers(update)),
    ("xor_check", Way::Checks(raid_xor::xor_check)),
    ("xor_gen_from", Way::Folds(|dest, srcs| raid_xor::xor_gen_from(dest, srcs))),
    ("xor_parity_from", Way::Folds(|dest, srcs| raid_xor::xor_parity_from(dest, srcs))),
    ("xor_check_from", Way::Checks(|bufs| raid_xor::xor_check_from(bufs))),
    (
        "xor_rebuild",
        Way::WritesMembers(|members| raid_xor::xor_rebuild(members, members.len() / 2)),
    ),
    ("xor_mismatches", Way::Checks(mismatches)),
    ("raw::xor_gen", Way::WritesRaw(raw::xor_gen)),
    ("raw::xor_parity", Way::WritesRaw(raw::xor_parity)),
    ("raw::xor_update", Way::WritesRaw(raw_update)),
    ("raw::xor_check", Way::ChecksRaw(raw::xor_check)),
];

fn update(members: &mut [&mut [u8]]) -> Outcome {
    let [parity, data, new, ..] = members else { return Ok(()) };
    raid_xor::xor_update(parity, data, new)
}

/// # Safety
///
/// All the buffers must be apart, `len` bytes long and writable.
unsafe fn raw_update(parity: *mut u8, others: &[*const u8], len: usize) {
    if let [data, new, ..] = *others {
        // SAFETY: the caller's contract covers `xor_update`'s.
        unsafe { raw::xor_update(parity, data.cast_mut(), new, len) };
    }
}

fn mismatches(bufs: &[&[u8]]) -> Outcome {
    match raid_xor::xor_mismatches(bufs, 512)?.next() {
        Some(offset) => Err(XorError::ParityMismatch { offset }),
        None => Ok(()),
    }
}

impl Way {
    /// Lists the members of `stripe` here, and makes the call on `stack`.
    pub fn run(self, stack: &mut PaintedStack, stripe: &mut [u8], len: usize) -> Outcome {
        let count = stripe.len() / len;
        let start = stripe.as_mut_ptr();
        let pointers = || list((0..count).map(|at| start.wrapping_add(at * len).cast_const()));
        match self {
            Self::Folds(job) => {
                let (dest, srcs) = stripe.split_at_mut(len);
                let srcs = list(srcs.chunks(len));
                let srcs = &srcs[..count - 1];
                stack.run(|| job(dest, srcs))
            }
            Self::Checks(job) => {
                let bufs = &list(stripe.chunks(len))[..count];
                stack.run(|| job(bufs))
            }
            Self::WritesMembers(job) => {
                let members = &mut list(stripe.chunks_mut(len))[..count];
                stack.run(|| job(members))
            }
            Self::WritesRaw(job) => {
                let srcs = &pointers()[1..count];
                // SAFETY: the pointers lead to separate parts of `stripe`, each `len` bytes long.
                stack.run(|| unsafe { job(start, srcs, len) });
                Ok(())
            }
            Self::ChecksRaw(job) => {
                let bufs = &pointers()[..count];
                // SAFETY: the pointers lead to parts of `stripe`, each `len` bytes long.
                stack.run(|| unsafe { job(bufs, len) })
            }
        }
    }
}

fn list<T: Default>(mut items: impl Iterator<Item = T>) -> [T; MAX_MEMBERS] {
    core::array::from_fn(|_| items.next().unwrap_or_default())
}
