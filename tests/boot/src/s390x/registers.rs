//! Patterns in every floating-point and access register.

use core::arch::asm;

use crate::machine::{self, fill_vectors};

/// The floating-point registers, then the access registers in pairs.
#[derive(PartialEq)]
#[repr(align(8))]
pub struct Registers([[u8; 8]; 24]);

/// Moves every register to or from `$registers`.
macro_rules! transfer {
    ($float:literal, $access:literal, $registers:expr) => {
        asm!(
            ".irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15",
            concat!($float, r" %f\n, 8 * \n({0})"),
            ".endr",
            concat!($access, " %a0, %a15, 128({0})"),
            in(reg_addr) &raw mut $registers,
        )
    };
}

impl machine::Registers for Registers {
    fn load(pattern: usize) {
        let mut new = Self([[0; 8]; 24]);
        fill_vectors(new.0.as_flattened_mut(), pattern);
        // SAFETY: the unit is on, and no compiled code uses these registers.
        unsafe { transfer!("ld", "lam", new) };
    }

    fn read() -> Self {
        let mut found = Self([[0; 8]; 24]);
        // SAFETY: the unit is on, and each register has room.
        unsafe { transfer!("std", "stam", found) };
        found
    }
}
