//! Each way into raid-xor's RAID 6.

use std::ffi::CString;
use std::hint::black_box;
use std::ptr::null_mut;
use std::slice;

use raid_xor::raid6::{self, raw};
use raid_xor::{Cpu, FpuGuard};

use super::cells::{Cell, Job, lost, updated};
use super::libraries::CInterface;
use crate::arena::Stripe;
use crate::cell::SECTOR;
use crate::contender::{Contender, contender};

type Template = &'static raid6::Template;

/// The template of this name, or else init's choice.
pub fn template<G: FpuGuard>(name: Option<&str>) -> Option<Template> {
    raid6::init::<G>(Cpu::detect());
    name.map_or(Some(raid6::active()), |name| raid6::templates().find(|it| it.name() == name))
}

fn forcing(template: Template, through: Contender) -> Contender {
    Contender { prepare: Box::new(move || raid6::force(template)), ..through }
}

pub fn safe(cell: &Cell, template: Template) -> Contender {
    let (name, data, lost, index) = ("raid-xor", cell.sources, lost(cell), updated(cell));
    // SAFETY: only this call uses the stripe's buffers, which are distinct.
    let through = unsafe {
        let at = |s: &Stripe, index: usize| s.bytes(s.pointers[index]);
        match cell.job {
            Job::Generate => contender(name, move |s| {
                raid6::generate(at(s, data), at(s, data + 1), s.slices(data)).is_ok()
            }),
            Job::Check => contender(name, move |s| raid6::check(s.slices(data + 2)).is_ok()),
            Job::Recover => contender(name, move |s| {
                let members = s.slices[..data + 2].iter().map(|&member| &mut *member);
                raid6::recover(members, black_box(&lost[..])).is_ok()
            }),
            Job::Update => contender(name, move |s| {
                raid6::update(at(s, 2), at(s, 3), index, at(s, 0), at(s, 1)).is_ok()
            }),
        }
    };
    forcing(template, through)
}

pub fn raw(cell: &Cell, template: Template) -> Contender {
    let (name, data, lost, index) = ("raid-xor, raw", cell.sources, lost(cell), updated(cell));
    // SAFETY: a stripe lists the job's buffers, which are distinct and `len` bytes long.
    let through = unsafe {
        let list = |s: &Stripe, count| slice::from_raw_parts(s.pointers.as_ptr().cast(), count);
        match cell.job {
            Job::Generate => contender(name, move |s| {
                raw::generate(s.pointers[data], s.dest, list(s, data), s.len).is_ok()
            }),
            Job::Check => contender(name, move |s| raw::check(list(s, data + 2), s.len).is_ok()),
            Job::Recover => contender(name, move |s| {
                raw::recover(&s.pointers[..data + 2], black_box(&lost[..]), s.len).is_ok()
            }),
            Job::Update => contender(name, move |s| {
                let [old, new, p, q, ..] = s.pointers;
                raw::update(p, q, index, old, new, s.len).is_ok()
            }),
        }
    };
    forcing(template, through)
}

/// A build of the C interface, with the template of this name forced.
pub fn c(cell: &Cell, template: &str, lib: CInterface) -> Contender {
    let (name, data, lost, index) = ("raid-xor, from C", cell.sources, lost(cell), updated(cell));
    let template = CString::new(template).expect("a plain name");
    // SAFETY: a stripe lists the job's buffers of `len` bytes, and the name is a C string.
    unsafe {
        let through = match cell.job {
            Job::Generate => contender(name, move |s| {
                (lib.generate)(s.pointers[data], s.dest, s.pointers.as_ptr(), data, s.len) == 0
            }),
            Job::Check => contender(name, move |s| {
                (lib.check)(s.pointers.as_ptr(), data + 2, s.len, null_mut()) == 0
            }),
            Job::Recover => contender(name, move |s| {
                (lib.recover)(s.pointers.as_ptr(), data + 2, lost.as_ptr(), lost.len(), s.len) == 0
            }),
            Job::Update => contender(name, move |s| {
                let [old, new, p, q, ..] = s.pointers;
                (lib.update)(p, q, index, old, new, s.len) == 0
            }),
        };
        let force = move || assert_eq!((lib.force)(template.as_ptr()), 0);
        Contender { prepare: Box::new(force), ..through }
    }
}

/// `mismatches`, which must find nothing in a clean cell, and otherwise name the damaged member in
/// every sector.
pub fn scrub(cell: &Cell, template: Template) -> Contender {
    let bad_sectors = cell.damage.map_or(0, |_| cell.len.div_ceil(SECTOR));
    let through = contender("mismatches", move |s| {
        // SAFETY: nothing writes to the stripe during the call.
        let found = raid6::mismatches(unsafe { s.slices(s.count + 1) }, black_box(SECTOR));
        let names_it = |bad: raid6::Mismatch| bad.suspect == Some(s.victim());
        found.is_ok_and(|mut found| {
            found.try_fold(0, |count, bad| names_it(bad).then_some(count + 1)) == Some(bad_sectors)
        })
    });
    Contender { expects: cell.damage, ..forcing(template, through) }
}
