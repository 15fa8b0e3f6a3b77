//! Patterns in every vector and floating-point register, and in `vl`, `vtype`, `vstart` and `vcsr`.

use core::arch::asm;

use crate::machine::{self, fill_vectors};

/// Each pattern's `vl`, `vtype` and `vstart`. The last `vtype` is the illegal one of reset.
const SETTINGS: [[usize; 3]; 3] = [[3, 0b0001_0001, 0], [7, 0b1100_1000, 5], [0, 1 << 63, 0]];

/// Room for VLEN 1024, which is the most that QEMU has.
#[derive(PartialEq)]
pub struct Registers {
    groups: [[u8; 1024]; 4],
    floats: [u8; 8 * 32],
    settings: [usize; 4],
}

/// Moves every floating-point register to or from `$floats`.
macro_rules! transfer_floats {
    ($op:literal, $floats:expr) => {
        asm!(
            ".option push", ".option arch, +d",
            ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31",
            concat!($op, r" f\n, 8 * \n({0})"),
            ".endr",
            ".option pop",
            in(reg) &raw mut $floats,
        )
    };
}

/// Moves every vector register to or from `$groups`, then sets `vl`, `vtype` and `vstart`.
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
        let mut floats = [0; 8 * 32];
        crate::oracle::fill(&mut floats, 7);
        // SAFETY: the units are on, and this kernel has no floats or vectors of its own.
        unsafe {
            asm!("csrwi 0x00F, 0b101");
            transfer_floats!("fld", floats);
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
        let mut floats = [0; 8 * 32];
        // SAFETY: the boot code has turned these registers on, and each has room.
        unsafe { transfer_floats!("fsd", floats) };
        // SAFETY: the unit is on, each group has room, and the settings are put back.
        unsafe { transfer!("vs8r.v", groups, settings) };
        Self { groups, floats, settings }
    }
}
