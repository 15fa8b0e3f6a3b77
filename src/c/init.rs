//! Gets the CPUs ready, and chooses a template under each kind of guard.

use core::ffi::c_int;
use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::Relaxed;

#[cfg(not(feature = "hosted"))]
pub(crate) use raid_xor::KernelFpu as StockFpu;
#[cfg(feature = "hosted")]
pub(crate) use raid_xor::shim::HostFpu as StockFpu;
use raid_xor::{Cpu, Features, FpuGuard};

use crate::guard::{Guard, XorGuard};
use crate::report;
use crate::status::status;

/// The [`Features`] that the kernel has vouched for, where it alone can know. If none, init detects.
static ASSUMED: AtomicU32 = AtomicU32::new(0);

pub(crate) fn this_cpu() -> Cpu {
    let assumed = Features::from_bits_retain(ASSUMED.load(Relaxed));
    // SAFETY: each function that sets `ASSUMED` has its caller promise the features.
    if assumed.is_empty() { Cpu::detect() } else { unsafe { Cpu::assume(assumed) } }
}

fn init<G: FpuGuard>() {
    report::XOR.publish(&raid_xor::arch_xor_init_with::<G>(this_cpu()));
}

/// Gives this CPU's vector unit to the guard alone.
///
/// # Safety
///
/// A kernel must call it with privilege, and keep the promises that `raid_xor.h` lists for it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn raid_xor_enable_this_cpu() {
    if !cfg!(feature = "hosted") {
        // SAFETY: this is a kernel, and the header asks of it all that this function does.
        unsafe { raid_xor::KernelFpu::enable_this_cpu() }
    }
}

/// Turns this CPU's vector unit on for all code, user programs included.
///
/// # Safety
///
/// A kernel must call it with privilege, and nothing in it may rely on the unit being off.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn raid_xor_enable_for_all_code() {
    if !cfg!(feature = "hosted") {
        // SAFETY: this is a privileged kernel, which does not need the unit off.
        unsafe { raid_xor::KernelFpu::enable_for_all_code() }
    }
}

/// Has the stock guard stop asking each CPU whether its vector state is on.
///
/// # Safety
///
/// In a kernel, every CPU that runs a job from now on must be set up just as this one is now.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn raid_xor_assume_all_cpus_enabled() {
    if !cfg!(feature = "hosted") {
        // SAFETY: this is a kernel, which has promised that all its CPUs are set up alike.
        unsafe { raid_xor::KernelFpu::assume_all_cpus_enabled() }
    }
}

/// Tells init that the machine has RISC-V's vector extension.
///
/// # Safety
///
/// Every hart must have version 1.0 of V, and run in the mode that the guard is for.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn raid_xor_assume_riscv_v() {
    if cfg!(target_arch = "riscv64") {
        ASSUMED.store(Features::V.bits(), Relaxed);
    }
}

/// Tells init that the machine has PowerPC's AltiVec.
///
/// # Safety
///
/// Every CPU must have it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn raid_xor_assume_altivec() {
    if cfg!(target_arch = "powerpc64") {
        ASSUMED.store(Features::ALTIVEC.bits(), Relaxed);
    }
}

/// Chooses a template, to run under the stock guard, or in a user program under none.
#[unsafe(no_mangle)]
pub extern "C" fn raid_xor_init() {
    init::<StockFpu>();
}

/// Chooses a template, to run under the stock guard for M-mode.
///
/// # Safety
///
/// Every job must run in M-mode.
#[cfg(target_arch = "riscv64")]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn raid_xor_init_riscv_m_mode() {
    init::<raid_xor::MachineFpu>();
}

/// Chooses a template, to run under the kernel's own guard.
///
/// # Safety
///
/// `guard` must be null, or lead to a guard that keeps the promises in `raid_xor.h`. No call with a
/// different guard may run at the same time.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn raid_xor_init_with_guard(guard: *const Guard) -> c_int {
    // SAFETY: the guard is null or sound, and no different one is being installed.
    status(|| unsafe { XorGuard::install(guard) }.map(|()| init::<XorGuard>()))
}
