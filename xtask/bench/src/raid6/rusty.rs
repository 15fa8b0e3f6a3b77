//! rusty_erasure's loops, called without its checks of the arguments.

use std::slice;

use rusty_erasure_accel::x86::{Level, kernels_at, raid_kernels_at};

use super::cells::{Cell, Job, updated};
use super::coder::{encoding, rows};
use super::isa::Isa;
use crate::arena::Stripe;
use crate::contender::Contender;

/// The versions for `isa` that can do the cell's job. Its own `pq_check` is integer code.
pub fn peers(cell: &Cell, isa: Isa) -> Vec<Contender> {
    let (level, version) = match isa {
        Isa::Ssse3 => (Level::Ssse3, "ssse3"),
        Isa::Avx2 => (Level::Avx2, "avx2"),
        Isa::Avx2Gfni => (Level::Gfni, "gfni"),
        Isa::Int | Isa::Avx512 | Isa::Avx512Gfni => return Vec::new(),
    };
    let (Some(coder), Some((_, pq_gen))) = (kernels_at(level), raid_kernels_at(level)) else {
        return Vec::new();
    };
    let name = |function| format!("rusty_erasure {function} {version}");
    let (data, index, tables) = (cell.sources, updated(cell), (coder.init)(&rows(cell)));

    let mut peers = Vec::new();
    // SAFETY: each call passes the number of inputs that the cell's job has.
    unsafe {
        if cell.job == Job::Update {
            return vec![encoding(cell, &name("update"), move |s| {
                let (blocks, mut parity) = operands(s, 2);
                blocks
                    .iter()
                    .for_each(|block| (coder.update)(&tables, data, index, block, &mut parity));
            })];
        }
        if cell.job != Job::Recover {
            peers.push(encoding(cell, &name("pq_gen"), move |s| {
                let (inputs, [p, q]) = operands(s, data);
                pq_gen(inputs, p, q);
            }));
        }
        peers.push(encoding(cell, &name("encode"), move |s| {
            let (inputs, mut outputs) = operands(s, data);
            (coder.encode)(&tables, inputs, &mut outputs);
        }));
    }
    peers
}

/// The stripe's operands as slices: the inputs, and the two outputs.
///
/// # Safety
///
/// The stripe must have this many inputs, and nothing else may use its operands meanwhile.
#[inline(always)]
unsafe fn operands<'a>(s: &Stripe, inputs: usize) -> (&[&[u8]], [&'a mut [u8]; 2]) {
    let list = s.operand_slices.as_ptr();
    // SAFETY: the operands are distinct, and a pointer to a slice is laid out as a reference is.
    unsafe {
        (slice::from_raw_parts(list.cast(), inputs), [0, 1].map(|at| &mut **list.add(inputs + at)))
    }
}
