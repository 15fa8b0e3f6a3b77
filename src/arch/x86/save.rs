//! The unprivileged half of the stock guard: saves only what a template changes.

use core::arch::asm;
use core::mem::MaybeUninit;

use super::cpu::{xcr0, zmm_may_be_live};
use super::features::XCR0_AVX;
#[cfg(target_arch = "x86_64")]
use super::features::XCR0_AVX512;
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
        let slots = self.slots.0.as_mut_ptr();
        // SAFETY: the caller vouches for CR0 and CR4, and so for XGETBV; XCR0 is tested before
        // any instruction that needs it. Each block writes within `slots`.
        unsafe {
            match registers {
                // `fnsave` does not wait and resets the unit, so an exception that the owner left
                // pending cannot be raised by an MMX instruction.
                #[cfg(target_arch = "x86")]
                RegisterSet::Mmx => {
                    asm!("fnsave [{}]", in(reg) slots, clobber_abi("C"), options(nostack, preserves_flags));
                }
                RegisterSet::Xmm => asm!(
                    for_registers!(6, r"movups [{slots} + 64 * \n], xmm\n"),
                    slots = in(reg) slots,
                    options(nostack, preserves_flags),
                ),
                RegisterSet::Ymm => return self.save_low_registers(),
                #[cfg(target_arch = "x86_64")]
                RegisterSet::Zmm if xcr0() & XCR0_AVX512 == XCR0_AVX512 => asm!(
                    for_registers!(10, r"vmovups [{slots} + 64 * \n], zmm2\n"),
                    slots = in(reg) slots,
                    options(nostack, preserves_flags),
                ),
                _ => return false,
            }
        }
        true
    }

    /// Saves all the low registers at full width, and notes whether their upper parts were zero.
    ///
    /// # Safety
    ///
    /// As for [`Self::save`] of `Ymm`.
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

        let upper_parts_live: u8;
        // SAFETY: AVX is usable, and AVX-512 too if `wide`. The stores are within `slots`, and
        // each register is saved before it is changed.
        unsafe {
            asm!(
                "test {wide:e}, {wide:e}",
                "jnz 2f",
                for_registers!("{count}", r"vmovups [{slots} + 64 * \n], ymm\n"),
                for_registers!("{count}", r"vorps ymm0, ymm0, ymm\n"),
                "vextractf128 xmm0, ymm0, 1",
                "jmp 3f",
                "2:",
                for_registers!("{count}", r"vmovups [{slots} + 64 * \n], zmm\n"),
                for_registers!("{count}", r"vpord zmm0, zmm0, zmm\n"),
                "vextractf32x4 xmm1, zmm0, 3",
                "vextractf32x4 xmm2, zmm0, 2",
                "vextractf128 xmm0, ymm0, 1",
                "vorps xmm0, xmm0, xmm1",
                "vorps xmm0, xmm0, xmm2",
                "3:",
                "vptest xmm0, xmm0",
                "setnz al",
                "vzeroupper",
                slots = in(reg) self.slots.0.as_mut_ptr(),
                wide = in(reg) u32::from(wide),
                count = const LOW_REGISTERS,
                lateout("al") upper_parts_live,
                clobber_abi("C"),
                options(nostack),
            );
        }
        self.live.write(match (upper_parts_live, wide) {
            (0, _) => LiveWidth::Xmm,
            (_, false) => LiveWidth::Ymm,
            (_, true) => LiveWidth::Zmm,
        });
        true
    }

    /// # Safety
    ///
    /// Must follow a successful [`Self::save`] of the same registers, with the unit still on.
    #[inline(always)]
    pub(crate) unsafe fn restore(&self, registers: RegisterSet) {
        let slots = self.slots.0.as_ptr();
        macro_rules! load {
            ($($line:expr),+ $(; $($operand:tt)+)?) => {
                asm!(
                    $($line,)+
                    slots = in(reg) slots,
                    $($($operand)+,)?
                    clobber_abi("C"),
                    options(nostack, readonly, preserves_flags),
                )
            };
        }
        // SAFETY: each arm reads the slots that `save` filled, with instructions of the set that
        // `save` used. For `Ymm`, it also wrote `live`.
        unsafe {
            match registers {
                #[cfg(target_arch = "x86")]
                RegisterSet::Mmx => load!("frstor [{slots}]"),
                RegisterSet::Xmm => load!(for_registers!(6, r"movups xmm\n, [{slots} + 64 * \n]")),
                RegisterSet::Ymm => match self.live.assume_init() {
                    // Wide loads would mark the upper parts dirty, and slow the owner's SSE code.
                    LiveWidth::Xmm => {
                        load!(
                            "vzeroupper",
                            for_registers!(6, r"movups xmm\n, [{slots} + 64 * \n]")
                        );
                    }
                    LiveWidth::Ymm => load!(
                        for_registers!("{count}", r"vmovups ymm\n, [{slots} + 64 * \n]");
                        count = const LOW_REGISTERS
                    ),
                    LiveWidth::Zmm => load!(
                        for_registers!("{count}", r"vmovups zmm\n, [{slots} + 64 * \n]");
                        count = const LOW_REGISTERS
                    ),
                },
                #[cfg(target_arch = "x86_64")]
                RegisterSet::Zmm => asm!(
                    for_registers!(10, r"vmovups zmm2\n, [{slots} + 64 * \n]"),
                    slots = in(reg) slots,
                    out("zmm20") _, out("zmm21") _, out("zmm22") _, out("zmm23") _, out("zmm24") _,
                    out("zmm25") _, out("zmm26") _, out("zmm27") _, out("zmm28") _, out("zmm29") _,
                    options(nostack, readonly, preserves_flags),
                ),
                _ => {}
            }
        }
    }
}
