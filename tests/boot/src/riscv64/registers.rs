//! Patterns in every vector register, and in `vl`, `vtype`, `vstart` and `vcsr`.

use core::arch::asm;

use crate::machine::{self, fill_vectors};

/// Each pattern's `vl`, `vtype` and `vstart`. The last `vtype` is the illegal one of reset.
const SETTINGS: [[usize; 3]; 3] = [[3, 0b0001_0001, 0], [7, 0b1100_1000, 5], [0, 1 << 63, 0]];

/// Room for VLEN 1024.
#[derive(PartialEq)]
pub struct Registers {
    groups: [[u8; 1024]; 4],
    settings: [usize; 4],
}

/// Moves every register to or from `$groups`, then sets `vl`, `vtype` and `vstart`.
macro_rules! transfer {
    ($op:literal, $groups:expr, $settings:expr) => {
        asm!(
            ".option push", ".option arch, +v",
            "vsetivli zero, 1, e8, m1, ta, ma",
            ".irp n, 0, 8, 16, 24", concat!($op, r" v\n, (a0)"), "addi a0, a0, 1024", ".endr",
            "vsetvl zero, a1, a2",
            "csrw vstart, a3",
            ".option pop",
            inout("a0") &raw mut $groups => _,
            in("a1") $settings[0], in("a2") $settings[1], in("a3") $settings[2],
            clobber_abi("C"),
        )
    };
}

impl machine::Registers for Registers {
    fn patterns() -> usize {
        SETTINGS.len()
    }

    fn load(pattern: usize) {
        let mut groups = [[0; 1024]; 4];
        fill_vectors(groups.as_flattened_mut(), pattern);
        // SAFETY: the unit is on, and no compiled code uses these registers.
        unsafe {
            asm!("csrwi 0x00F, 0b101");
            transfer!("vl8re8.v", groups, SETTINGS[pattern]);
        }
    }

    fn read() -> Self {
        // `vl`, `vtype`, `vstart` and `vcsr`, by number: the assembler knows their names only with V.
        let settings = [
            read_register!("0xC20"),
            read_register!("0xC21"),
            read_register!("0x008"),
            read_register!("0x00F"),
        ];
        let mut groups = [[0; 1024]; 4];
        // SAFETY: the unit is on, each group has room, and the settings are put back.
        unsafe { transfer!("vs8r.v", groups, settings) };
        Self { groups, settings }
    }
}
