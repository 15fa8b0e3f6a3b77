//! Every public way to start a job, each made on a painted stack.

use raid_xor::{XorError, raid6, raw};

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
    WritesRawMembers(unsafe fn(&[*mut u8], usize) -> Outcome),
    ChecksRaw(unsafe fn(&[*const u8], usize) -> Outcome),
}

pub const XOR_WAYS: [(&str, Way); 13] = [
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

/// Each needs from three members to [`raid6::MAX_MEMBERS`].
pub const RAID6_WAYS: [(&str, Way); 13] = [
    ("raid6::generate", Way::WritesMembers(generate)),
    ("raid6::update", Way::WritesMembers(update_p_and_q)),
    ("raid6::recover, data", Way::WritesMembers(|members| recover(members, |_| [0]))),
    ("raid6::recover, first two", Way::WritesMembers(|members| recover(members, |_| [0, 1]))),
    ("raid6::recover, data and P", Way::WritesMembers(|members| recover(members, |q| [0, q - 1]))),
    ("raid6::recover, data and Q", Way::WritesMembers(|members| recover(members, |q| [0, q]))),
    ("raid6::check", Way::Checks(|members| raid6::check(members))),
    ("raid6::mismatches", Way::Checks(suspects)),
    (
        "raid6::raw::generate",
        Way::WritesRawMembers(|members, len| {
            // SAFETY: `Way::run` passes buffers that are apart, writable and `len` long.
            unsafe { raid6::raw::generate(members[0], members[1], read_only(&members[2..]), len) }
        }),
    ),
    (
        "raid6::raw::accumulate",
        Way::WritesRawMembers(|members, len| {
            // SAFETY: `Way::run` passes buffers that are apart, writable and `len` long.
            unsafe {
                raid6::raw::accumulate(members[0], members[1], 3, read_only(&members[2..]), len)
            }
        }),
    ),
    (
        "raid6::raw::update",
        Way::WritesRawMembers(|members, len| {
            // SAFETY: `Way::run` passes buffers that are apart, writable and `len` long.
            unsafe { raid6::raw::update(members[0], members[1], 3, members[2], members[2], len) }
        }),
    ),
    (
        "raid6::raw::recover",
        Way::WritesRawMembers(|members, len| {
            // SAFETY: `Way::run` passes buffers that are apart, writable and `len` long.
            unsafe { raid6::raw::recover(members, &[0, 1], len) }
        }),
    ),
    ("raid6::raw::check", Way::ChecksRaw(raid6::raw::check)),
];

fn generate(members: &mut [&mut [u8]]) -> Outcome {
    let [data @ .., p, q] = members else { return Ok(()) };
    raid6::generate(p, q, &*data)
}

fn update_p_and_q(members: &mut [&mut [u8]]) -> Outcome {
    let [data, .., p, q] = members else { return Ok(()) };
    raid6::update(p, q, 3, data, data)
}

/// `lost` is given Q's index.
fn recover<const N: usize>(members: &mut [&mut [u8]], lost: fn(usize) -> [usize; N]) -> Outcome {
    let lost = lost(members.len() - 1);
    raid6::recover(members, &lost)
}

/// Like [`mismatches`], it uses the iterator where it is returned. A move would copy its list.
fn suspects(members: &[&[u8]]) -> Outcome {
    match &mut raid6::mismatches(members, 512) {
        Ok(found) => first_mismatch(found.next().map(|it| it.offset)),
        Err(error) => Err(*error),
    }
}

#[inline(always)]
fn first_mismatch(offset: Option<usize>) -> Outcome {
    offset.map_or(Ok(()), |offset| Err(XorError::ParityMismatch { offset }))
}

fn read_only(pointers: &[*mut u8]) -> &[*const u8] {
    // SAFETY: both kinds of pointer have the same layout.
    unsafe { core::slice::from_raw_parts(pointers.as_ptr().cast(), pointers.len()) }
}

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
    match &mut raid_xor::xor_mismatches(bufs, 512) {
        Ok(found) => first_mismatch(found.next()),
        Err(error) => Err(*error),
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
            Self::WritesRawMembers(job) => {
                let members = &pointers().map(<*const u8>::cast_mut)[..count];
                // SAFETY: the pointers lead to separate parts of `stripe`, each `len` bytes long.
                stack.run(|| unsafe { job(members, len) })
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
