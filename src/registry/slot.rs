//! A template and its role in one atomic word, so that the two always change together.

use core::ptr;
use core::sync::atomic::AtomicPtr;
use core::sync::atomic::Ordering::{Acquire, Release};

use static_assertions::const_assert;

use crate::template::XorBlockTemplate;

/// A template's alignment leaves these bits of its address free.
const ROLE_BITS: usize = 0b11;
const_assert!(align_of::<XorBlockTemplate>() > ROLE_BITS);

/// What a slot says of its template.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// It is usable, but neither forced nor a candidate.
    Plain = 0,
    /// In the list: calibration times it. As the active one: a calibration may replace it.
    Candidate = 1,
    /// Neither registration nor calibration may replace it.
    Forced = 2,
    /// The slot is free, and its template means nothing.
    Vacant = 3,
}

#[derive(Clone, Copy)]
pub(crate) struct Entry {
    pub(crate) template: &'static XorBlockTemplate,
    pub(crate) role: Role,
}

impl Entry {
    const fn packed(self) -> *mut XorBlockTemplate {
        ptr::from_ref(self.template).cast_mut().wrapping_byte_add(self.role as usize)
    }
}

impl PartialEq for Entry {
    fn eq(&self, other: &Self) -> bool {
        self.packed() == other.packed()
    }
}

// Invariant: the pointer is a packed `Entry`.
pub(super) struct Slot(AtomicPtr<XorBlockTemplate>);

impl Slot {
    pub(super) const fn new(entry: Entry) -> Self {
        Self(AtomicPtr::new(entry.packed()))
    }

    #[inline(always)]
    pub(super) fn load(&self) -> Entry {
        // `Acquire` makes a template that was built at run time visible.
        let packed = self.0.load(Acquire);
        let role = match packed.addr() & ROLE_BITS {
            0 => Role::Plain,
            1 => Role::Candidate,
            2 => Role::Forced,
            _ => Role::Vacant,
        };
        // SAFETY: without the role's bits, this is the `&'static` that was packed.
        Entry { template: unsafe { &*packed.map_addr(|address| address & !ROLE_BITS) }, role }
    }

    /// A plain store, which works with the MMU off and on every CPU.
    pub(super) fn store(&self, entry: Entry) {
        self.0.store(entry.packed(), Release);
    }

    /// Replaces the entry with what `change` makes of it, if anything. A racing [`Self::store`] is
    /// never lost, except on a target with no compare-and-swap.
    pub(super) fn update(&self, change: impl Fn(Entry) -> Option<Entry>) {
        loop {
            let old = self.load();
            let Some(new) = change(old) else { return };
            if self.replace(old, new) {
                return;
            }
        }
    }

    #[cfg(target_has_atomic = "ptr")]
    fn replace(&self, old: Entry, new: Entry) -> bool {
        use core::sync::atomic::Ordering::AcqRel;
        self.0.compare_exchange(old.packed(), new.packed(), AcqRel, Acquire).is_ok()
    }

    #[cfg(not(target_has_atomic = "ptr"))]
    fn replace(&self, _: Entry, new: Entry) -> bool {
        self.store(new);
        true
    }
}
