//! The known templates, and the choice among them: Linux's xor-core.c.
//! It uses `template`, and names no instruction set.

#[forbid(unsafe_code)]
mod calibrate;
#[forbid(unsafe_code)]
mod calibration;
mod slot;

use core::sync::atomic::Ordering::{Relaxed, SeqCst};
use core::sync::atomic::{AtomicUsize, fence};
use core::{fmt, ptr};

pub use calibrate::CALIBRATION_SCRATCH;
pub use calibration::{Calibration, Speed};
pub(crate) use slot::{Entry, Role};
use static_assertions::{assert_impl_all, const_assert};

use self::slot::Slot;
use crate::error::XorError;
use crate::pass::keep_rolled;
use crate::template::XorBlockTemplate;
use crate::template::generic::{
    XOR_BLOCK_8REGS, XOR_BLOCK_8REGS_P, XOR_BLOCK_32REGS, XOR_BLOCK_32REGS_P,
};

/// The most rows in an architecture's table.
pub(crate) const MAX_BUILT_IN: usize = 12;
const MAX_TEMPLATES: usize = MAX_BUILT_IN + Registry::CAPACITY;
const_assert!(MAX_TEMPLATES <= u32::BITS as usize);

/// Some of a registry's templates, each in the place that it has there.
type Snapshot = [Option<&'static XorBlockTemplate>; MAX_TEMPLATES];

const VACANT: Entry = Entry { template: &XOR_BLOCK_32REGS, role: Role::Vacant };

const fn plain(template: &'static XorBlockTemplate) -> Entry {
    Entry { template, role: Role::Plain }
}

const fn candidate(template: &'static XorBlockTemplate) -> Entry {
    Entry { template, role: Role::Candidate }
}

/// A set of templates, and the active one.
///
/// The crate's free functions forward to one static registry. Make your own to keep a test, or a
/// subsystem, apart from it:
///
/// ```
/// # #[cfg(feature = "std")] {
/// use raid_xor::{Cpu, Registry, shim::HostFpu};
///
/// static XOR: Registry = Registry::new();
///
/// XOR.arch_init::<HostFpu>(Cpu::detect());
/// let mut parity = [0; 2];
/// XOR.active().xor_parity(&mut parity, &[&[1, 2], &[4, 4]])?;
/// assert_eq!(parity, [5, 6]);
/// # }
/// # Ok::<(), raid_xor::XorError>(())
/// ```
///
/// [`register`](Self::register) and [`calibrate`](Self::calibrate) take a spin lock, so do not call
/// them from an interrupt. The other methods take none.
///
/// A target with no compare-and-swap has no lock. There, if those two or
/// [`unforce`](Self::unforce) race with another change, one of the changes may be lost. Jobs stay
/// right.
pub struct Registry {
    /// A calibration makes this a [`Role::Candidate`] when it begins, and stores its winner only if
    /// that still holds. Every other change ends that role, so a stale result never overrides one.
    active: Slot,
    /// The built-in templates, then the registered ones. Of two with one name, the later counts.
    list: [Slot; MAX_TEMPLATES],
    /// Counts calibrations, so that only the newest stores its winner. Changed under the lock.
    generation: AtomicUsize,
    #[cfg(target_has_atomic = "ptr")]
    lock: spin::mutex::SpinMutex<()>,
}

assert_impl_all!(Registry: Send, Sync);

impl Registry {
    /// How many templates can be registered, beside the built-in ones.
    pub const CAPACITY: usize = 16;

    /// A registry of the generic templates, with `32regs` active.
    pub const fn new() -> Self {
        let mut list = [const { Slot::new(VACANT) }; MAX_TEMPLATES];
        list[0] = Slot::new(candidate(&XOR_BLOCK_8REGS));
        list[1] = Slot::new(candidate(&XOR_BLOCK_8REGS_P));
        list[2] = Slot::new(candidate(&XOR_BLOCK_32REGS));
        list[3] = Slot::new(candidate(&XOR_BLOCK_32REGS_P));
        Self {
            active: Slot::new(plain(&XOR_BLOCK_32REGS)),
            list,
            generation: AtomicUsize::new(0),
            #[cfg(target_has_atomic = "ptr")]
            lock: spin::mutex::SpinMutex::new(()),
        }
    }

    /// The template in use: see [`xor_active`](crate::xor_active).
    #[inline]
    pub fn active(&self) -> &'static XorBlockTemplate {
        self.active.load().template
    }

    /// Adds a candidate: see [`xor_register`](crate::xor_register).
    pub fn register(&self, template: &'static XorBlockTemplate) -> Result<(), XorError> {
        template.self_test().inspect_err(|error| self.withdraw_if_wrong(template, error))?;
        self.locked(|| {
            let registered = self.slots().get(MAX_BUILT_IN..).unwrap_or_default();
            let is_vacant = |slot: &&Slot| slot.load().role == Role::Vacant;
            let is_namesake =
                |slot: &&Slot| !is_vacant(slot) && slot.load().template.name() == template.name();
            let slot = registered.iter().find(is_namesake).or(registered.iter().find(is_vacant));
            let slot = slot.ok_or(XorError::RegistryFull)?;
            if slot.load() != candidate(template) {
                slot.store(candidate(template));
                self.active.update(|old| (old.role != Role::Forced).then_some(plain(template)));
            }
            Ok(())
        })
    }

    /// Overrides every other choice: see [`xor_force`](crate::xor_force).
    pub fn force(&self, template: &'static XorBlockTemplate) {
        self.active.store(Entry { template, role: Role::Forced });
    }

    /// Lifts a force: see [`xor_unforce`](crate::xor_unforce).
    pub fn unforce(&self) {
        self.active.update(|old| (old.role == Role::Forced).then_some(plain(old.template)));
    }

    /// Every usable template: see [`xor_templates`](crate::xor_templates).
    pub fn templates(&self) -> impl Iterator<Item = &'static XorBlockTemplate> + use<> {
        let mut snapshot = [None; MAX_TEMPLATES];
        self.copy_list(&mut snapshot, false);
        let mut places = 0..MAX_TEMPLATES;
        core::iter::from_fn(move || places.find_map(|place| *snapshot.get(place)?))
    }

    /// The usable template of this name: see [`xor_find`](crate::xor_find).
    pub fn find(&self, name: &str) -> Option<&'static XorBlockTemplate> {
        let mut entries = self.slots().iter().rev().map(Slot::load);
        let found = entries.find(|it| it.role != Role::Vacant && it.template.name() == name);
        found.map(|entry| entry.template)
    }

    /// Picks the fastest candidate: see [`calibrate_xor_blocks`](crate::calibrate_xor_blocks).
    pub fn calibrate(
        &self,
        mut now_ns: impl FnMut() -> u64,
        scratch: &mut [u8],
    ) -> Result<Calibration, XorError> {
        let len = scratch.len();
        let Some(scratch) = scratch.first_chunk_mut() else {
            return Err(XorError::ScratchTooSmall { len, needed: CALIBRATION_SCRATCH });
        };
        // The report is made last, so that it is not on the stack twice while templates run.
        let mut candidates = [None; MAX_TEMPLATES];
        let generation = self.begin_calibration(&mut candidates);
        let failed = self.self_test(&candidates, scratch);
        self.finish_calibration(generation, &candidates, failed, &mut now_ns, scratch)
    }

    /// Lists the candidates, unless a template is forced, and returns this calibration's number.
    #[inline(never)]
    fn begin_calibration(&self, candidates: &mut Snapshot) -> usize {
        let generation = self.locked(|| {
            self.active.update(|old| (old.role != Role::Forced).then_some(candidate(old.template)));
            let generation = self.generation.load(Relaxed).wrapping_add(1);
            self.generation.store(generation, Relaxed);
            generation
        });
        if self.active.load().role != Role::Forced {
            self.copy_list(candidates, true);
        }
        generation
    }

    /// Returns a bit for the place of each candidate that fails.
    #[inline(never)]
    fn self_test(&self, candidates: &Snapshot, scratch: &mut [u8]) -> u32 {
        let mut failed = 0;
        for (place, candidate) in (0..u32::BITS).zip(keep_rolled(&candidates[..])) {
            let Some(template) = candidate else { continue };
            if let Err(error) = template.self_test_in(scratch) {
                self.withdraw_if_wrong(template, &error);
                failed |= 1 << place;
            }
        }
        failed
    }

    /// No lock is held while the clock or a template runs.
    #[inline(never)]
    fn finish_calibration(
        &self,
        generation: usize,
        candidates: &Snapshot,
        failed: u32,
        now_ns: &mut dyn FnMut() -> u64,
        scratch: &mut [u8; CALIBRATION_SCRATCH],
    ) -> Result<Calibration, XorError> {
        let mut speeds = [Speed::Unmeasured; MAX_TEMPLATES];
        calibrate::measure(candidates, failed, &mut speeds, now_ns, scratch);
        self.locked(|| {
            // It may have been withdrawn since its self-test here.
            let is_listed = |it: &&XorBlockTemplate| {
                self.find(it.name()).is_some_and(|listed| ptr::eq(listed, *it))
            };
            let winner = calibration::winner(candidates, &speeds).filter(is_listed);
            let newest = self.generation.load(Relaxed) == generation;
            self.active.update(|old| {
                (newest && old.role == Role::Candidate)
                    .then(|| plain(winner.unwrap_or(old.template)))
            });
        });
        Calibration::report(candidates, &speeds, self.active())
    }

    /// Replaces the built-in templates with `row(0)`, `row(1)` and so on, and switches to `chosen`.
    /// It uses only plain loads and stores.
    pub(crate) fn install(&self, row: &dyn Fn(usize) -> Option<Entry>, chosen: Entry) {
        let built_in = || (0..MAX_BUILT_IN).zip(self.slots());
        loop {
            built_in().for_each(|(index, slot)| slot.store(row(index).unwrap_or(VACANT)));
            self.active.store(chosen);
            // Racing inits could leave a mix of two tables. Each goes on until it sees its own whole.
            fence(SeqCst);
            let intact =
                built_in().all(|(index, slot)| slot.load() == row(index).unwrap_or(VACANT));
            if intact && ptr::eq(self.active(), chosen.template) {
                return;
            }
        }
    }

    /// Makes sure that a template which gave a wrong answer is neither found nor chosen again.
    fn withdraw_if_wrong(&self, template: &XorBlockTemplate, error: &XorError) {
        if !matches!(error, XorError::SelfTestFailed { .. }) {
            return;
        }
        let is_it = |entry: Entry| ptr::eq(entry.template, template);
        let fallback = |old| Entry { template: &XOR_BLOCK_32REGS, ..old };
        self.locked(|| {
            for slot in self.slots() {
                slot.update(|old| is_it(old).then_some(VACANT));
            }
            self.active
                .update(|old| (is_it(old) && old.role != Role::Forced).then(|| fallback(old)));
        });
    }

    fn copy_list(&self, snapshot: &mut Snapshot, only_candidates: bool) {
        for (index, slot) in self.slots().iter().enumerate() {
            let Entry { template, role } = slot.load();
            if role == Role::Vacant {
                continue;
            }
            for earlier in keep_rolled(&mut snapshot[..]) {
                earlier.take_if(|namesake| namesake.name() == template.name());
            }
            if let Some(place) = snapshot.get_mut(index) {
                *place = (role == Role::Candidate || !only_candidates).then_some(template);
            }
        }
    }

    fn slots(&self) -> &[Slot] {
        keep_rolled(&self.list[..])
    }

    fn locked<R>(&self, work: impl FnOnce() -> R) -> R {
        #[cfg(target_has_atomic = "ptr")]
        let _held = self.lock.lock();
        work()
    }
}

impl Default for Registry {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Registry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Registry").field("active", self.active()).finish_non_exhaustive()
    }
}
