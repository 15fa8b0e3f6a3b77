//! The unprivileged half of the stock guard: saves only what a template changes.

use core::arch::asm;
use core::mem::MaybeUninit;

use super::decode::XCR0_AVX;
#[cfg(target_arch = "x86_64")]
use super::decode::XCR0_AVX512;
use super::detect::{find_zmm_test, promised_xcr0, xcr0, zmm_may_be_live};
use crate::arch::guard_halves::SavesRegisters;
use crate::fpu::RegisterSet;
use crate::pass::first_line;

/// The registers that `vzeroupper` changes.
const LOW_REGISTERS: usize = if cfg!(target_arch = "x86_64") { 16 } else { 8 };

/// The most that is ever saved is zmm0-5 whole, and all but the low 16 bytes of the other low
/// registers. Everything else is small enough to start on a line within that.
const BYTES: usize = 6 * 64 + (LOW_REGISTERS - 6) * 48;

/// How much of the low registers held anything when an AVX section began.
#[derive(Clone, Copy)]
enum LiveWidth {
    Xmm,
    Ymm,
    /// They were saved at this width. `upper_parts` is whether any bit from 128 up was set.
    Zmm {
        upper_parts: bool,
    },
}

pub(crate) struct SaveArea {
    room: MaybeUninit<[u8; BYTES]>,
    /// How far into the room its first line was at `save`. The guard may have moved since.
    line_offset: MaybeUninit<u8>,
    live: MaybeUninit<LiveWidth>,
}

/// Assembly that repeats `$line` for each `\n` from 0 to 15 that meets `$condition`.
macro_rules! for_registers {
    ($condition:literal, $($line:literal),+) => {
        concat!(
            ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n.if ", $condition, "\n",
            $($line, "\n",)+
            ".endif\n.endr"
        )
    };
}

/// Runs assembly that works on `{room}`, and may change any vector register.
macro_rules! transfer {
    ($room:expr, $($line:expr),+ $(; $($operand:tt)+)?) => {
        asm!($($line,)+ room = in(reg) $room, $($($operand)+,)? clobber_abi("C"), options(nostack))
    };
}

/// Where the compiler uses SSE, its code would crawl while upper halves are in use.
#[cfg(target_feature = "sse")]
macro_rules! clean_up_for_sse {
    () => {
        "vzeroupper"
    };
}
#[cfg(not(target_feature = "sse"))]
macro_rules! clean_up_for_sse {
    () => {
        ""
    };
}

impl SavesRegisters for SaveArea {
    const UNINIT: Self = Self {
        room: MaybeUninit::uninit(),
        line_offset: MaybeUninit::uninit(),
        live: MaybeUninit::uninit(),
    };

    fn prepare_for(registers: RegisterSet) -> bool {
        match registers {
            RegisterSet::Mmx => cfg!(target_arch = "x86"),
            RegisterSet::Xmm => true,
            RegisterSet::Ymm => {
                find_zmm_test();
                true
            }
            RegisterSet::Zmm => cfg!(target_arch = "x86_64"),
            _ => false,
        }
    }

    /// Saves `registers`, or returns `false` if this CPU's XCR0 does not enable them.
    #[inline(always)]
    unsafe fn save(&mut self, registers: RegisterSet) -> bool {
        let room = first_line(&mut self.room);
        self.line_offset.write(room.addr().wrapping_sub(self.room.as_ptr().addr()) as u8);
        // SAFETY: CR0 and CR4 allow these registers, the arms that need XCR0 test it, and each
        // image fits the room from its first line.
        unsafe {
            match registers {
                // `fnsave` does not wait, and resets the unit, so an MMX instruction cannot raise an
                // exception that the owner left pending.
                #[cfg(target_arch = "x86")]
                RegisterSet::Mmx => transfer!(room, "fnsave [{room}]"),
                RegisterSet::Xmm => save_xmm(room),
                RegisterSet::Ymm => return self.save_low_registers(),
                #[cfg(target_arch = "x86_64")]
                RegisterSet::Zmm if enabled_state() & XCR0_AVX512 == XCR0_AVX512 => asm!(
                    for_registers!(r"\n < 10", r"vmovups [{room} + 64 * \n], zmm2\n"),
                    room = in(reg) room,
                    options(nostack, preserves_flags),
                ),
                _ => return false,
            }
        }
        true
    }

