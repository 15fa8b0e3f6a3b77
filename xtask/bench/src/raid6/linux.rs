//! Linux 6.12's own lib/raid6, which xtask builds for user space.

use std::cell::UnsafeCell;
use std::ffi::{c_char, c_int};
use std::ptr::null_mut;

use anyhow::Result;
use libloading::Library;

use super::cells::{Cell, Job, lost, updated};
use super::coder::{encoding, is_aligned};
use super::isa::Isa;
use crate::arena::{List, PAGE};
use crate::contender::Contender;

/// `struct raid6_calls`.
#[derive(Clone, Copy)]
#[repr(C)]
struct Calls {
    gen_syndrome: unsafe extern "C" fn(c_int, usize, *const *mut u8),
    xor_syndrome: unsafe extern "C" fn(c_int, c_int, c_int, usize, *const *mut u8),
    valid: *const (),
    name: *const c_char,
    priority: c_int,
}

/// The first field of `struct raid6_recov_calls`. It rearranges the list while it runs.
type RecoverTwo = unsafe extern "C" fn(c_int, usize, c_int, c_int, *mut *mut u8);

/// Each instruction set's generators, which differ in how far they are unrolled, and its recovery.
const VERSIONS: [(Isa, &[&str], &str); 4] = [
    (Isa::Int, &["intx1", "intx2", "intx4", "intx8"], "intx1"),
    (Isa::Ssse3, &["sse2x1", "sse2x2", "sse2x4"], "ssse3"),
    (Isa::Avx2, &["avx2x1", "avx2x2", "avx2x4"], "avx2"),
    (Isa::Avx512, &["avx512x1", "avx512x2", "avx512x4"], "avx512"),
];

/// What the most unrolled loop takes at a time.
const STEP: usize = 256;

#[derive(Clone, Copy)]
struct Version {
    isa: Isa,
    name: &'static str,
    calls: Calls,
    recover_two: RecoverTwo,
}

pub struct Linux {
    versions: Vec<Version>,
    /// `raid6_call`, through which recovery finds its generator.
    chosen: *mut Calls,
}

impl Linux {
    pub fn load(library: &'static Library) -> Result<Self> {
        let mut versions = Vec::new();
        // SAFETY: these are the types in Linux 6.12's pq.h.
        unsafe {
            for (isa, generators, recovery) in VERSIONS {
                let recover_two =
                    **library.get::<*const RecoverTwo>(&format!("raid6_recov_{recovery}"))?;
                for name in generators {
                    let calls = **library.get::<*const Calls>(&format!("raid6_{name}"))?;
                    versions.push(Version { isa, name, calls, recover_two });
                }
            }
            Ok(Self { versions, chosen: *library.get("raid6_call")? })
        }
    }

    /// The versions for `isa`, unless the cell is not aligned as they need.
    pub fn peers(&self, cell: &Cell, isa: Isa) -> Vec<Contender> {
        let versions = self.versions.iter().filter(|it| it.isa == isa && is_aligned(cell, STEP));
        versions.map(|&version| self.peer(cell, version)).collect()
    }

    fn peer(&self, cell: &Cell, Version { name, calls, recover_two, .. }: Version) -> Contender {
        let (name, members) = (&format!("Linux {name}"), cell.sources + 2);
        let (disks, chosen) = (members as c_int, self.chosen);
        let list = UnsafeCell::<List<u8>>::new([null_mut(); _]);
        // SAFETY: the CPU has this version's instructions, the buffers are aligned for it, and each
        // list holds every pointer that its call reads. There is one thread.
        unsafe {
            let through = match cell.job {
                Job::Generate | Job::Check => encoding(cell, name, move |s| {
                    (calls.gen_syndrome)(disks, s.len, s.operands.as_ptr());
                }),
                // As md does it: take the old block out, and put the new one in.
                Job::Update => {
                    let index = updated(cell);
                    encoding(cell, name, move |s| {
                        let (list, at) = (&mut *list.get(), index as c_int);
                        (list[members - 2], list[members - 1]) = (s.operands[2], s.operands[3]);
                        for block in [s.operands[0], s.operands[1]] {
                            list[index] = block;
                            (calls.xor_syndrome)(disks, at, at, s.len, list.as_ptr());
                        }
                    })
                }
                // It stands a page of zeros in for the lost blocks, so it can take no more at once.
                Job::Recover => {
                    let [x, y] = lost(cell).map(|index| index as c_int);
                    encoding(cell, name, move |s| {
                        let list = &mut *list.get();
                        for offset in (0..s.len).step_by(PAGE) {
                            for (page, member) in list.iter_mut().zip(&s.pointers[..members]) {
                                *page = member.add(offset);
                            }
                            recover_two(disks, PAGE.min(s.len - offset), x, y, list.as_mut_ptr());
                        }
                    })
                }
            };
            Contender { prepare: Box::new(move || chosen.write(calls)), ..through }
        }
    }
}
