//! Patterns in every V register, or with SVE every Z and P register, and in FPCR and FPSR.

use core::arch::asm;

use crate::command_line::set_up_with;
use crate::machine::{self, fill_vectors};

/// Room for the longest vectors that SVE allows.
#[derive(PartialEq)]
#[repr(C, align(16))]
pub struct Registers {
    vectors: [u8; 32 * 256],
    predicates: [u8; 16 * 32],
    control_and_status: [usize; 2],
}

/// Moves every register to or from `$image`, with `ldr` or `str`.
macro_rules! transfer {
    ($op:literal, $image:expr) => {
        asm!(
            ".arch_extension sve",
            r".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31",
            "cbnz {sve}, 2f",
            concat!($op, r" q\n, [{vectors}, #16 * \n]"),
            "b 3f",
            "2:",
            concat!($op, r" z\n, [{vectors}, #\n, mul vl]"),
            r".if \n < 16", concat!($op, r" p\n, [{predicates}, #\n, mul vl]"), ".endif",
            "3:",
            ".endr",
            sve = in(reg) usize::from(set_up_with("sve")),
            vectors = in(reg) &raw mut $image.vectors,
            predicates = in(reg) &raw mut $image.predicates,
            clobber_abi("C"),
        )
    };
}

impl Registers {
    const EMPTY: Self =
        Self { vectors: [0; 32 * 256], predicates: [0; 16 * 32], control_and_status: [0; 2] };
}

impl machine::Registers for Registers {
    // Inlined, so that a hard-float build restores d8-15 only after the check.
    #[inline(always)]
    fn load(pattern: usize) {
        let mut image = Self::EMPTY;
        fill_vectors(&mut image.vectors, pattern);
        fill_vectors(&mut image.predicates, 9);
        // SAFETY: the unit is on, and no compiled code uses these registers.
        unsafe {
            transfer!("ldr", image);
            asm!(".arch_extension fp", "msr fpcr, {}", "msr fpsr, {}", in(reg) 0x0140_0000_usize, in(reg) 0x0800_0015_usize);
        }
    }

    #[inline(always)]
    fn read() -> Self {
        let mut image = Self::EMPTY;
        let (fpcr, fpsr);
        // SAFETY: the unit is on, and the image has room.
        unsafe {
            transfer!("str", image);
            asm!(".arch_extension fp", "mrs {}, fpcr", "mrs {}, fpsr", out(reg) fpcr, out(reg) fpsr);
        }
        image.control_and_status = [fpcr, fpsr];
        if super::HARD_FLOAT {
            // Compiled code takes v0-7 first, and need keep only the low halves of v8-15.
            let vectors = image.vectors.as_chunks_mut::<16>().0;
            vectors[..8].fill([0; 16]);
            vectors[8..16].iter_mut().for_each(|vector| vector[8..].fill(0));
        }
        image
    }

    fn survive_any_code(work: impl FnOnce()) -> bool {
        Self::load(0);
        let mut before = Self::read();
        work();
        let after = Self::read();
        if super::HARD_FLOAT {
            // No call need keep v16-31.
            before.vectors[16 * 16..].copy_from_slice(&after.vectors[16 * 16..]);
        }
        before == after
    }
}
