//! What the peers share. Each is a coder, which makes two buffers from a stripe's other operands.

use rusty_erasure::Matrix;

use super::cells::{Cell, Job, lost};
use super::oracle::coefficient;
use crate::arena::Stripe;
use crate::cell::Layout;
use crate::contender::{Contender, peer};

/// A peer that does the cell's job with `encode`. For a check, that fills scratch buffers, which
/// are then compared with P and Q.
pub fn encoding(cell: &Cell, name: &str, encode: impl Fn(&Stripe) + 'static) -> Contender {
    let data = cell.sources;
    if cell.job != Job::Check {
        return peer(cell, name, move |s| {
            encode(s);
            true
        });
    }
    peer(cell, &format!("{name}, memcmp"), move |s| {
        encode(s);
        // SAFETY: these are the stripe's P and Q and the scratch buffers, which nothing else uses.
        let is_same = |at: usize| unsafe { s.bytes(s.pointers[at]) == s.bytes(s.operands[at]) };
        is_same(data) && is_same(data + 1)
    })
}

/// The two rows of coefficients by which an erasure code makes the outputs from the inputs.
pub fn rows(cell: &Cell) -> Vec<u8> {
    let data = cell.sources;
    let parity = (0..data).map(|_| 1).chain((0..data).map(coefficient));
    if cell.job != Job::Recover {
        return parity.collect();
    }
    let identity = itertools::iproduct!(0..data, 0..data).map(|(row, at)| u8::from(row == at));
    let survivors: Vec<_> = (0..data + 2).filter(|index| !lost(cell).contains(index)).collect();
    let decoding = Matrix::from_bytes(data + 2, data, identity.chain(parity).collect())
        .and_then(|members| members.select_rows(&survivors)?.invert()?.select_rows(&lost(cell)));
    decoding.expect("any two members can be recovered").as_bytes().to_vec()
}

/// Whether every buffer's address and length are multiples of `bytes`, which is at most a page.
pub fn is_aligned(cell: &Cell, bytes: usize) -> bool {
    cell.len.is_multiple_of(bytes)
        && match cell.layout {
            Layout::Scattered | Layout::Packed => true,
            Layout::Shifted => bytes <= 16,
            Layout::Misaligned => false,
        }
}