    #[inline(always)]
    unsafe fn restore(&mut self, registers: RegisterSet) {
        // SAFETY: the unit is on, and each arm reads what `save` wrote.
        unsafe {
            let room = self.saved_line();
            match registers {
                #[cfg(target_arch = "x86")]
                RegisterSet::Mmx => transfer!(room, "frstor [{room}]"),
                RegisterSet::Xmm => restore_xmm(room),
                RegisterSet::Ymm => self.restore_low_registers(),
                #[cfg(target_arch = "x86_64")]
                RegisterSet::Zmm => asm!(
                    for_registers!(r"\n < 10", r"vmovups zmm2\n, [{room} + 64 * \n]"),
                    room = in(reg) room,
                    out("zmm20") _, out("zmm21") _, out("zmm22") _, out("zmm23") _, out("zmm24") _,
                    out("zmm25") _, out("zmm26") _, out("zmm27") _, out("zmm28") _, out("zmm29") _,
                    options(nostack, readonly, preserves_flags),
                ),
                _ => {}
            }
        }
    }
}

impl SaveArea {
    /// # Safety
    ///
    /// Must follow [`Self::save`].
    #[inline(always)]
    unsafe fn saved_line(&mut self) -> *mut u8 {
        // SAFETY: `save` has written the offset, which is less than a line.
        unsafe { self.room.as_mut_ptr().cast::<u8>().add(self.line_offset.assume_init().into()) }
    }

    /// Saves registers 0-5, and if any low register has an upper part that `vzeroupper` would lose,
    /// the others too.
    ///
    /// # Safety
    ///
    /// The CPU must have AVX, with CR0 and CR4 set up for it.
    #[inline(never)]
    unsafe fn save_low_registers(&mut self) -> bool {
        // SAFETY: CR4.OSXSAVE is set, and XCR0 is tested before any AVX instruction. The stores are
        // within the room, and each register is saved before it is changed.
        unsafe {
            let enabled = enabled_state();
            if enabled & XCR0_AVX != XCR0_AVX {
                return false;
            }
            // `avx` is chosen where ZMM instructions lower the clock, so run none unless needed.
            let Some(zmm) = zmm_may_be_live(enabled) else { return false };
            if zmm {
                self.save_at_zmm_width();
                return true;
            }
            let upper_halves: u8;
            transfer!(
                first_line(&mut self.room),
                for_registers!(r"\n < 6", r"vmovups [{room} + 32 * \n], ymm\n"),
                // Two chains of ORs gather every register into ymm0.
                for_registers!(r"\n >= 2 && \n < {low} && \n % 2 == 0", r"vorps ymm0, ymm0, ymm\n"),
                for_registers!(r"\n >= 2 && \n < {low} && \n % 2 == 1", r"vorps ymm1, ymm1, ymm\n"),
                "vorps ymm0, ymm0, ymm1",
                "vextractf128 xmm0, ymm0, 1",
                "vptest xmm0, xmm0",
                "jz 2f",
                for_registers!(r"\n >= 6 && \n < {low}", r"vmovups [{room} + 32 * \n], ymm\n"),
                "2:",
                "setnz al", clean_up_for_sse!();
                low = const LOW_REGISTERS, lateout("al") upper_halves
            );
            self.live.write(if upper_halves == 0 { LiveWidth::Xmm } else { LiveWidth::Ymm });
        }
        true
    }

