//! Each way into raid-xor.

use std::ffi::CString;
use std::hint::black_box;
use std::ptr::null_mut;
use std::slice;

use raid_xor::{XorBlockTemplate, raw};

use super::cells::{Cell, Job};
use super::libraries::{CInterface, Libraries};
use crate::arena::Stripe;
use crate::cell::{Layout, SECTOR};
use crate::contender::{Contender, contender};

pub type Template = &'static XorBlockTemplate;

/// Defines a module of what both this checkout and a baseline have, so that one text times both.
macro_rules! released_api {
    ($module:ident, $library:ident) => {
        pub mod $module {
            pub use $library::shim::{HostFpu, SavingFpu};
            use $library::{Cpu, FpuGuard, Registry, XorBlockTemplate};

            use crate::contender::{Contender, contender};
            use crate::xor::cells::Job;

            /// The template of this name, or else init's choice.
            pub fn template<G: FpuGuard>(name: Option<&str>) -> Option<&'static XorBlockTemplate> {
                let registry = Registry::new();
                registry.arch_init::<G>(Cpu::detect());
                name.map_or(Some(registry.active()), |name| registry.find(name))
            }

            /// The slice functions, with `template` forced.
            pub fn slices(
                name: &'static str,
                job: Job,
                template: &'static XorBlockTemplate,
            ) -> Contender {
                use $library::{xor_check, xor_force, xor_gen, xor_parity, xor_update};

                // SAFETY: only this call uses the stripe's buffers, which are distinct.
                let through = unsafe {
                    match job {
                        Job::Gen => {
                            contender(name, |s| xor_gen(s.bytes(s.dest), s.slices(s.count)).is_ok())
                        }
                        Job::Parity => contender(name, |s| {
                            xor_parity(s.bytes(s.dest), s.slices(s.count)).is_ok()
                        }),
                        Job::Update => contender(name, |s| {
                            let (data, new) = (s.bytes(s.pointers[0]), s.bytes(s.pointers[1]));
                            xor_update(s.bytes(s.dest), data, new).is_ok()
                        }),
                        Job::Check => contender(name, |s| xor_check(s.slices(s.count + 1)).is_ok()),
                    }
                };
                Contender { prepare: Box::new(move || xor_force(template)), ..through }
            }
        }
    };
}

released_api!(current, raid_xor);
// For `--baseline`, xtask links the other checkout as the crate `baseline`.
#[cfg(baseline)]
released_api!(other, baseline);
#[cfg(not(baseline))]
pub use current as other;

fn forcing(template: Template, through: Contender) -> Contender {
    Contender { prepare: Box::new(move || raid_xor::xor_force(template)), ..through }
}

pub fn raw(job: Job, template: Template) -> Contender {
    let name = "raid-xor, raw";
    // SAFETY: a stripe lists `count + 1` distinct buffers of `len` bytes.
    let through = unsafe {
        let list = |s: &Stripe, count| slice::from_raw_parts(s.pointers.as_ptr().cast(), count);
        match job {
            Job::Gen => contender(name, move |s| {
                raw::xor_gen(s.dest, list(s, s.count), s.len);
                true
            }),
            Job::Parity => contender(name, move |s| {
                raw::xor_parity(s.dest, list(s, s.count), s.len);
                true
            }),
            Job::Update => contender(name, |s| {
                raw::xor_update(s.dest, s.pointers[0], s.pointers[1], s.len);
                true
            }),
            Job::Check => {
                contender(name, move |s| raw::xor_check(list(s, s.count + 1), s.len).is_ok())
            }
        }
    };
    forcing(template, through)
}

