//! Who runs in each cell. Each peer does each job the best way that it can.

use std::ffi::{CString, c_int};
use std::hint::black_box;
use std::pin::Pin;
use std::ptr::{copy_nonoverlapping, null_mut};

use raid_xor::shim::{HostFpu, SavingFpu};
use raid_xor::{Cpu, Features, FpuGuard, RegisterSet, Registry, XorBlockTemplate};

use crate::arena::Stripe;
use crate::cell::{Cell, Job, Layout, Suite};
use crate::libraries::Libraries;
use crate::linux_style::{self, AVX, AVX512, SSE, SSE_PREFETCH, Style};
use crate::xsave;

/// Does the job on each stripe, so many times over. Returns whether the last call succeeded.
type Batch = Box<dyn Fn(&[Stripe], usize) -> bool>;

pub struct Contender {
    pub name: &'static str,
    /// Runs before each batch, outside the timing.
    pub prepare: Box<dyn Fn()>,
    pub batch: Batch,
}

pub struct Field {
    pub ours: Contender,
    pub peers: Vec<Contender>,
    /// Only reads the buffers.
    pub limit: Option<Contender>,
}

fn contender(name: &'static str, job: impl Fn(&Stripe) -> bool + 'static) -> Contender {
    let batch = move |stripes: &[Stripe], repeats| {
        let mut succeeded = false;
        for _ in 0..repeats {
            for stripe in stripes {
                succeeded = black_box(job(black_box(stripe)));
            }
        }
        succeeded
    };
    Contender { name, prepare: Box::new(|| {}), batch: Box::new(batch) }
}

fn peer(cell: &Cell, name: &'static str, job: impl Fn(&Stripe) -> bool + 'static) -> Contender {
    match cell.suite {
        // SAFETY: `for_cell` has tested for XSAVEC.
        Suite::Guard => contender(name, move |stripe| unsafe { xsave::around(|| job(stripe)) }),
        _ => contender(name, job),
    }
}

/// The free functions, with `template` forced.
fn rust(name: &'static str, job: Job, template: &'static XorBlockTemplate) -> Contender {
    // SAFETY: a stripe's buffers are distinct and `len` long, and only this call uses them.
    let through = unsafe {
        match job {
            Job::Gen => {
                contender(name, |s| raid_xor::xor_gen(s.bytes(s.dest), s.slices(s.count)).is_ok())
            }
            Job::Parity => contender(name, |s| {
                raid_xor::xor_parity(s.bytes(s.dest), s.slices(s.count)).is_ok()
            }),
            Job::Update => contender(name, |s| {
                raid_xor::xor_update(
                    s.bytes(s.dest),
                    s.bytes(s.pointers[0]),
                    s.bytes(s.pointers[1]),
                )
                .is_ok()
            }),
            Job::Check => contender(name, |s| raid_xor::xor_check(s.slices(s.count + 1)).is_ok()),
        }
    };
    Contender { prepare: Box::new(move || raid_xor::xor_force(template)), ..through }
}

/// The soft-float static library, with the template of this name forced.
fn c(job: Job, template: &str, lib: Libraries) -> Contender {
    let (name, template) = ("raid-xor, from C", CString::new(template).expect("a plain name"));
    // SAFETY: a stripe lists `count + 1` buffers of `len` bytes, and the name is a C string.
    unsafe {
        let through = match job {
            Job::Gen => contender(name, move |s| {
                (lib.c_gen)(s.dest, s.pointers.as_ptr(), s.count, s.len) == 0
            }),
            Job::Parity => contender(name, move |s| {
                (lib.c_parity)(s.dest, s.pointers.as_ptr(), s.count, s.len) == 0
            }),
            Job::Update => contender(name, move |s| {
                (lib.c_update)(s.dest, s.pointers[0], s.pointers[1], s.len) == 0
            }),
            Job::Check => contender(name, move |s| {
                (lib.c_check)(s.pointers.as_ptr(), s.count + 1, s.len, null_mut()) == 0
            }),
        };
        Contender {
            prepare: Box::new(move || assert_eq!((lib.c_force)(template.as_ptr()), 0)),
            ..through
        }
    }
}