    /// Registers from 6 up are stored 48 bytes apart, last first. So each one's low 16 bytes, which
    /// no section changes, are overwritten by the one below it.
    ///
    /// # Safety
    ///
    /// AVX-512 must be usable.
    #[cold]
    unsafe fn save_at_zmm_width(&mut self) {
        let upper_parts: u8;
        // SAFETY: the stores are within the room, and each register is saved before it is changed.
        unsafe {
            transfer!(
                self.room.as_mut_ptr(),
                ".irp n, 15,14,13,12,11,10,9,8,7,6",
                r".if \n < {low}", r"vmovups [{room} + 48 * \n + 80], zmm\n", ".endif",
                ".endr",
                for_registers!(r"\n < 6", r"vmovups [{room} + 64 * \n], zmm\n"),
                for_registers!(r"\n >= 1 && \n < {low}", r"vpord zmm0, zmm0, zmm\n"),
                "vextractf32x4 xmm1, zmm0, 3",
                "vextractf32x4 xmm2, zmm0, 2",
                "vextractf128 xmm0, ymm0, 1",
                "vorps xmm0, xmm0, xmm1",
                "vorps xmm0, xmm0, xmm2",
                "vptest xmm0, xmm0",
                "setnz al", clean_up_for_sse!();
                low = const LOW_REGISTERS, lateout("al") upper_parts
            );
        }
        self.live.write(LiveWidth::Zmm { upper_parts: upper_parts != 0 });
    }

    /// # Safety
    ///
    /// It must follow a `save_low_registers` that returned `true`, with the unit still on.
    #[inline(never)]
    unsafe fn restore_low_registers(&mut self) {
        // SAFETY: `save_low_registers` wrote `live`, and the registers in the form that it names.
        unsafe {
            let (line, start) = (self.saved_line(), self.room.as_mut_ptr());
            match self.live.assume_init() {
                // Wide loads would mark the upper parts dirty, and slow the owner's SSE code.
                LiveWidth::Xmm => {
                    asm!("vzeroupper", clobber_abi("C"), options(nomem, nostack, preserves_flags));
                    restore_xmm(line);
                }
                LiveWidth::Ymm => transfer!(
                    line,
                    for_registers!(r"\n < {low}", r"vmovups ymm\n, [{room} + 32 * \n]");
                    low = const LOW_REGISTERS
                ),
                LiveWidth::Zmm { upper_parts } => {
                    transfer!(
                        start,
                        for_registers!(r"\n < 6", r"vmovups zmm\n, [{room} + 64 * \n]"),
                        for_registers!(
                            r"\n >= 6 && \n < {low}",
                            r"vmovups [{room} + 48 * \n + 80], xmm\n",
                            r"vmovups zmm\n, [{room} + 48 * \n + 80]"
                        );
                        low = const LOW_REGISTERS
                    );
                    if !upper_parts {
                        asm!(
                            "vzeroupper",
                            clobber_abi("C"),
                            options(nomem, nostack, preserves_flags)
                        );
                    }
                }
            }
        }
    }
}

/// This CPU's XCR0.
///
/// # Safety
///
/// CR4.OSXSAVE must be set, unless the kernel has promised what XCR0 is.
#[inline(always)]
unsafe fn enabled_state() -> u32 {
    match promised_xcr0() {
        Some(promised) => promised,
        // SAFETY: there is no promise, so OSXSAVE is set.
        None => unsafe { xcr0() },
    }
}

/// # Safety
///
/// SSE must be on, and `room` must have space for xmm0-5, 32 bytes apart.
#[inline(never)]
unsafe fn save_xmm(room: *mut u8) {
    // SAFETY: the stores are of those six registers.
    unsafe { transfer!(room, for_registers!(r"\n < 6", r"movups [{room} + 32 * \n], xmm\n")) }
}

/// # Safety
///
/// SSE must be on, and `room` must hold xmm0-5, 32 bytes apart.
#[inline(never)]
unsafe fn restore_xmm(room: *mut u8) {
    // SAFETY: the loads are of those six registers.
    unsafe { transfer!(room, for_registers!(r"\n < 6", r"movups xmm\n, [{room} + 32 * \n]")) }
}