/// The `_from` functions, given the iterator that a user with this layout would have.
pub fn from(cell: &Cell, template: Template) -> Option<Contender> {
    fn over<I: Iterator<Item = &'static [u8]> + Clone>(
        job: Job,
        first: impl Fn(&Stripe, usize) -> I + 'static,
    ) -> Option<Contender> {
        let name = "raid-xor, from an iterator";
        // SAFETY: `dest` is not among the first `count` buffers.
        let dest = |s: &Stripe| unsafe { s.bytes(s.dest) };
        Some(match job {
            Job::Gen => {
                contender(name, move |s| raid_xor::xor_gen_from(dest(s), first(s, s.count)).is_ok())
            }
            Job::Parity => contender(name, move |s| {
                raid_xor::xor_parity_from(dest(s), first(s, s.count)).is_ok()
            }),
            Job::Check => {
                contender(name, move |s| raid_xor::xor_check_from(first(s, s.count + 1)).is_ok())
            }
            Job::Update => return None,
        })
    }

    // SAFETY: packed buffers follow one another. The stripe and the arena outlast each call, and no
    // iterator does.
    let through = unsafe {
        if cell.layout == Layout::Packed {
            over(cell.job, |s, count| {
                slice::from_raw_parts(s.pointers[0], count * s.len).chunks(s.len)
            })
        } else {
            over(cell.job, |s, count| {
                slice::from_raw_parts(s.slices.as_ptr().cast::<&[u8]>(), count).iter().copied()
            })
        }
    };
    Some(forcing(template, through?))
}

/// `xor_rebuild`, with `dest` as the member in the middle.
pub fn rebuild(template: Template) -> Contender {
    let batch = |stripes: &[Stripe], repeats| {
        stripes.iter().all(|s| {
            // SAFETY: only this batch uses the stripe's buffers, which are distinct.
            let borrow = |&buffer| unsafe { s.bytes(buffer) };
            let mut members: Vec<_> = s.pointers[..=s.count].iter().map(borrow).collect();
            let lost = members.len() / 2;
            members.swap(lost, s.count);
            (0..repeats).all(|_| raid_xor::xor_rebuild(black_box(&mut members[..]), lost).is_ok())
        })
    };
    Contender {
        name: "xor_rebuild".into(),
        prepare: Box::new(move || raid_xor::xor_force(template)),
        batch: Box::new(batch),
        expects: None,
    }
}

pub fn mismatches(cell: &Cell, template: Template) -> Contender {
    let bad_sectors = cell.damage.map_or(0, |_| cell.len.div_ceil(SECTOR));
    let through = contender("xor_mismatches", move |s| {
        // SAFETY: nothing writes to the stripe during the call.
        let found = raid_xor::xor_mismatches(unsafe { s.slices(s.count + 1) }, black_box(SECTOR));
        found.is_ok_and(|offsets| offsets.map(black_box).count() == bad_sectors)
    });
    Contender { expects: cell.damage, ..forcing(template, through) }
}

/// The slice functions under `SavingFpu`, built soft-float, with the template of this name forced.
pub fn soft_float(
    name: &'static str,
    job: Job,
    (template, always_opened): (&str, bool),
    lib: Libraries,
) -> Contender {
    let template = CString::new(template).expect("a plain name");
    let function = match job {
        Job::Gen => lib.guarded_gen,
        Job::Parity => lib.guarded_parity,
        Job::Update => lib.guarded_update,
        Job::Check => lib.guarded_check,
    };
    // SAFETY: a stripe lists `count` buffers and then `dest`, and the name is a C string.
    unsafe {
        let force = move || assert!((lib.guarded_force)(template.as_ptr(), always_opened));
        let through = contender(name, move |s| function(s.slices.as_ptr(), s.count));
        Contender { prepare: Box::new(force), ..through }
    }
}

/// A build of the C interface, with the template of this name forced.
pub fn c(job: Job, template: &str, lib: CInterface) -> Contender {
    let (name, template) = ("raid-xor, from C", CString::new(template).expect("a plain name"));
    // SAFETY: a stripe lists `count + 1` buffers of `len` bytes, and the name is a C string.
    unsafe {
        let through = match job {
            Job::Gen => contender(name, move |s| {
                (lib.xor_gen)(s.dest, s.pointers.as_ptr(), s.count, s.len) == 0
            }),
            Job::Parity => contender(name, move |s| {
                (lib.xor_parity)(s.dest, s.pointers.as_ptr(), s.count, s.len) == 0
            }),
            Job::Update => contender(name, move |s| {
                (lib.xor_update)(s.dest, s.pointers[0], s.pointers[1], s.len) == 0
            }),
            Job::Check => contender(name, move |s| {
                (lib.xor_check)(s.pointers.as_ptr(), s.count + 1, s.len, null_mut()) == 0
            }),
        };
        Contender {
            prepare: Box::new(move || assert_eq!((lib.force)(template.as_ptr()), 0)),
            ..through
        }
    }
}
