//! The known templates, and the choice among them.

pub(crate) mod active;
pub(crate) mod calibrate;

use core::{fmt, ptr};

use spin::mutex::SpinMutex;
use static_assertions::assert_impl_all;

use crate::error::XorError;
use crate::registry::active::Active;
use crate::registry::calibrate::{CALIBRATION_SCRATCH, Calibration, MAX_TEMPLATES};
use crate::template::XorBlockTemplate;
use crate::template::generic::{GENERIC, XOR_BLOCK_32REGS};

/// The generic templates, and up to five SIMD ones.
pub(crate) const MAX_BUILT_IN: usize = 9;

/// Why a template is in the registry.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    /// Built in and usable, but passed over: it can be found by name.
    Listed,
    /// Built in, and a candidate for calibration.
    Candidate,
    /// Registered by the embedder, and so a candidate.
    Registered,
}

#[derive(Clone, Copy)]
pub(crate) struct Entry {
    pub(crate) template: &'static XorBlockTemplate,
    pub(crate) role: Role,
}

#[derive(Clone, Copy)]
struct Entries {
    /// The built-in templates, then the registered ones in order.
    slots: [Option<Entry>; MAX_TEMPLATES],
    /// Counts changes, so that a calibration can tell that it is out of date.
    generation: usize,
}

impl Entries {
    /// Of two entries with one name, only the later counts.
    fn into_iter(self) -> impl Iterator<Item = Entry> {
        (0..MAX_TEMPLATES).filter_map(move |index| {
            let (entry, later) = self.slots.get(index..)?.split_first()?;
            let entry = (*entry)?;
            let name = entry.template.name();
            later.iter().flatten().all(|other| other.template.name() != name).then_some(entry)
        })
    }
}

/// A set of templates and the one in use.
///
/// The crate's free functions forward to one static registry. Make your own to keep a test, or a
/// subsystem, apart from it:
///
/// ```
/// use raid_xor::{Cpu, Registry, shim::HostFpu};
///
/// static XOR: Registry = Registry::new();
///
/// XOR.arch_init::<HostFpu>(Cpu::detect());
/// let mut parity = [0; 2];
/// XOR.active().xor_parity(&mut parity, &[&[1, 2], &[4, 4]])?;
/// assert_eq!(parity, [5, 6]);
/// # Ok::<(), raid_xor::XorError>(())
/// ```
///
/// [`active`](Self::active) and [`force`](Self::force) take no lock, and may be called from an
/// interrupt. The other methods take a spin lock briefly, and may not.
pub struct Registry {
    active: Active,
    entries: SpinMutex<Entries>,
}

assert_impl_all!(Registry: Send, Sync);

impl Registry {
    /// How many templates can be registered, beside the built-in ones.
    pub const CAPACITY: usize = MAX_TEMPLATES - MAX_BUILT_IN;

    /// A registry of the generic templates, with `32regs` in use.
    pub const fn new() -> Self {
        let mut slots = [None; MAX_TEMPLATES];
        let mut index = 0;
        while index < GENERIC.len() {
            slots[index] = Some(Entry { template: GENERIC[index], role: Role::Candidate });
            index += 1;
        }
        Self {
            active: Active::new(&XOR_BLOCK_32REGS),
            entries: SpinMutex::new(Entries { slots, generation: 0 }),
        }
    }

    /// The template in use: see [`xor_active`](crate::xor_active).
    #[inline]
    pub fn active(&self) -> &'static XorBlockTemplate {
        self.active.get()
    }

    /// Adds a candidate: see [`xor_register`](crate::xor_register).
    pub fn register(&self, template: &'static XorBlockTemplate) -> Result<(), XorError> {
        template.self_test()?;
        let mut entries = self.entries.lock();
        let slot = entries
            .slots
            .iter_mut()
            .skip(MAX_BUILT_IN)
            .find(|slot| slot.is_none_or(|entry| entry.template.name() == template.name()))
            .ok_or(XorError::RegistryFull)?;
        let earlier = slot.replace(Entry { template, role: Role::Registered });
        if earlier.is_none_or(|entry| !ptr::eq(entry.template, template)) {
            entries.generation = entries.generation.wrapping_add(1);
            self.active.offer(template);
        }
        Ok(())
    }

    /// Overrides every other choice: see [`xor_force`](crate::xor_force).
    pub fn force(&self, template: &'static XorBlockTemplate) {
        self.active.force(template);
    }

    /// Every usable template: see [`xor_templates`](crate::xor_templates).
    pub fn templates(&self) -> impl Iterator<Item = &'static XorBlockTemplate> + use<> {
        self.snapshot().into_iter().map(|entry| entry.template)
    }

    /// The usable template of this name: see [`xor_find`](crate::xor_find).
    pub fn find(&self, name: &str) -> Option<&'static XorBlockTemplate> {
        self.templates().find(|template| template.name() == name)
    }

    /// Picks the fastest candidate: see [`calibrate_xor_blocks`](crate::calibrate_xor_blocks).
    pub fn calibrate(
        &self,
        now_ns: impl FnMut() -> u64,
        scratch: &mut [u8],
    ) -> Result<Calibration, XorError> {
        let too_small =
            XorError::ScratchTooSmall { len: scratch.len(), needed: CALIBRATION_SCRATCH };
        let scratch = scratch.first_chunk_mut().ok_or(too_small)?;
        if self.active.is_forced() {
            return Ok(Calibration::skipped(self.active()));
        }
        let measured = self.snapshot();
        let candidates = measured
            .into_iter()
            .filter(|entry| entry.role != Role::Listed)
            .map(|entry| entry.template);
        let report = Calibration::measure(candidates, self.active(), now_ns, scratch);
        let entries = self.entries.lock();
        if entries.generation == measured.generation {
            self.active.offer(report.chosen());
        }
        Ok(report.overruled_by(self.active()))
    }

    /// Replaces the built-in templates, and switches to the last candidate among them.
    pub(crate) fn install(&self, mut built_in: impl Iterator<Item = Entry>, forced: bool) {
        let mut chosen = &XOR_BLOCK_32REGS;
        let mut entries = self.entries.lock();
        for slot in entries.slots.iter_mut().take(MAX_BUILT_IN) {
            *slot = built_in.next();
            if let Some(Entry { template, role: Role::Candidate }) = *slot {
                chosen = template;
            }
        }
        entries.generation = entries.generation.wrapping_add(1);
        if forced { self.active.force(chosen) } else { self.active.reset(chosen) }
    }

    /// A copy, so that no lock is held while a clock or a template runs.
    fn snapshot(&self) -> Entries {
        *self.entries.lock()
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
