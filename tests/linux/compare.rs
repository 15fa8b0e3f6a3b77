//! Compares the active template with `xor_blocks`, on random shapes like those of Linux's KUnit
//! test.

use core::ffi::{c_uint, c_void};
use core::pin::pin;

use kernel::prelude::*;
use raid_xor::{FpuGuard, RegisterSet, XorError};

use crate::linux_fpu::LinuxFpu;

extern "C" {
    fn xor_blocks(count: c_uint, bytes: c_uint, dest: *mut c_void, srcs: *const *const c_void);
}

const ROUNDS: usize = 100;
const MOST_SOURCES: usize = 64;
const BLOCK: usize = 16 * 1024;

struct Random(u64);

impl Random {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_mul(0x5851_F42D_4C95_7F2D).wrapping_add(1);
        (((self.0 >> 32) * limit as u64) >> 32) as usize
    }

    /// Page-aligned, as `xor_blocks` needs.
    fn bytes(&mut self, len: usize) -> Result<VVec<u8>> {
        let mut bytes = VVec::from_elem(0, len, GFP_KERNEL)?;
        bytes.fill_with(|| self.below(256) as u8);
        Ok(bytes)
    }
}

/// XORs whole blocks into `dest`.
fn kernel_xor(dest: &mut [u8], srcs: &[&[u8]]) {
    for group in srcs.chunks(4) {
        let mut pointers = [core::ptr::null(); 4];
        pointers.iter_mut().zip(group).for_each(|(pointer, src)| *pointer = src.as_ptr().cast());
        // SAFETY: there are at most four sources, and every buffer is one aligned block.
        unsafe {
            xor_blocks(
                group.len() as c_uint,
                BLOCK as c_uint,
                dest.as_mut_ptr().cast(),
                pointers.as_ptr(),
            )
        };
    }
}

fn require(right: bool, job: &str, round: usize) -> Result {
    if !right {
        pr_err!("FAIL: {job} differs in round {round}\n");
        return Err(EINVAL);
    }
    Ok(())
}

pub(crate) fn with_the_kernel() -> Result {
    let mut random = Random(1);
    let pool = random.bytes((MOST_SOURCES + 1) * BLOCK)?;
    let (old, pool) = pool.split_at(BLOCK);
    let (mut theirs, mut ours, mut data) =
        (random.bytes(BLOCK)?, random.bytes(BLOCK + 64)?, random.bytes(BLOCK)?);

    for round in 0..ROUNDS {
        let count = 1 + random.below(if round % 2 == 0 { MOST_SOURCES } else { 8 });
        // The kernel does whole blocks, and raid-xor a window: sectors, or any bytes at all.
        let sector_mask = if round % 4 < 2 { 511 } else { 0 };
        let len = 1 + (random.below(BLOCK) | sector_mask);
        let start = random.below(BLOCK - len + 1) & !sector_mask;
        let window = start..start + len;
        let (ours, data) = (&mut ours[start % 61..][..len], &mut data[..len]);

        let mut srcs = [old; MOST_SOURCES + 1];
        srcs.iter_mut().zip(pool.chunks(BLOCK)).for_each(|(src, block)| *src = block);
        theirs.copy_from_slice(old);
        kernel_xor(&mut theirs, &srcs[..count]);
        let expected = &theirs[window.clone()];
        srcs[count] = old;
        srcs.iter_mut().for_each(|src| *src = &src[window.clone()]);

        // Inside another section the guard must decline, and the job go on without it.
        let mut outer = pin!(LinuxFpu);
        // SAFETY: the section is ended below, and nothing between sleeps.
        let nested = round % 10 == 0 && unsafe { outer.as_mut().begin(RegisterSet::Xmm) };
        ours.copy_from_slice(srcs[count]);
        let done = raid_xor::xor_gen(ours, &srcs[..count]).is_ok();
        if nested {
            // SAFETY: it was begun above.
            unsafe { outer.end(RegisterSet::Xmm) };
        }
        require(done && ours == expected, "xor_gen", round)?;

        ours.fill(0xFF);
        require(
            raid_xor::xor_parity(ours, &srcs[..=count]).is_ok() && ours == expected,
            "xor_parity",
            round,
        )?;

        // Replacing the old contents with the kernel's result leaves them as the parity.
        data.copy_from_slice(srcs[count]);
        let done = raid_xor::xor_update(ours, data, expected).is_ok();
        require(done && data == expected && ours == srcs[count], "xor_update", round)?;

        let offset = random.below(len);
        ours[offset] ^= 0x10;
        let mut members = [expected; MOST_SOURCES + 2];
        members.iter_mut().zip(&srcs[..=count]).for_each(|(member, src)| *member = src);
        let accepted = raid_xor::xor_check(&members[..count + 2]).is_ok();
        members[count] = ours;
        let found =
            raid_xor::xor_check(&members[..count + 2]) == Err(XorError::ParityMismatch { offset });
        require(accepted && found, "xor_check", round)?;
    }
    Ok(())
}
