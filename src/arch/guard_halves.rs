//! The two halves of the stock guard, which each architecture writes in its `control.rs` and
//! `save.rs`. A section is `enter`, `save`, the job, `restore` and `leave`.
//!
//! The defaults lend nothing. They make `()` both halves where there is no vector unit.

use core::sync::atomic::AtomicBool;
use core::sync::atomic::Ordering::Relaxed;

use crate::fpu::RegisterSet;

/// The kernel's word that no higher level traps the unit, though it is off outside sections.
/// Without that word, the guard only uses a unit that init found on.
pub(super) static UNIT_IS_GIVEN: AtomicBool = AtomicBool::new(false);

/// The half that needs privilege. Its value is what `enter` found, for `leave` to put back.
pub(crate) trait ControlsUnit: Default {
    /// Why this CPU, at this privilege level, cannot lend `registers`, and what would help.
    fn refusal(_registers: RegisterSet) -> Option<&'static str> {
        None
    }

    /// Lets sections use the unit, and opens nothing to user programs.
    ///
    /// # Safety
    ///
    /// A kernel must be at the guard's privilege level, and keep the promises that
    /// [`KernelFpu::enable_this_cpu`](super::KernelFpu::enable_this_cpu) lists.
    unsafe fn enable_this_cpu() {
        UNIT_IS_GIVEN.store(true, Relaxed);
    }

    /// Turns the unit on, and leaves it on. In a user program it does nothing.
    ///
    /// # Safety
    ///
    /// A kernel must be at the guard's privilege level, and nothing may rely on the unit being off.
    unsafe fn enable_for_all_code() {}

    /// Drops any test that a section makes only for the sake of a CPU that is not set up.
    ///
    /// # Safety
    ///
    /// From now on, every CPU that runs a job must have its unit set up as this one has.
    unsafe fn assume_all_cpus_enabled() {}

    /// Masks interrupts, switches the unit on, and says whether `registers` can now be saved.
    ///
    /// # Safety
    ///
    /// The caller must be at the guard's privilege level, on a CPU that has `registers`. `self` must
    /// be fresh from `default`, and `leave` must follow, whatever the result.
    unsafe fn enter(&mut self, _registers: RegisterSet) -> bool {
        false
    }

    /// Puts back all that `enter` changed.
    ///
    /// # Safety
    ///
    /// It must follow `enter`, once, with any saved registers already restored.
    unsafe fn leave(&self) {}
}

/// The half that needs no privilege. Its value is the room for the registers.
pub(crate) trait SavesRegisters {
    const UNINIT: Self;

    /// Whether it can save `registers`. It runs at init, and so is the place for slow questions to
    /// the hardware.
    fn prepare_for(_registers: RegisterSet) -> bool {
        false
    }

    /// Saves the registers, or declines and leaves them as they were.
    ///
    /// # Safety
    ///
    /// The CPU must have `registers`, and `prepare_for` must have accepted them. In a kernel,
    /// [`ControlsUnit::enter`] must have returned `true`.
    unsafe fn save(&mut self, _registers: RegisterSet) -> bool {
        false
    }

    /// Puts the registers back.
    ///
    /// # Safety
    ///
    /// It must follow a `save` of the same registers that returned `true`, with the unit still on.
    unsafe fn restore(&mut self, _registers: RegisterSet) {}
}

impl ControlsUnit for () {}

impl SavesRegisters for () {
    const UNINIT: Self = ();
}
