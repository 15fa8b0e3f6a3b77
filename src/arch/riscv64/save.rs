//! The other half of the stock guard: saves v16-31, `vl`, `vtype` and `vstart`.

use core::arch::asm;
use core::mem::MaybeUninit;

use crate::fpu::RegisterSet;

/// VLEN 1024. The guard declines beyond it, rather than take more of the stack.
const LONGEST_VECTOR: usize = 128;

/// One group of eight registers.
type Group = [u8; 8 * LONGEST_VECTOR];

pub(crate) struct SaveArea {
    groups: [MaybeUninit<Group>; 2],
    vl: MaybeUninit<usize>,
    vtype: MaybeUninit<usize>,
    vstart: MaybeUninit<usize>,
}

impl Default for SaveArea {
    #[inline(always)]
    fn default() -> Self {
        let unset = MaybeUninit::uninit();
        Self {
            groups: [const { MaybeUninit::uninit() }; 2],
            vl: unset,
            vtype: unset,
            vstart: unset,
        }
    }
}

impl SaveArea {
    pub(crate) fn holds(registers: RegisterSet) -> bool {
        registers == RegisterSet::Rvv
    }

    /// Saves the registers, or returns `false` if they are too long.
    ///
    /// # Safety
    ///
    /// The hart must have V, switched on.
    #[inline(always)]
    pub(crate) unsafe fn save(&mut self, _: RegisterSet) -> bool {
        let bytes: usize;
        // SAFETY: `vlenb` can be read while the vector unit is on.
        unsafe {
            asm!(
                ".option push", ".option arch, +v",
                "csrr {}, vlenb",
                ".option pop",
                out(reg) bytes,
                options(nomem, nostack, preserves_flags),
            );
        }
        if bytes > LONGEST_VECTOR {
            return false;
        }
        // SAFETY: the caller's contract, and each group has room. `vsetivli` also zeroes `vstart`,
        // without which the stores would skip their first bytes.
        unsafe {
            asm!(
                ".option push", ".option arch, +v",
                "csrr {vl}, vl",
                "csrr {vtype}, vtype",
                "csrr {vstart}, vstart",
                "vsetivli zero, 1, e8, m1, ta, ma",
                "vs8r.v v16, ({low})",
                "vs8r.v v24, ({high})",
                ".option pop",
                vl = out(reg) self.vl,
                vtype = out(reg) self.vtype,
                vstart = out(reg) self.vstart,
                low = in(reg) self.groups[0].as_mut_ptr(),
                high = in(reg) self.groups[1].as_mut_ptr(),
                options(nostack),
            );
        }
        true
    }

    /// # Safety
    ///
    /// Must follow a successful [`Self::save`], with the unit still on.
    #[inline(always)]
    pub(crate) unsafe fn restore(&self, _: RegisterSet) {
        // SAFETY: this reads what `save` wrote. `vstart` goes last, as every vector instruction
        // zeroes it.
        unsafe {
            asm!(
                ".option push", ".option arch, +v",
                "vl8re8.v v16, ({low})",
                "vl8re8.v v24, ({high})",
                "vsetvl zero, {vl}, {vtype}",
                "csrw vstart, {vstart}",
                ".option pop",
                vl = in(reg) self.vl,
                vtype = in(reg) self.vtype,
                vstart = in(reg) self.vstart,
                low = in(reg) self.groups[0].as_ptr(),
                high = in(reg) self.groups[1].as_ptr(),
                clobber_abi("C"),
                options(nostack, readonly),
            );
        }
    }
}
