//! The system registers that say whether the FPU is there, and whether it may be used.

use crate::arch::HOSTED;

const CPSR_MODE: u32 = 0x1F;
const MODE_USER: u32 = 0x10;
const MODE_HYP: u32 = 0x1A;

// The low bit of each coprocessor's field lets a kernel in, and both bits user programs too.
const CPACR_FPU: u32 = 0b0101 << 20;
const CPACR_FPU_ALL: u32 = 0b1111 << 20;
/// ASEDIS and D32DIS.
const CPACR_NO_NEON: u32 = 0b11 << 30;

/// TCP10 and TCP11.
const HCPTR_NO_FPU: u32 = 0b11 << 10;
/// TASE.
const HCPTR_NO_NEON: u32 = 1 << 15;

/// `asm!` for instructions that Thumb-1 lacks, with `;` before the operands. It changes r3 and lr.
///
/// An ARMv6 Linux program may be built as Thumb-1, and stable Rust does not show that. So on a hosted
/// target the lines become a small A32 function, which a caller in any instruction set can reach.
macro_rules! wide_asm {
    ($($line:expr),+; $($operand:tt)*) => {
        core::arch::asm!(
            ".if {as_a32}", "adr r3, 8f", "blx r3", "b 9f", ".balign 4", ".arm", "8:", ".endif",
            $($line,)+
            ".if {as_a32}", "bx lr", "9:", ".endif",
            $($operand)*,
            as_a32 = const !cfg!(target_os = "none") as u8, out("r3") _, out("lr") _,
        )
    };
}
pub(super) use wide_asm;

/// Reads a register with an instruction whose `{}` is the result. The caller must be allowed to.
macro_rules! read_register {
    ($($line:literal),+) => {{
        let value: u32;
        $crate::arch::arm::system::wide_asm!($($line),+; out(reg) value, options(nomem, nostack, preserves_flags));
        value
    }};
}
pub(super) use read_register;

#[inline(always)]
fn mode() -> u32 {
    // SAFETY: this traps in no mode.
    unsafe { read_register!("mrs {}, cpsr") & CPSR_MODE }
}

/// ARMv8 lets User mode read any value as its mode, so the target's word counts first.
pub(super) fn is_privileged() -> bool {
    !HOSTED && mode() > MODE_USER
}

/// Whether this is ARMv7 or later, judged by its having `isb`. Nothing older has NEON, and the
/// other registers here may trap on it.
///
/// # Safety
///
/// Needs a privileged mode.
pub(super) unsafe fn is_armv7() -> bool {
    const HAS_ID_REGISTERS: u32 = 0xF << 16;
    const BARRIER_INSTRUCTIONS: u32 = 0xF << 16;
    // SAFETY: every CPU has MIDR, which says whether it has ID_ISAR4.
    unsafe {
        read_register!("mrc p15, 0, {}, c0, c0, 0") & HAS_ID_REGISTERS == HAS_ID_REGISTERS
            && read_register!("mrc p15, 0, {}, c0, c2, 4") & BARRIER_INSTRUCTIONS != 0
    }
}

/// Runs `isb`.
///
/// An assembler for ARMv6 refuses that name. `.arch` would label the whole object file as ARMv7, and
/// so let the linker add code that traps on ARMv6. So this spells out the encoding, of which A32
/// and Thumb each have their own.
///
/// # Safety
///
/// Needs ARMv7.
#[inline(always)]
pub(super) unsafe fn synchronize() {
    // SAFETY: each instruction set runs only its own `isb`, and r0 keeps its value.
    unsafe {
        wide_asm!(
            ".inst 0xEA000000", // A32: skip one instruction. Thumb: `and r0, r0, r0`.
            "b 2f",
            ".inst 0xF57FF06F", // A32: `isb`.
            "b 3f",
            "2:",
            ".inst 0xF3BF8F6F", // Thumb: `isb`.
            "3:";
            options(nostack, preserves_flags)
        );
    }
}

/// Masks IRQ and FIQ, and returns the CPSR that it found.
///
/// # Safety
///
/// Needs a privileged mode. [`restore_interrupts`] must follow.
#[inline(always)]
pub(super) unsafe fn mask_interrupts() -> u32 {
    let cpsr;
    // SAFETY: this mode may mask them.
    unsafe {
        wide_asm!("mrs {}, cpsr", "cpsid if"; out(reg) cpsr, options(nostack, preserves_flags))
    };
    cpsr
}

/// # Safety
///
/// Needs ARMv7, and what [`mask_interrupts`] returned in this mode.
#[inline(always)]
pub(super) unsafe fn restore_interrupts(cpsr: u32) {
    // SAFETY: this writes the masks, and the mode that the CPU is in already.
    unsafe {
        wide_asm!("msr cpsr_c, {}"; in(reg) cpsr, options(nostack, preserves_flags));
        // Without this, a pending interrupt need not be taken before the next section.
        synchronize();
    }
}

/// The register that lets this mode at the FPU. If there is no FPU, or secure firmware keeps it,
/// the register goes on saying no, whatever is written.
#[derive(Clone, Copy)]
pub(super) enum Access {
    Cpacr(u32),
    /// In Hyp mode, which ignores CPACR.
    Hcptr(u32),
}

impl Access {
    /// # Safety
    ///
    /// Needs a privileged mode of ARMv7.
    #[inline(always)]
    pub(super) unsafe fn read() -> Self {
        // SAFETY: Hyp mode's register is read only there.
        unsafe {
            match mode() {
                MODE_HYP => Self::Hcptr(read_register!("mrc p15, 4, {}, c1, c1, 2")),
                _ => Self::Cpacr(read_register!("mrc p15, 0, {}, c1, c0, 2")),
            }
        }
    }

    /// # Safety
    ///
    /// It must come from [`Self::read`], and nothing may rely on the access that it replaces.
    pub(super) unsafe fn write(self) {
        // SAFETY: this mode may write the register that it read, and this is ARMv7.
        unsafe {
            match self {
                Self::Cpacr(bits) => {
                    wide_asm!("mcr p15, 0, {}, c1, c0, 2"; in(reg) bits, options(nostack, preserves_flags))
                }
                Self::Hcptr(bits) => {
                    wide_asm!("mcr p15, 4, {}, c1, c1, 2"; in(reg) bits, options(nostack, preserves_flags))
                }
            }
            synchronize();
        }
    }

    /// Whether the FPU's ID registers and FPEXC can be reached.
    #[inline(always)]
    pub(super) fn allows_fpu(self) -> bool {
        match self {
            Self::Cpacr(bits) => bits & CPACR_FPU == CPACR_FPU,
            Self::Hcptr(bits) => bits & HCPTR_NO_FPU == 0,
        }
    }

    #[inline(always)]
    pub(super) fn allows_neon(self) -> bool {
        self.allows_fpu()
            && match self {
                Self::Cpacr(bits) => bits & CPACR_NO_NEON == 0,
                Self::Hcptr(bits) => bits & HCPTR_NO_NEON == 0,
            }
    }

    pub(super) fn with_everything_on(self) -> Self {
        match self {
            Self::Cpacr(bits) => Self::Cpacr((bits | CPACR_FPU_ALL) & !CPACR_NO_NEON),
            Self::Hcptr(bits) => Self::Hcptr(bits & !(HCPTR_NO_FPU | HCPTR_NO_NEON)),
        }
    }
}
