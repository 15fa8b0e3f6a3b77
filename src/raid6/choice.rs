//! Chooses a template for this CPU and guard, and remembers which others can run.

use core::sync::atomic::AtomicPtr;
use core::sync::atomic::Ordering::{Acquire, Release};
use core::{fmt, ptr};

use super::Template;
use super::int::INT;
use crate::arch::{Choice, Native, Offered, Offers};
use crate::cpu::{Cpu, Features};
use crate::fpu::{FpuGuard, NoGuard};

/// The most SIMD templates that an architecture has.
const MAX_SIMD: usize = 4;

// Invariant: each of these is null or a `&'static Template`, and `ACTIVE` is never null. Any template
// that was ever usable stays so, and therefore racing inits need no lock.
static ACTIVE: AtomicPtr<Template> = AtomicPtr::new(ptr::from_ref(&INT).cast_mut());
static USABLE: [AtomicPtr<Template>; MAX_SIMD] =
    [const { AtomicPtr::new(ptr::null_mut()) }; MAX_SIMD];

impl Offered for Template {
    const LAST_RESORT: &'static Self = &INT;

    fn name(&self) -> &'static str {
        self.name()
    }
}

/// Chooses the best template that `cpu` can run under the guard `G`, and makes it active. Until then,
/// integer code runs. Any earlier choice is replaced, even a forced one.
///
/// Call it once at boot, where you would call [`arch_xor_init`](crate::arch_xor_init), whose list of
/// what you must ensure applies here too. The two are independent: call both if you use both. It
/// reads no clock and takes no lock.
///
/// ```
/// use raid_xor::{Cpu, KernelFpu, raid6};
///
/// println!("{}", raid6::init::<KernelFpu>(Cpu::detect()));
/// ```
pub fn init<G: FpuGuard>(cpu: Cpu) -> Report {
    const { assert!(<Native as Offers<G>>::RAID6.len() <= MAX_SIMD) };
    let choice = Choice { table: <Native as Offers<G>>::RAID6, facts: cpu.facts().under::<G>() };
    for (index, slot) in USABLE.iter().enumerate() {
        slot.store(choice.usable(index).map_or(ptr::null(), ptr::from_ref).cast_mut(), Release);
    }
    force(choice.best());
    Report(choice)
}

/// [`init`] for code that needs no guard: a `no_std` user task, or a kernel that saves vector state at
/// every entry and switches it with every task.
///
/// # Safety
///
/// Wherever a job runs, `cpu`'s features must be switched on, and vector registers must be the running
/// code's own to change, as they are in a user program.
// Otherwise the loops are compiled into this crate, whether or not anything calls them.
#[inline]
pub unsafe fn init_unguarded(cpu: Cpu) -> Report {
    init::<NoGuard>(cpu)
}

/// The template that the jobs use now.
#[inline(always)]
pub fn active() -> &'static Template {
    // SAFETY: it is always a `&'static Template`.
    unsafe { &*ACTIVE.load(Acquire) }
}

/// Every template that the latest [`init`] found this CPU and guard can run, worst first. The first
/// is always `int`.
pub fn templates() -> impl Iterator<Item = &'static Template> {
    // SAFETY: each is null or a `&'static Template`.
    let simd = USABLE.iter().filter_map(|slot| unsafe { slot.load(Acquire).as_ref() });
    core::iter::once(&INT).chain(simd)
}

/// Switches to `template` at once. Jobs under way on other CPUs are not disturbed.
///
/// ```
/// use raid_xor::raid6;
///
/// if let Some(template) = raid6::templates().find(|template| template.name() == "int") {
///     raid6::force(template);
/// }
/// assert_eq!(raid6::active().name(), "int");
/// ```
pub fn force(template: &'static Template) {
    ACTIVE.store(ptr::from_ref(template).cast_mut(), Release);
}

/// What [`init`] chose, and why it chose nothing better. Print it:
///
/// ```text
/// raid6: usable CPU features: SSE SSSE3 AVX AVX2
/// raid6: not using avx512-gfni: CPU does not report GFNI AVX-512
/// raid6: not using avx2-gfni: CPU does not report GFNI
/// raid6: using avx2
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Report(pub(crate) Choice<Template>);

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.explain("raid6", Features::FOR_RAID6, f)?;
        write!(f, "raid6: using {}", self.0.best().name())
    }
}
