//! The unprivileged half of the stock guard: saves only what a template changes.

use core::arch::asm;
use core::mem::MaybeUninit;

use super::decode::XCR0_AVX;
#[cfg(target_arch = "x86_64")]
use super::decode::XCR0_AVX512;
use super::detect::{xcr0, zmm_may_be_live};
use crate::fpu::RegisterSet;

/// The registers that `vzeroupper` changes.
const LOW_REGISTERS: usize = if cfg!(target_arch = "x86_64") { 16 } else { 8 };

/// One 64-byte slot for each register, whatever its width. The x87 image takes 108 bytes.
#[repr(align(64))]
struct Slots(MaybeUninit<[[u8; 64]; LOW_REGISTERS]>);

/// How much of the low registers held anything when an AVX section began.
#[derive(Clone, Copy)]
enum LiveWidth {
    Xmm,
    Ymm,
    Zmm,
}

pub(crate) struct SaveArea {
    slots: Slots,
    live: MaybeUninit<LiveWidth>,
}

impl Default for SaveArea {
    #[inline(always)]
    fn default() -> Self {
        Self { slots: Slots(MaybeUninit::uninit()), live: MaybeUninit::uninit() }
    }
}

/// Repeats `$line` with `\n` set to each number below `$count`.
macro_rules! for_registers {
    ($count:literal, $line:expr) => {
        concat!(
            ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n.if \\n < ",
            $count,
            "\n",
            $line,
            "\n.endif\n.endr"
        )
    };
}

/// Loads registers from `{slots}`.
macro_rules! load {
    ($slots:expr, $($line:expr),+ $(; $($operand:tt)+)?) => {
        asm!(
            $($line,)+
            slots = in(reg) $slots.0.as_ptr(),
            $($($operand)+,)?
            clobber_abi("C"),
            options(nostack, readonly),
        )
    };
}

impl SaveArea {
    pub(crate) fn holds(registers: RegisterSet) -> bool {
        match registers {
            RegisterSet::Mmx => cfg!(target_arch = "x86"),
            RegisterSet::Xmm | RegisterSet::Ymm => true,
            RegisterSet::Zmm => cfg!(target_arch = "x86_64"),
            RegisterSet::Neon | RegisterSet::Rvv => false,
        }
    }

    /// Saves `registers`, or returns `false` if this CPU's XCR0 does not enable them.
    ///
    /// # Safety
    ///
    /// The CPU must have `registers`, with CR0 and CR4 set up for them.
    #[inline(always)]
    pub(crate) unsafe fn save(&mut self, registers: RegisterSet) -> bool {
        // SAFETY: CR0 and CR4 allow these registers, and the arms that need XCR0 test it.
        unsafe {
            match registers {
                #[cfg(target_arch = "x86")]
                RegisterSet::Mmx => self.save_x87(),
                RegisterSet::Xmm => self.save_xmm(),
                RegisterSet::Ymm => self.save_low_registers(),
                #[cfg(target_arch = "x86_64")]
                RegisterSet::Zmm => self.save_high_registers(),
                _ => false,
            }
        }
    }

    /// # Safety
    ///
    /// Must follow a successful [`Self::save`] of the same registers, with the unit still on.
    #[inline(always)]
    pub(crate) unsafe fn restore(&self, registers: RegisterSet) {
        // SAFETY: the same contract, and `fnsave` left an image in the slots.
        unsafe {
            match registers {
                #[cfg(target_arch = "x86")]
                RegisterSet::Mmx => load!(self.slots, "frstor [{slots}]"),
                RegisterSet::Xmm => self.restore_xmm(),
                RegisterSet::Ymm => self.restore_low_registers(),
                #[cfg(target_arch = "x86_64")]
                RegisterSet::Zmm => self.restore_high_registers(),
                _ => {}
            }
        }
    }

    // Each function below has the contract of `save` or `restore` for its registers.

    /// `fnsave` does not wait, and resets the unit, so an exception that the owner left pending
    /// cannot be raised by an MMX instruction.
    #[cfg(target_arch = "x86")]
    unsafe fn save_x87(&mut self) -> bool {
        // SAFETY: the unit is on, and the image fits the slots.
        unsafe {
            asm!("fnsave [{}]", in(reg) &raw mut self.slots, clobber_abi("C"), options(nostack));
        }
        true
    }

    #[inline(never)]
    unsafe fn save_xmm(&mut self) -> bool {
        // SAFETY: SSE is on, and the stores are within the slots.
        unsafe {
            asm!(
                for_registers!(6, r"movups [{slots} + 64 * \n], xmm\n"),
                slots = in(reg) &raw mut self.slots,
                options(nostack, preserves_flags),
            );
        }
        true
    }