/// Linux has only `xor_gen`; md and btrfs build the other jobs round it like this.
fn linux<const STYLE: Style>(cell: &Cell, lib: Libraries) -> Contender {
    let name = if STYLE == SSE_PREFETCH { "Linux-style, prefetch" } else { "Linux-style" };
    // SAFETY: a stripe's buffers are distinct and `len` long, and `for_cell` picks a style that the
    // CPU has.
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

fn against_every_peer<const STYLE: Style>(cell: &Cell, ours: Contender, lib: Libraries) -> Field {
    let peers = [Some(linux::<STYLE>(cell, lib)), isal(cell, lib), rusty_erasure(cell)];
    // SAFETY: a stripe lists `count + 1` buffers of `len` bytes, and the CPU has this style.
    let read = |s: &Stripe| unsafe {
        linux_style::is_zero::<STYLE>(s.pointers.as_ptr(), s.count + 1, s.len)
    };
    Field {
        ours,
        peers: peers.into_iter().flatten().collect(),
        limit: Some(contender("read only", read)),
    }
}

/// `G`, opened for jobs from `MIN` bytes.
#[derive(Default)]
struct Wrapped<G, const MIN: usize>(G);

// SAFETY: `G` does the work.
unsafe impl<G: FpuGuard + Unpin, const MIN: usize> FpuGuard for Wrapped<G, MIN> {
    const MIN_SECTION_BYTES: usize = MIN;

    fn supports(registers: RegisterSet) -> bool {
        G::supports(registers)
    }

    #[inline(always)]
    unsafe fn begin(self: Pin<&mut Self>, registers: RegisterSet) -> bool {
        // SAFETY: the same contract.
        unsafe { Pin::new(&mut self.get_mut().0).begin(registers) }
    }

    #[inline(always)]
    unsafe fn end(self: Pin<&mut Self>, registers: RegisterSet) {
        // SAFETY: the same contract.
        unsafe { Pin::new(&mut self.get_mut().0).end(registers) }
    }
}

/// The template of this name, or else init's choice.
fn template<G: FpuGuard>(name: Option<&str>) -> Option<&'static XorBlockTemplate> {
    let registry = Registry::new();
    registry.arch_init::<G>(Cpu::detect());
    name.map_or(Some(registry.active()), |name| registry.find(name))
}

/// `None` if this CPU cannot run the cell.
pub fn for_cell(cell: &Cell, lib: Libraries) -> Option<Field> {
    let unguarded = template::<HostFpu>(cell.template)?;
    let ours = match cell.suite {
        Suite::Guard | Suite::Short => rust("raid-xor", cell.job, template::<SavingFpu>(None)?),
        Suite::Generic | Suite::C => c(cell.job, unguarded.name(), lib),
        _ => rust("raid-xor", cell.job, unguarded),
    };
    let peers = match cell.suite {
        Suite::Guard if !xsave::is_available() => return None,
        Suite::Guard | Suite::Grid | Suite::MdScan | Suite::Random | Suite::Kunit => {
            return match unguarded.name() {
                "avx512" => Some(against_every_peer::<AVX512>(cell, ours, lib)),
                _ => Cpu::detect()
                    .features()
                    .contains(Features::AVX)
                    .then(|| against_every_peer::<AVX>(cell, ours, lib)),
            };
        }
        Suite::Patch => vec![rust("raid-xor avx", cell.job, template::<HostFpu>(Some("avx"))?)],
        Suite::Avx => vec![linux::<AVX>(cell, lib)],
        Suite::Sse if unguarded.name() == "sse" => vec![linux::<SSE>(cell, lib)],
        Suite::Sse => vec![linux::<SSE_PREFETCH>(cell, lib)],
        Suite::Generic => vec![contender("byte loop", move |s| {
            // SAFETY: a stripe lists `count` sources of `len` bytes, apart from `dest`.
            unsafe { (lib.byte_loop)(s.dest, s.pointers.as_ptr(), s.count, s.len) };
            true
        })],
        Suite::Short => vec![
            rust("always guarded", cell.job, template::<Wrapped<SavingFpu, 0>>(None)?),
            rust("never guarded", cell.job, template::<HostFpu>(Some("32regs"))?),
        ],
        Suite::C => vec![rust(
            "raid-xor, from Rust",
            cell.job,
            template::<Wrapped<HostFpu, { SavingFpu::MIN_SECTION_BYTES }>>(None)?,
        )],
    };
    Some(Field { ours, peers, limit: None })
}
