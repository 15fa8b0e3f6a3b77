//! Patterns in d0-31, and in FPSCR.

use core::arch::asm;

use crate::machine::{self, fill_vectors};

#[derive(PartialEq)]
#[repr(C, align(8))]
pub struct Registers {
    vectors: [u8; 32 * 8],
    fpscr: u32,
}

/// Moves every register to or from `$image`, with `vldm` or `vstm`.
macro_rules! transfer {
    ($op:literal, $image:expr) => {
        asm!(
            ".fpu neon",
            concat!($op, " {0}!, {{d0-d15}}"),
            concat!($op, " {0}, {{d16-d31}}"),
            inout(reg) &raw mut $image.vectors => _,
        )
    };
}

impl machine::Registers for Registers {
    fn load(pattern: usize) {
        let mut image = Self { vectors: [0; _], fpscr: 0x5940_0015 };
        fill_vectors(&mut image.vectors, pattern);
        // SAFETY: the unit is on, and no compiled code uses these registers.
        unsafe {
            transfer!("vldm", image);
            asm!(".fpu neon", "vmsr fpscr, {}", in(reg) image.fpscr);
        }
    }

    fn read() -> Self {
        let fpscr = read_register!(".fpu neon", "vmrs {}, fpscr");
        let mut image = Self { vectors: [0; _], fpscr };
        // SAFETY: the unit is on, and the image has room.
        unsafe { transfer!("vstm", image) };
        image
    }
}