    #[inline(never)]
    unsafe fn restore_xmm(&self) {
        // SAFETY: SSE is on, and these slots were written.
        unsafe { load!(self.slots, for_registers!(6, r"movups xmm\n, [{slots} + 64 * \n]")) }
    }

    #[cfg(target_arch = "x86_64")]
    #[inline(always)]
    unsafe fn save_high_registers(&mut self) -> bool {
        // SAFETY: CR4.OSXSAVE is set, XCR0 is tested first, and the stores are within the slots.
        unsafe {
            if xcr0() & XCR0_AVX512 != XCR0_AVX512 {
                return false;
            }
            asm!(
                for_registers!(10, r"vmovups [{slots} + 64 * \n], zmm2\n"),
                slots = in(reg) &raw mut self.slots,
                options(nostack, preserves_flags),
            );
        }
        true
    }

    #[cfg(target_arch = "x86_64")]
    #[inline(always)]
    unsafe fn restore_high_registers(&self) {
        // SAFETY: AVX-512 is on, and these slots were written.
        unsafe {
            asm!(
                for_registers!(10, r"vmovups zmm2\n, [{slots} + 64 * \n]"),
                slots = in(reg) &raw const self.slots,
                out("zmm20") _, out("zmm21") _, out("zmm22") _, out("zmm23") _, out("zmm24") _,
                out("zmm25") _, out("zmm26") _, out("zmm27") _, out("zmm28") _, out("zmm29") _,
                options(nostack, readonly, preserves_flags),
            );
        }
    }

    /// Saves all the low registers at full width, and notes whether their upper parts were zero.
    #[inline(never)]
    unsafe fn save_low_registers(&mut self) -> bool {
        // SAFETY: CR4.OSXSAVE is set.
        let enabled = unsafe { xcr0() };
        if enabled & XCR0_AVX != XCR0_AVX {
            return false;
        }
        // `avx` is chosen where ZMM instructions lower the clock, so run none unless they are needed.
        // SAFETY: CR4.OSXSAVE is set.
        let wide = unsafe { zmm_may_be_live(enabled) };

        /// Saves, gathers bits 128 and up of every register into xmm0, and tests them.
        macro_rules! save_and_test {
            ($save:literal, $or:literal, $($gather:literal),+) => {{
                let any: u8;
                asm!(
                    for_registers!("{count}", $save),
                    for_registers!("{count}", $or),
                    $($gather,)+
                    "vptest xmm0, xmm0",
                    "setnz al",
                    "vzeroupper",
                    slots = in(reg) &raw mut self.slots,
                    count = const LOW_REGISTERS,
                    lateout("al") any,
                    clobber_abi("C"),
                    options(nostack),
                );
                any
            }};
        }
        // SAFETY: AVX is usable, and AVX-512 too if `wide`. The stores are within the slots, and
        // each register is saved before it is changed.
        let upper_parts_live = unsafe {
            if wide {
                save_and_test!(
                    r"vmovups [{slots} + 64 * \n], zmm\n",
                    r"vpord zmm0, zmm0, zmm\n",
                    "vextractf32x4 xmm1, zmm0, 3",
                    "vextractf32x4 xmm2, zmm0, 2",
                    "vextractf128 xmm0, ymm0, 1",
                    "vorps xmm0, xmm0, xmm1",
                    "vorps xmm0, xmm0, xmm2"
                )
            } else {
                save_and_test!(
                    r"vmovups [{slots} + 64 * \n], ymm\n",
                    r"vorps ymm0, ymm0, ymm\n",
                    "vextractf128 xmm0, ymm0, 1"
                )
            }
        };
        self.live.write(match (upper_parts_live, wide) {
            (0, _) => LiveWidth::Xmm,
            (_, false) => LiveWidth::Ymm,
            (_, true) => LiveWidth::Zmm,
        });
        true
    }

    #[inline(never)]
    unsafe fn restore_low_registers(&self) {
        // SAFETY: `save_low_registers` wrote `live`, and the slots at that width or more.
        unsafe {
            match self.live.assume_init() {
                // Wide loads would mark the upper parts dirty, and slow the owner's SSE code.
                LiveWidth::Xmm => {
                    asm!("vzeroupper", clobber_abi("C"), options(nomem, nostack, preserves_flags));
                    self.restore_xmm();
                }
                LiveWidth::Ymm => load!(
                    self.slots, for_registers!("{count}", r"vmovups ymm\n, [{slots} + 64 * \n]");
                    count = const LOW_REGISTERS
                ),
                LiveWidth::Zmm => load!(
                    self.slots, for_registers!("{count}", r"vmovups zmm\n, [{slots} + 64 * \n]");
                    count = const LOW_REGISTERS
                ),
            }
        }
    }
}
