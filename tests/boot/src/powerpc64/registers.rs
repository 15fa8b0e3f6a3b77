//! Patterns in every vector and floating-point register, and in VSCR and VRSAVE.

use core::arch::asm;

use crate::machine::{self, fill_vectors};

/// Each pattern's VSCR, which has two bits, and VRSAVE.
const SETTINGS: [(u32, usize); 2] = [(0x1_0001, 0x1234_5678), (0, 0)];

#[derive(PartialEq)]
#[repr(C, align(16))]
pub struct Registers {
    vectors: [[u8; 16]; 32],
    floats: [[u8; 8]; 32],
    vscr: [u32; 4],
    vrsave: usize,
}

/// Moves every register of both units to or from `$registers`.
macro_rules! transfer {
    ($vector:literal, $float:literal, $registers:expr) => {
        asm!(
            ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31",
            r"li {offset}, 16 * \n",
            concat!($vector, r" \n, {start}, {offset}"),
            concat!($float, r" \n, 512 + 8 * \n({start})"),
            ".endr",
            start = in(reg_nonzero) &raw mut $registers,
            offset = out(reg) _,
        )
    };
}

impl Registers {
    const ZERO: Self =
        Self { vectors: [[0; 16]; 32], floats: [[0; 8]; 32], vscr: [0; 4], vrsave: 0 };
}

impl machine::Registers for Registers {
    fn load(pattern: usize) {
        let (vscr, vrsave) = SETTINGS[pattern];
        let mut new = Self { vscr: [vscr; 4], ..Self::ZERO };
        fill_vectors(new.vectors.as_flattened_mut(), pattern);
        fill_vectors(new.floats.as_flattened_mut(), pattern + 2);
        // SAFETY: the units are on, and no compiled code uses these registers.
        unsafe {
            asm!("lvx 0, 0, {}", "mtvscr 0", "mtvrsave {}", in(reg) &new.vscr, in(reg) vrsave);
            transfer!("lvx", "lfd", new);
        }
    }

    fn read() -> Self {
        let mut found = Self { vrsave: read_register!("mfvrsave"), ..Self::ZERO };
        // SAFETY: the units are on, each register has room, and v0 is put back.
        unsafe {
            transfer!("stvx", "stfd", found);
            asm!(
                "mfvscr 0", "stvx 0, 0, {}", "lvx 0, 0, {}",
                in(reg) &raw mut found.vscr, in(reg) &found.vectors,
            );
        }
        found
    }
}
