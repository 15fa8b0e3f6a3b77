//! RAID 6's `ssse3`, `avx2`, `avx2-gfni` and `avx512-gfni`: one loop, in raid6.s.
//!
//! AVX-512 has no loop without GFNI. Nearly every CPU on which init would choose ZMM registers has
//! both, and the others get `avx2`.

use core::ffi::CStr;
use core::mem::offset_of;

use crate::cpu::Features;
use crate::fpu::RegisterSet;
use crate::pass::{LINE, Span};
use crate::raid6::field::{NibbleTables, REDUCTION, multiply, nibble_tables};
use crate::raid6::job::Job;
use crate::raid6::recipe::{Kind, Recipe, asm_for_recipe};
use crate::raid6::template::Raid6Loop;
use crate::search::BadFrom;

/// The loop for vectors of this many bytes.
pub(super) struct Sweep<const BYTES: usize, const GFNI: bool>;
pub(super) type Ssse3 = Sweep<16, false>;
pub(super) type Avx2 = Sweep<32, false>;
pub(super) type Avx2Gfni = Sweep<32, true>;
#[cfg(target_arch = "x86_64")]
pub(super) type Avx512Gfni = Sweep<64, true>;

impl<const BYTES: usize, const GFNI: bool> Sweep<BYTES, GFNI> {
    /// Whether to keep the multiplication's three constants in registers. An update does little else,
    /// so loading them for each vector would take as many loads as its buffers do. SSSE3 has no room for
    /// them, because its shuffle overwrites the table, and GFNI needs only one.
    const fn preloads(recipe: Recipe) -> bool {
        recipe == Kind::Update as Recipe && BYTES == 32 && !GFNI
    }

    /// How many vectors are summed side by side. Each takes two registers, and the loop needs two more,
    /// or four if it preloads. A guard saves only ten ZMM registers, or six narrower ones.
    const fn abreast(recipe: Recipe) -> usize {
        let registers = if BYTES == 64 { 10 } else { 6 };
        (registers - if Self::preloads(recipe) { 4 } else { 2 }) / 2
    }
}

/// The constants for multiplying with shuffles.
#[repr(C, align(32))]
struct Shuffles {
    by_factor: [NibbleTables; 256],
    reductions: [u8; 32],
    biases: [u8; 32],
    low_nibbles: [u8; 32],
}

static SHUFFLES: Shuffles = Shuffles {
    by_factor: nibble_tables(),
    reductions: [REDUCTION; 32],
    biases: [0x0B; 32],
    low_nibbles: [0x0F; 32],
};

/// Each factor's matrix for GFNI's affine instruction. Its plain multiply has another polynomial.
///
/// Bit `i` of a result is the parity of the input ANDed with the matrix's byte `7 - i`. So bit `j` of
/// that byte is bit `i` of the factor times 2^`j`.
static MATRICES: [u64; 256] = {
    let (mut matrices, mut entry) = ([0; 256], 0);
    while entry < 256 * 64 {
        let (factor, i, j) = (entry / 64, entry / 8 % 8, entry % 8);
        let bit = (multiply(factor as u8, 1 << j) >> i) & 1;
        matrices[factor] |= (bit as u64) << (8 * (7 - i) + j);
        entry += 1;
    }
    matrices
};

/// Runs raid6.s, with these registers for `at`, `entry` and `ptr`, and these operands for the addresses.
macro_rules! sweep {
    ($job:ident, $span:ident, [$at:tt, $entry:tt, $ptr:tt], $($addresses:tt)*) => {{
        let tables: *const u8 = if GFNI { MATRICES.as_ptr().cast() } else { (&raw const SHUFFLES).cast() };
        asm_for_recipe!(
            RECIPE,
            include_str!("raid6.s"),
            vector = const BYTES,
            abreast = const Self::abreast(RECIPE),
            step = const Self::STEP,
            gfni = const GFNI as u8,
            updates = const (RECIPE == Kind::Update as Recipe) as u8,
            preloads = const Self::preloads(RECIPE) as u8,
            word = const size_of::<usize>(),
            lost = const offset_of!(Job<'_>, lost),
            p_factor = const offset_of!(Job<'_>, p_factor),
            q_factor = const offset_of!(Job<'_>, q_factor),
            REDUCTIONS = const offset_of!(Shuffles, reductions),
            BIASES = const offset_of!(Shuffles, biases),
            LOW_NIBBLES = const offset_of!(Shuffles, low_nibbles),
            $($addresses)*
            job = in(reg) $job,
            tables = in(reg) tables,
            end = in(reg) $span.end,
            inout($at) $span.start,
            out($entry) _,
            out($ptr) _,
            clobber_abi("C"),
            options(nostack),
        )
    }};
}

// SAFETY: the assembly takes vectors only while they are left in the span. It uses SSSE3 on xmm0-5, or
// AVX2 on ymm0-5 and then `vzeroupper`, or AVX-512F on zmm20-29, and GFNI only if that is set.
unsafe impl<const BYTES: usize, const GFNI: bool> Raid6Loop for Sweep<BYTES, GFNI> {
    const NAME: &'static CStr = match (BYTES, GFNI) {
        (16, _) => c"ssse3",
        (32, false) => c"avx2",
        (32, true) => c"avx2-gfni",
        _ => c"avx512-gfni",
    };
    const NEEDS: Features = match (BYTES, GFNI) {
        (16, _) => Features::SSSE3,
        (32, false) => Features::AVX2,
        (32, true) => Features::AVX2.union(Features::GFNI),
        _ => Features::AVX2.union(Features::GFNI).union(Features::AVX512F),
    };
    const REGISTERS: Option<RegisterSet> = Some(match BYTES {
        16 => RegisterSet::Xmm,
        32 => RegisterSet::Ymm,
        _ => RegisterSet::Zmm,
    });
    const STEP: usize = if BYTES == 16 { 32 } else { LINE };
    /// Streaming pays only if each step writes whole lines.
    const CAN_STREAM: bool = BYTES > 16;

    #[inline(never)]
    unsafe fn sweep<const RECIPE: Recipe>(job: &Job<'_>, mut span: Span) -> Result<(), BadFrom> {
        // SAFETY: the instructions are usable, and the job is valid over `span`. An update reads two
        // entries of the list without counting, and by `Job`'s invariant it has two. The block changes
        // only its three registers, the flags and vector registers, all of them declared.
        unsafe {
            #[cfg(target_arch = "x86_64")]
            sweep!(
                job, span, ["rcx", "rdx", "rax"],
                list_start = in(reg) job.list_start,
                list_end = in(reg) job.list_end,
                stored_p = in(reg) job.stored_p,
                stored_q = in(reg) job.stored_q,
                out_p = in(reg) job.out_p,
                out_q = in(reg) job.out_q,
            );
            #[cfg(target_arch = "x86")]
            sweep!(
                job, span, ["ecx", "edx", "eax"],
                list_start = const offset_of!(Job<'_>, list_start),
                list_end = const offset_of!(Job<'_>, list_end),
                stored_p = const offset_of!(Job<'_>, stored_p),
                stored_q = const offset_of!(Job<'_>, stored_q),
                out_p = const offset_of!(Job<'_>, out_p),
                out_q = const offset_of!(Job<'_>, out_q),
            );
        }
        if span.len() == 0 { Ok(()) } else { Err(BadFrom(span.start)) }
    }
}
