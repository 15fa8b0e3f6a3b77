//! The slice functions under the stock guard's save code.

use core::ffi::{CStr, c_char};
use core::pin::Pin;
use core::slice;

use raid_xor::shim::SavingFpu;
use raid_xor::{FpuGuard, RegisterSet};

/// `SavingFpu`, opened for jobs of any length.
#[derive(Default)]
struct AlwaysOpened(SavingFpu);

// SAFETY: `SavingFpu` does the work.
unsafe impl FpuGuard for AlwaysOpened {
    const MIN_SECTION_BYTES: usize = 0;

    fn supports(registers: RegisterSet) -> bool {
        SavingFpu::supports(registers)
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

/// Forces the template of this name, and returns whether there is one.
///
/// # Safety
///
/// `name` must be a C string.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn guarded_force(name: *const c_char, always_opened: bool) -> bool {
    if always_opened {
        raid_xor::arch_xor_init::<AlwaysOpened>();
    } else {
        raid_xor::arch_xor_init::<SavingFpu>();
    }
    // SAFETY: the caller's contract.
    let name = unsafe { CStr::from_ptr(name) }.to_str();
    name.ok().and_then(raid_xor::xor_find).map(raid_xor::xor_force).is_some()
}

macro_rules! export {
    ($name:ident, |$dest:pat_param, $stripe:ident, $count:pat_param| $job:expr) => {
        /// Does the job, and returns whether it succeeded.
        ///
        /// # Safety
        ///
        /// `stripe` must list `count` buffers and then `dest`, all distinct and not in other use.
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name($stripe: *const *mut [u8], count: usize) -> bool {
            // SAFETY: the caller's contract. A pointer to a slice is laid out as a reference is.
            unsafe {
                let ($dest, $count) = (*$stripe.add(count), count);
                $job.is_ok()
            }
        }
    };
}

export!(guarded_gen, |dest, stripe, count| {
    raid_xor::xor_gen(&mut *dest, slice::from_raw_parts(stripe.cast(), count))
});
export!(guarded_parity, |dest, stripe, count| {
    raid_xor::xor_parity(&mut *dest, slice::from_raw_parts(stripe.cast(), count))
});
export!(guarded_update, |dest, stripe, _| {
    raid_xor::xor_update(&mut *dest, &mut **stripe, &**stripe.add(1))
});
export!(guarded_check, |_, stripe, count| {
    raid_xor::xor_check(slice::from_raw_parts(stripe.cast(), count + 1))
});
