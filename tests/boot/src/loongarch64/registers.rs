//! Patterns in every vector register at the CPU's full width, and in `fcsr0`.

use core::arch::asm;

use super::{EUEN, read, write};
use crate::machine::{self, fill_vectors};

#[derive(PartialEq)]
#[repr(C, align(32))]
pub struct Registers {
    vectors: [u8; 32 * 32],
    fcsr: usize,
}

/// Moves every register to or from `$image`, with `ld` or `st`. It turns LASX on meanwhile, so that
/// the upper halves are checked under a kernel that has it off, too.
macro_rules! transfer {
    ($op:literal, $image:expr) => {{
        let (euen, units): (_, usize);
        asm!("cpucfg {}, {}", out(reg) units, in(reg) 2);
        let lasx = (units >> 7) & 1;
        euen = read::<EUEN>();
        write::<EUEN>(euen | (lasx << 2));
        asm!(
            ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31",
            concat!("v", $op, r" $vr\n, {vectors}, 32 * \n"),
            "beqz {lasx}, 2f",
            concat!("xv", $op, r" $xr\n, {vectors}, 32 * \n"),
            "2:",
            ".endr",
            lasx = in(reg) lasx,
            vectors = in(reg) &raw mut $image.vectors,
        );
        write::<EUEN>(euen);
    }};
}

impl machine::Registers for Registers {
    fn load(pattern: usize) {
        let mut image = Self { vectors: [0; _], fcsr: 0x0015_0200 };
        fill_vectors(&mut image.vectors, pattern);
        // SAFETY: the units are on, and no compiled code uses these registers.
        unsafe {
            transfer!("ld", image);
            asm!("movgr2fcsr $fcsr0, {}", in(reg) image.fcsr);
        }
    }

    fn read() -> Self {
        let mut image = Self { vectors: [0; _], fcsr: 0 };
        // SAFETY: the units are on, and the image has room.
        unsafe {
            transfer!("st", image);
            asm!("movfcsr2gr {}, $fcsr0", out(reg) image.fcsr);
        }
        image
    }
}
