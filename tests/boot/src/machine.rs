//! What the checks need from a machine. Each architecture's folder has a `Board` that supplies it.

use core::fmt::Debug;

use raid_xor::{Cpu, Features};

use crate::command_line::set_up_with;

/// The guard that the crate supplies for this kernel's privilege level.
#[cfg(not(feature = "machine-mode"))]
pub type StockGuard = raid_xor::KernelFpu;
#[cfg(feature = "machine-mode")]
pub type StockGuard = raid_xor::MachineFpu;

/// Turns the unit on for all code, unless the command line says `alone` or `off`.
pub fn enable_the_unit() {
    if set_up_with("alone") {
        crate::checks::alone::enable();
    } else if !set_up_with("off") {
        // SAFETY: this is the guard's level, and nothing relies on the unit being off.
        unsafe { StockGuard::enable_for_all_code() };
    }
}

/// The boot code gives `kernel_main` a stack, with interrupts off.
pub trait Machine {
    type Registers: Registers;

    /// Whether any template here runs under a guard.
    const HAS_SECTIONS: bool = true;

    /// Like [`Self::arm_timer`], for an interrupt that cannot be masked.
    const ARM_NMI: Option<fn()> = None;

    /// Starts another CPU in `checks::second_cpu::main`.
    const START_SECOND_CPU: Option<fn()> = None;

    /// Sets up the console, the timer and the vector unit, as the command line says.
    fn set_up() -> Cpu;

    /// Override this to run other checks, or to use another guard.
    fn check(cpu: Cpu) {
        crate::checks::everything::<StockGuard>(cpu);
    }

    fn put_byte(byte: u8);

    fn power_off() -> !;

    /// Roughly nanoseconds, from any origin.
    fn now() -> u64;

    /// Asks for one interrupt in about 100 µs. Its handler calls `checks::interrupts::handle`.
    fn arm_timer();

    fn interrupts_are_on() -> bool;

    fn set_interrupts(on: bool);

    /// Calls `function(argument)` on the stack that ends at `top`.
    ///
    /// # Safety
    ///
    /// `top` must be aligned to 64 bytes, with enough unused memory below it.
    unsafe fn call_on_stack(top: *mut u8, function: extern "C" fn(*mut ()), argument: *mut ());

    /// The control registers that a guard may change, and must put back.
    fn controls() -> impl PartialEq + Debug {}

    /// The units that user code can reach now. x86-64, AArch64's EL1 and RISC-V's S-mode run a task
    /// to find out. The others read their control bits.
    fn user_reach() -> Features {
        Features::empty()
    }

    /// Calls `work` in each state that a kernel which switches lazily may leave the unit in, with
    /// live registers. Its argument says whether sections should open.
    fn in_each_lazy_state(_work: impl FnMut(bool)) {}

    /// Checks any other state that only this architecture has, and then leaves it.
    fn check_own_states() {}

    /// Gets the second CPU ready to run checks, with its unit still off.
    fn set_up_second_cpu() {}

    /// Calls `work` on the second CPU after each step of turning its unit on.
    fn in_each_early_state(mut work: impl FnMut()) {
        enable_the_unit();
        work();
    }

    /// Stops the second CPU when its work is done.
    fn halt() -> ! {
        loop {
            core::hint::spin_loop();
        }
    }
}

/// A copy of every register that a job must leave as it was.
pub trait Registers: PartialEq + Sized {
    /// How many different patterns `load` knows.
    fn patterns() -> usize {
        2
    }

    /// Puts a pattern in the registers. Vectors get theirs from [`fill_vectors`].
    fn load(pattern: usize);

    fn read() -> Self;

    /// Whether the registers hold the same after `work`.
    fn survive(pattern: usize, work: impl FnOnce()) -> bool {
        Self::load(pattern);
        let before = Self::read();
        work();
        Self::read() == before
    }

    /// The same for `work` with loops of its own, which a hard-float build may vectorise.
    fn survive_any_code(work: impl FnOnce()) -> bool {
        Self::survive(0, work)
    }
}

/// For a machine with no vector or floating-point registers.
impl Registers for () {
    fn load(_: usize) {}

    fn read() {}
}

const MARK: u8 = 0x5A;

/// Noise, with a mark at both ends of every eight bytes.
#[allow(dead_code, reason = "some machines have no vectors")]
pub fn fill_vectors(bytes: &mut [u8], seed: usize) {
    crate::oracle::fill(bytes, seed as u32);
    bytes.as_chunks_mut::<8>().0.iter_mut().for_each(|word| (word[0], word[7]) = (MARK, MARK));
}

/// Whether `memory` holds a copy of a vector that [`fill_vectors`] filled.
pub fn holds_vectors(memory: &[u8]) -> bool {
    memory.windows(16).any(|bytes| [bytes[0], bytes[7], bytes[8], bytes[15]] == [MARK; 4])
}
