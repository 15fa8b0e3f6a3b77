//! The privileged half of the stock guard: the interrupt flag, CR0, CR4 and XCR0.

use core::arch::asm;

use super::decode::Units;
use super::detect::{detect, promise_xcr0, promised_xcr0, units};
use crate::arch::IN_USER_MODE;
use crate::arch::guard_halves::ControlsUnit;
use crate::fpu::RegisterSet;

const EFLAGS_IF: usize = 1 << 9;
const CR0_MP: usize = 1 << 1;
const CR0_EM: usize = 1 << 2;
const CR0_TS: usize = 1 << 3;
const CR4_OSFXSR: usize = 1 << 9;
const CR4_OSXMMEXCPT: usize = 1 << 10;
const CR4_OSXSAVE: usize = 1 << 18;

/// What `enter` changed.
#[derive(Default)]
pub(crate) struct Control {
    /// `EFLAGS_IF` if it cleared that flag, and `CR0_TS` if that one.
    cleared: usize,
}

impl ControlsUnit for Control {
    fn refusal(registers: RegisterSet) -> Option<&'static str> {
        if !in_ring_0() {
            return Some(IN_USER_MODE);
        }
        // An early 486 has no CR4 to read, and no vector registers either.
        if detect().present.is_empty() {
            return Some("there are no vector registers");
        }
        // SAFETY: this is ring 0, on a CPU with CR4.
        let (cr0, cr4) = unsafe { (read_cr0(), read_cr4()) };
        if cr0 & CR0_EM != 0 {
            Some("CR0.EM is set; call KernelFpu::enable_this_cpu first")
        } else if cr4_bits_for(registers) & !cr4 == 0 {
            None
        } else if is_untouched(cr0, cr4) {
            Some("CR4.OSFXSR is clear; call KernelFpu::enable_this_cpu first")
        } else {
            Some(
                "CR4 has it off; if the kernel switches those registers, \
                 call KernelFpu::enable_for_all_code",
            )
        }
    }

    unsafe fn enable_this_cpu() {
        let Some(units) = units_to_enable() else { return };
        // SAFETY: this is ring 0, and a CPU with SSE has CR4. With TS set, every x87 and vector
        // instruction traps, so enabling more behind it opens nothing.
        unsafe {
            let cr0 = read_cr0();
            if cr0 & CR0_EM != 0 || (units.sse && is_untouched(cr0, read_cr4())) {
                enable(&units, CR0_TS);
            }
        }
    }

    unsafe fn enable_for_all_code() {
        if let Some(units) = units_to_enable() {
            // SAFETY: this is ring 0, and the caller promises that nothing needs the units off.
            unsafe { enable(&units, 0) };
        }
    }

    unsafe fn assume_all_cpus_enabled() {
        // SAFETY: the caller promises that every CPU is set up as this one is.
        unsafe { promise_xcr0() }
    }

    /// XCR0 is left for `save` to test, as it needs the value too.
    #[inline(never)]
    unsafe fn enter(&mut self, registers: RegisterSet) -> bool {
        // SAFETY: this is ring 0. Interrupts go off first, so that the control registers read are
        // those of the CPU that runs the section.
        unsafe {
            let flags: usize;
            #[cfg(target_arch = "x86_64")]
            asm!("pushfq", "pop {}", "cli", out(reg) flags, options(preserves_flags));
            #[cfg(target_arch = "x86")]
            asm!("pushfd", "pop {}", "cli", out(reg) flags, options(preserves_flags));

            let cr0 = read_cr0();
            let cr4_bits = if promised_xcr0().is_some() { 0 } else { cr4_bits_for(registers) };
            let set_up = cr0 & CR0_EM == 0 && (cr4_bits == 0 || cr4_bits & !read_cr4() == 0);
            // Lazy FPU switching: the registers hold another task's state, which is saved and put
            // back like any other.
            let ts = if set_up { cr0 & CR0_TS } else { 0 };
            if ts != 0 {
                asm!("clts", options(nostack, preserves_flags));
            }
            self.cleared = (flags & EFLAGS_IF) | ts;
            set_up
        }
    }

    #[inline(never)]
    unsafe fn leave(&self) {
        // SAFETY: this is ring 0, and both steps put back what `enter` found.
        unsafe {
            if self.cleared & CR0_TS != 0 {
                write_cr0(read_cr0() | CR0_TS);
            }
            if self.cleared & EFLAGS_IF != 0 {
                asm!("sti", options(nostack, preserves_flags));
            }
        }
    }
}

