//! Patterns in every x87, vector and mask register, and in MXCSR.

use core::arch::asm;

use super::vector_state::{CR4_OSFXSR, read_cr4, read_xcr0};
use crate::machine::{self, fill_vectors};

/// The registers that `vzeroupper` changes, and all that AVX-512 has.
const LOW: usize = if cfg!(target_arch = "x86_64") { 16 } else { 8 };
const ALL: usize = if cfg!(target_arch = "x86_64") { 32 } else { 8 };

#[derive(PartialEq)]
pub struct Registers {
    vectors: [[u8; 64]; ALL],
    masks: [[u8; 8]; 8],
    x87: [u8; 108],
    mxcsr: u32,
}

/// The bytes in a vector register, as this CPU is set up.
fn width() -> usize {
    let has_avx512 = raid_xor::Cpu::detect().features().contains(raid_xor::Features::AVX512F);
    match read_xcr0() {
        0xE7 if has_avx512 => 64,
        0x07.. => 32,
        _ if read_cr4() & CR4_OSFXSR != 0 => 16,
        _ => 0,
    }
}

/// Runs `$line` for each `\n` below `$count`, with `{0}` pointing to `$area`.
macro_rules! for_registers {
    ($count:expr, $area:expr, $line:literal) => {
        asm!(
            r".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31",
            r".if \n < {1}", $line, ".endif", ".endr",
            in(reg) $area, const $count, clobber_abi("C"),
        )
    };
}

impl Registers {
    const EMPTY: Self =
        Self { vectors: [[0; 64]; ALL], masks: [[0; 8]; 8], x87: [0; 108], mxcsr: 0 };
}

impl machine::Registers for Registers {
    /// Pattern 0 fills everything. The others have clean upper halves: pattern 1 with an x87
    /// exception pending, and each of the rest but for one bit, in one upper lane of one low
    /// register, which a guard must not overlook.
    fn patterns() -> usize {
        2 + LOW * (width() / 16).saturating_sub(1)
    }

    fn load(pattern: usize) {
        let mut image = Self::EMPTY;
        fill_vectors(image.vectors.as_flattened_mut(), 1);
        fill_vectors(image.masks.as_flattened_mut(), 2);
        fill_vectors(&mut image.x87[28..], 3);
        // Rounding upwards with exceptions masked; the top of a full stack in register 3.
        image.x87[..6].copy_from_slice(&[0x7F, 0x0B, 0, 0, 0x00, 0x18]);
        image.mxcsr = 0x5FA1;
        if pattern == 1 {
            // An invalid operation, unmasked.
            image.x87[..6].copy_from_slice(&[0x7E, 0x0B, 0, 0, 0x81, 0x98]);
        }
        if pattern > 0 {
            image.vectors[..LOW].iter_mut().for_each(|vector| vector[16..].fill(0));
        }
        if let Some(sparse) = pattern.checked_sub(2) {
            image.vectors[sparse % LOW][16 * (1 + sparse / LOW) + sparse % 16] = 0x80;
        }

        let width = width();
        // SAFETY: `width` says what is enabled, and no compiled code uses these registers. Every
        // AVX-512 CPU booted here has 64-bit masks.
        unsafe {
            asm!("fninit", "frstor [{}]", in(reg) &image.x87, clobber_abi("C"));
            if width > 0 {
                asm!("ldmxcsr [{}]", in(reg) &image.mxcsr);
            }
            match width {
                16 => for_registers!(LOW, &image.vectors, r"movups xmm\n, [{0} + 64 * \n]"),
                32 => for_registers!(LOW, &image.vectors, r"vmovups ymm\n, [{0} + 64 * \n]"),
                64 => {
                    for_registers!(ALL, &image.vectors, r"vmovups zmm\n, [{0} + 64 * \n]");
                    for_registers!(8, &image.masks, r"kmovq k\n, [{0} + 8 * \n]");
                }
                _ => {}
            }
        }
    }

    fn read() -> Self {
        let mut image = Self::EMPTY;
        let width = width();
        // SAFETY: as in `load`. `fnsave` resets the x87, so `frstor` follows it.
        unsafe {
            asm!("fnsave [{0}]", "frstor [{0}]", in(reg) &mut image.x87);
            if width > 0 {
                asm!("stmxcsr [{}]", in(reg) &mut image.mxcsr);
            }
            match width {
                16 => for_registers!(LOW, &mut image.vectors, r"movups [{0} + 64 * \n], xmm\n"),
                32 => for_registers!(LOW, &mut image.vectors, r"vmovups [{0} + 64 * \n], ymm\n"),
                64 => {
                    for_registers!(ALL, &mut image.vectors, r"vmovups [{0} + 64 * \n], zmm\n");
                    for_registers!(8, &mut image.masks, r"kmovq [{0} + 8 * \n], k\n");
                }
                _ => {}
            }
        }
        image
    }
}
