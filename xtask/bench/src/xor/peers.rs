//! The other implementations. Each does each job the best way that it can.

use std::ffi::c_int;
use std::ptr::copy_nonoverlapping;

use super::cells::{Cell, Job, Suite};
use super::libraries::Libraries;
use super::linux_style::{self, SSE_PREFETCH, Style};
use crate::arena::Stripe;
use crate::cell::Layout;
use crate::contender::{Contender, contender, peer};

/// Linux has only `xor_gen`; md and btrfs build the other jobs round it like this.
pub fn linux<const STYLE: Style>(cell: &Cell, lib: Libraries) -> Contender {
    let name = if STYLE == SSE_PREFETCH { "Linux-style, prefetch" } else { "Linux-style" };
    // SAFETY: a stripe's buffers are distinct and `len` long, and the style is that of a template
    // which this CPU runs.
    unsafe {
        let accumulate = |s: &Stripe, skip: usize| {
            linux_style::xor_gen::<STYLE>(
                s.dest,
                s.pointers.as_ptr().add(skip),
                s.count - skip,
                s.len,
            );
            true
        };
        match cell.job {
            Job::Gen => peer(cell, name, move |s| accumulate(s, 0)),
            Job::Parity => peer(cell, name, move |s| {
                copy_nonoverlapping(s.pointers[0], s.dest, s.len);
                s.count == 1 || accumulate(s, 1)
            }),
            Job::Update => peer(cell, name, move |s| accumulate(s, 0) && replace_data(s)),
            // These destroy the parity, as md's check does.
            Job::Check if cell.suite == Suite::MdScan => {
                peer(cell, name, move |s| accumulate(s, 0) && (lib.word_scan)(s.dest, s.len))
            }
            Job::Check => peer(cell, name, move |s| {
                accumulate(s, 0) && linux_style::is_zero::<STYLE>(&s.dest, 1, s.len)
            }),
        }
    }
}

#[inline(always)]
fn replace_data(s: &Stripe) -> bool {
    // SAFETY: data and new are distinct buffers of `len` bytes.
    unsafe { copy_nonoverlapping(s.pointers[1], s.pointers[0], s.len) };
    true
}

fn isal(cell: &Cell, lib: Libraries) -> Option<Contender> {
    let aligned_to = |bytes| match cell.layout {
        Layout::Scattered => true,
        Layout::Packed => cell.len.is_multiple_of(bytes),
        Layout::Shifted => bytes <= 16,
        Layout::Misaligned => false,
    };
    let call = |function: unsafe extern "C" fn(_, _, _) -> c_int, extra| {
        // SAFETY: a stripe lists `count + 2` pointers to `len` bytes, and their alignment is tested
        // below.
        move |s: &Stripe| unsafe {
            function((s.count + extra) as c_int, s.len as c_int, s.pointers.as_ptr()) == 0
        }
    };
    let accumulate = call(lib.isal_gen, 2);
    match cell.job {
        Job::Check => aligned_to(16).then(|| peer(cell, "ISA-L", call(lib.isal_check, 1))),
        _ if !aligned_to(32) => None,
        Job::Gen => Some(peer(cell, "ISA-L", accumulate)),
        Job::Parity => (cell.sources >= 2).then(|| peer(cell, "ISA-L", call(lib.isal_gen, 1))),
        Job::Update => Some(peer(cell, "ISA-L", move |s| accumulate(s) && replace_data(s))),
    }
}

fn rusty_erasure(cell: &Cell) -> Option<Contender> {
    use rusty_erasure::raid::{xor_check, xor_gen};
    let name = "rusty_erasure";
    // SAFETY: a stripe's buffers are distinct and `len` long, and only this call uses them.
    unsafe {
        match cell.job {
            Job::Parity if cell.sources >= 2 => {
                Some(peer(cell, name, |s| xor_gen(s.slices(s.count), s.bytes(s.dest)).is_ok()))
            }
            Job::Check => {
                Some(peer(cell, name, |s| xor_check(s.slices(s.count + 1)).is_ok_and(|zero| zero)))
            }
            _ => None,
        }
    }
}

/// All that can do the cell's job.
pub fn all<const STYLE: Style>(cell: &Cell, lib: Libraries) -> Vec<Contender> {
    let peers = [Some(linux::<STYLE>(cell, lib)), isal(cell, lib), rusty_erasure(cell)];
    peers.into_iter().flatten().collect()
}

/// The physical limit: it only reads the buffers.
pub fn read_only<const STYLE: Style>() -> Contender {
    // SAFETY: a stripe lists `count + 1` buffers of `len` bytes, and the CPU has this style.
    contender("read only", |s| unsafe {
        linux_style::is_zero::<STYLE>(s.pointers.as_ptr(), s.count + 1, s.len)
    })
}

pub fn byte_loop(lib: Libraries) -> Contender {
    contender("byte loop", move |s| {
        // SAFETY: a stripe lists `count` sources of `len` bytes, apart from `dest`.
        unsafe { (lib.byte_loop)(s.dest, s.pointers.as_ptr(), s.count, s.len) };
        true
    })
}
