//! The template in use, and whether it was forced, in one atomic word.

use core::ptr;
use core::sync::atomic::AtomicPtr;
use core::sync::atomic::Ordering::{AcqRel, Acquire, Release};

use static_assertions::const_assert;

use crate::template::XorBlockTemplate;

/// The pointer's spare low bit. One word means that no calibration can undo a racing force.
const FORCED: usize = 1;
const_assert!(align_of::<XorBlockTemplate>() > FORCED);

/// Invariant: with [`FORCED`] cleared, the pointer is a `&'static XorBlockTemplate`.
pub(crate) struct Active(AtomicPtr<XorBlockTemplate>);

const fn untagged(template: &'static XorBlockTemplate) -> *mut XorBlockTemplate {
    ptr::from_ref(template).cast_mut()
}

impl Active {
    pub(crate) const fn new(template: &'static XorBlockTemplate) -> Self {
        Self(AtomicPtr::new(untagged(template)))
    }

    #[inline(always)]
    pub(crate) fn get(&self) -> &'static XorBlockTemplate {
        // SAFETY: the invariant; `Acquire` makes a template built at run time visible.
        unsafe { &*self.0.load(Acquire).map_addr(|address| address & !FORCED) }
    }

    pub(crate) fn is_forced(&self) -> bool {
        self.0.load(Acquire).addr() & FORCED != 0
    }

    pub(crate) fn force(&self, template: &'static XorBlockTemplate) {
        self.0.store(untagged(template).map_addr(|address| address | FORCED), Release);
    }

    /// Switches to `template`, and lifts any force.
    pub(crate) fn reset(&self, template: &'static XorBlockTemplate) {
        self.0.store(untagged(template), Release);
    }

    /// Switches to `template`, unless one is forced.
    pub(crate) fn offer(&self, template: &'static XorBlockTemplate) {
        _ = self.0.fetch_update(AcqRel, Acquire, |current| {
            (current.addr() & FORCED == 0).then_some(untagged(template))
        });
    }
}
