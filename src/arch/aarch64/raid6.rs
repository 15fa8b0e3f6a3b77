//! RAID 6's `neon`. Like XOR's, it keeps to v16-31.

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

// SAFETY: the assembly uses NEON on v16-31, and takes the span 64 bytes at a time.
unsafe impl Raid6Loop for Sweep {
    const NAME: &'static CStr = c"neon";
    const NEEDS: Features = Features::NEON;
    const REGISTERS: Option<RegisterSet> = Some(RegisterSet::Neon);
    const STEP: usize = 64;

    #[inline(never)]
    unsafe fn sweep<const RECIPE: Recipe>(job: &Job<'_>, mut span: Span) -> Result<(), BadFrom> {
        // SAFETY: NEON is usable, and the job is valid over `span`. The block changes only the flags
        // and what it names. `clobber_abi` would make a hard-float build save d8-15.
        unsafe {
            asm_for_recipe!(
                RECIPE,
                include_str!("raid6.s"),
                REDUCTION = const REDUCTION,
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
                at = inout(reg) span.start,
                entry = out(reg) _,
                ptr = out(reg) _,
                out("v16") _, out("v17") _, out("v18") _, out("v19") _, out("v20") _, out("v21") _,
                out("v22") _, out("v23") _, out("v24") _, out("v25") _, out("v26") _, out("v27") _,
                out("v28") _, out("v29") _, out("v30") _, out("v31") _,
                options(nostack),
            );
        }
        if span.len() == 0 { Ok(()) } else { Err(BadFrom(span.start)) }
    }
}
