//! RAID 6's `rvv`. Unlike XOR's, it needs all of v16-31.

use core::ffi::CStr;

use crate::cpu::Features;
use crate::fpu::RegisterSet;
use crate::pass::Span;
use crate::raid6::field::{NIBBLE_TABLES, REDUCTION};
use crate::raid6::job::Job;
use crate::raid6::recipe::{Recipe, asm_for_recipe};
use crate::raid6::template::Raid6Loop;
use crate::search::BadFrom;

pub(super) struct Sweep;

// SAFETY: the assembly uses V on v16-31. `vsetvli` never grants more bytes than are left, and V's
// registers are at least the 16 bytes of a table.
unsafe impl Raid6Loop for Sweep {
    const NAME: &'static CStr = c"rvv";
    const NEEDS: Features = Features::V;
    const REGISTERS: Option<RegisterSet> = Some(RegisterSet::Rvv);
    const STEP: usize = 1;

    #[inline(never)]
    unsafe fn sweep<const RECIPE: Recipe>(job: &Job<'_>, mut span: Span) -> Result<(), BadFrom> {
        // SAFETY: the unit is on, and the job is valid over `span`. t0-t3 and vector state are all that
        // the block changes. They are named as outputs, so that no input is given one of them.
        unsafe {
            asm_for_recipe!(
                RECIPE,
                include_str!("raid6.s"),
                reduction = in(reg) usize::from(REDUCTION),
                list_start = in(reg) job.list_start,
                list_end = in(reg) job.list_end,
                first_lost = in(reg) job.lost[0],
                second_lost = in(reg) job.lost[1],
                stored_p = in(reg) job.stored_p,
                stored_q = in(reg) job.stored_q,
                out_p = in(reg) job.out_p,
                out_q = in(reg) job.out_q,
                p_tables = in(reg) &NIBBLE_TABLES[usize::from(job.p_factor)],
                q_tables = in(reg) &NIBBLE_TABLES[usize::from(job.q_factor)],
                end = in(reg) span.end,
                inout("t0") span.start,
                out("t1") _, out("t2") _, out("t3") _,
                clobber_abi("C"),
                options(nostack),
            );
        }
        if span.len() == 0 { Ok(()) } else { Err(BadFrom(span.start)) }
    }
}