/// Whether the kernel shows no sign of managing vector state. One that has set TS switches the x87
/// lazily, and will clear that bit for its tasks.
fn is_untouched(cr0: usize, cr4: usize) -> bool {
    cr0 & CR0_TS == 0 && cr4 & (CR4_OSFXSR | CR4_OSXSAVE) == 0
}

/// `None` outside ring 0, and on a CPU that has no unit.
fn units_to_enable() -> Option<Units> {
    Some(units()).filter(|units| in_ring_0() && units.x87)
}

/// Enables `units`, and gives CR0.TS the value in `ts`.
///
/// # Safety
///
/// Needs ring 0, on a CPU that has `units`. If `ts` is zero, nothing may rely on their being off.
unsafe fn enable(units: &Units, ts: usize) {
    // SAFETY: each bit is set only if CPUID shows it. XCR0 keeps the bits that it has, and gains
    // only whole states. CR0 goes first, so that TS is in place before there is more to reach.
    unsafe {
        write_cr0((read_cr0() & !(CR0_EM | CR0_TS)) | CR0_MP | ts);
        if units.sse {
            let xsave = if units.xcr0 != 0 { CR4_OSXSAVE } else { 0 };
            let cr4 = read_cr4() | CR4_OSFXSR | CR4_OSXMMEXCPT | xsave;
            asm!("mov cr4, {}", in(reg) cr4, options(nostack));
        }
        if units.sse && units.xcr0 != 0 {
            asm!(
                "xgetbv", "or eax, {:e}", "xsetbv",
                in(reg) units.xcr0, in("ecx") 0, out("eax") _, out("edx") _,
                options(nostack),
            );
        }
    }
}

fn in_ring_0() -> bool {
    let selector: u32;
    // SAFETY: any ring may read CS.
    unsafe { asm!("mov {:e}, cs", out(reg) selector, options(nomem, nostack, preserves_flags)) };
    selector & 3 == 0
}

#[inline(always)]
fn cr4_bits_for(registers: RegisterSet) -> usize {
    match registers {
        RegisterSet::Mmx => 0,
        RegisterSet::Xmm => CR4_OSFXSR,
        _ => CR4_OSFXSR | CR4_OSXSAVE,
    }
}

/// # Safety
///
/// Needs ring 0, on a CPU with CR4.
#[inline(always)]
unsafe fn read_cr4() -> usize {
    let cr4;
    // SAFETY: ring 0 may read CR4. Moves from control registers leave the flags undefined.
    unsafe { asm!("mov {}, cr4", out(reg) cr4, options(nomem, nostack)) };
    cr4
}

/// # Safety
///
/// Needs ring 0.
#[inline(always)]
unsafe fn read_cr0() -> usize {
    let cr0;
    // SAFETY: ring 0 may read CR0, and reading it has no effect.
    unsafe { asm!("mov {}, cr0", out(reg) cr0, options(nomem, nostack)) };
    cr0
}

/// # Safety
///
/// Needs ring 0, and `cr0` may differ from the register only in the FPU's bits.
#[inline(always)]
unsafe fn write_cr0(cr0: usize) {
    // SAFETY: ring 0 may write CR0, and those bits change nothing that Rust code relies on.
    unsafe { asm!("mov cr0, {}", in(reg) cr0, options(nostack)) };
}
