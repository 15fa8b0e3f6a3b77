//! ISA-L, through both its RAID functions and its erasure code. Only the former stream their results.

use std::ffi::c_int;

use libloading::Library;

use super::cells::{Cell, Job, updated};
use super::coder::{encoding, is_aligned, rows};
use super::isa::Isa;
use crate::contender::{Contender, peer};

type Buffers = *const *mut u8;
type Raid = unsafe extern "C" fn(c_int, c_int, Buffers) -> c_int;
type InitTables = unsafe extern "C" fn(c_int, c_int, *const u8, *mut u8);
type Encode = unsafe extern "C" fn(c_int, c_int, c_int, *const u8, Buffers, Buffers);
type Update = unsafe extern "C" fn(c_int, c_int, c_int, c_int, *const u8, *const u8, Buffers);

/// The most bytes that a coefficient's table takes.
const TABLE: usize = 32;

/// The versions for `isa` that can do the cell's job. An ISA-L before 2.32 lacks some.
pub fn peers(cell: &Cell, isa: Isa, library: &Library) -> Vec<Contender> {
    let (version, tables) = match isa {
        Isa::Int => return Vec::new(),
        Isa::Ssse3 => ("sse", "base"),
        Isa::Avx2 => ("avx2", "base"),
        Isa::Avx2Gfni => ("avx2_gfni", "gfni"),
        Isa::Avx512 => ("avx512", "base"),
        Isa::Avx512Gfni => ("avx512_gfni", "gfni"),
    };
    let all = [
        pq_gen(cell, version, library),
        pq_check(cell, isa, library),
        erasure_code(cell, version, tables, library),
    ];
    all.into_iter().flatten().collect()
}

fn pq_gen(cell: &Cell, version: &str, library: &Library) -> Option<Contender> {
    (matches!(cell.job, Job::Generate | Job::Check) && is_aligned(cell, 64)).then_some(())?;
    let (name, members) = (format!("pq_gen_{version}"), cell.buffers() as c_int);
    // SAFETY: this is the signature in raid.h, the CPU has this version's instructions, and the
    // operands are aligned as it asks.
    unsafe {
        let generate = *library.get::<Raid>(&name).ok()?;
        Some(encoding(cell, &format!("ISA-L {name}"), move |s| {
            generate(members, s.len as c_int, s.operands.as_ptr());
        }))
    }
}

/// It has only an SSE version, which so serves every instruction set. It runs once in each cell.
fn pq_check(cell: &Cell, isa: Isa, library: &Library) -> Option<Contender> {
    let is_narrowest = matches!(isa, Isa::Ssse3 | Isa::Avx2);
    (cell.job == Job::Check && is_narrowest && is_aligned(cell, 16)).then_some(())?;
    let members = cell.buffers() as c_int;
    // SAFETY: this is the signature in raid.h, and the members are aligned as it asks.
    unsafe {
        let check = *library.get::<Raid>("pq_check").ok()?;
        Some(peer(cell, "ISA-L pq_check", move |s| {
            check(members, s.len as c_int, s.pointers.as_ptr()) == 0
        }))
    }
}

/// Its tables are made beforehand, outside the timing.
fn erasure_code(cell: &Cell, version: &str, format: &str, library: &Library) -> Option<Contender> {
    let (data, rows) = (cell.sources, rows(cell));
    let (k, mut tables) = (data as c_int, vec![0; TABLE * rows.len()]);
    // SAFETY: these are the signatures in erasure_code.h, the tables are in this version's format,
    // and the CPU has its instructions. It takes any length and alignment.
    unsafe {
        let init = library.get::<InitTables>(&format!("ec_init_tables_{format}")).ok()?;
        init(k, 2, rows.as_ptr(), tables.as_mut_ptr());
        if cell.job == Job::Update {
            let (name, index) = (format!("ec_encode_data_update_{version}"), updated(cell));
            let add = *library.get::<Update>(&name).ok()?;
            return Some(encoding(cell, &format!("ISA-L {name}"), move |s| {
                let (len, parity) = (s.len as c_int, s.operands[2..].as_ptr());
                add(len, k, 2, index as c_int, tables.as_ptr(), s.operands[0], parity);
                add(len, k, 2, index as c_int, tables.as_ptr(), s.operands[1], parity);
            }));
        }
        let name = format!("ec_encode_data_{version}");
        let encode = *library.get::<Encode>(&name).ok()?;
        Some(encoding(cell, &format!("ISA-L {name}"), move |s| {
            let inputs = s.operands.as_ptr();
            encode(s.len as c_int, k, 2, tables.as_ptr(), inputs, inputs.add(data));
        }))
    }
}
