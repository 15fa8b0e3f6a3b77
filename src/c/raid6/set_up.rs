//! Chooses a RAID 6 template: by init under each kind of guard, or by name.

use core::ffi::{CStr, c_char, c_int};
use core::ptr;

use raid_xor::{FpuGuard, raid6};

use crate::arguments::require_not_null;
use crate::guard::{Guard, Raid6Guard};
use crate::init::{StockFpu, this_cpu};
use crate::report;
use crate::status::{RAID_XOR_ERR_NAME, status};

fn init<G: FpuGuard>() {
    report::RAID6.publish(&raid6::init::<G>(this_cpu()));
}

/// Chooses a template, to run under the stock guard, or in a user program under none.
#[unsafe(no_mangle)]
pub extern "C" fn raid_xor_raid6_init() {
    init::<StockFpu>();
}

/// Chooses a template, to run under the stock guard for M-mode.
///
/// # Safety
///
/// Every job must run in M-mode.
#[cfg(target_arch = "riscv64")]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn raid_xor_raid6_init_riscv_m_mode() {
    init::<raid_xor::MachineFpu>();
}

/// Chooses a template, to run under the kernel's own guard.
///
/// # Safety
///
/// `guard` must be null, or lead to a guard that keeps the promises in `raid_xor.h`. No call with a
/// different guard may run at the same time.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn raid_xor_raid6_init_with_guard(guard: *const Guard) -> c_int {
    // SAFETY: the guard is null or sound, and no different one is being installed.
    status(|| unsafe { Raid6Guard::install(guard) }.map(|()| init::<Raid6Guard>()))
}

/// The name of the template in use.
#[unsafe(no_mangle)]
pub extern "C" fn raid_xor_raid6_active_name() -> *const c_char {
    raid6::active().c_name().as_ptr()
}

/// The name of each template that can run here, and then null.
#[unsafe(no_mangle)]
pub extern "C" fn raid_xor_raid6_template_name(index: usize) -> *const c_char {
    raid6::templates().nth(index).map_or(ptr::null(), |template| template.c_name().as_ptr())
}

/// Switches at once to the template of this name.
///
/// # Safety
///
/// `name` must be null or a C string.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn raid_xor_raid6_force(name: *const c_char) -> c_int {
    status(|| {
        require_not_null(name)?;
        // SAFETY: `name` is not null, and so is a C string.
        let name = unsafe { CStr::from_ptr(name) };
        let template = raid6::templates().find(|template| template.c_name() == name);
        template.map(raid6::force).ok_or(RAID_XOR_ERR_NAME)
    })
}
