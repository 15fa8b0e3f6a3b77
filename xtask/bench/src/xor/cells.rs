//! XOR's suites and their cells.

use crate::cell::{self, Cache, KIB, Layout, MAX_SOURCES, MIB, named};

pub type Cell = cell::Cell<Job>;

named! {
    Suite {
        /// With `SavingFpu`, against peers inside XSAVEC and XRSTOR.
        Guard = "guard",
        /// As `guard`, on stripes of 9 to 33 members. Also with `avx` forced.
        WideGuard = "wide-guard",
        /// As `guard`, after `KernelFpu::assume_all_cpus_enabled`.
        Enabled = "enabled",
        /// `avx` with `SavingFpu`, against Linux-style AVX loops inside XSAVEC and XRSTOR.
        AvxGuard = "avx-guard",
        /// With no guard, against the best peer.
        Grid = "grid",
        /// The grid's checks, where Linux's zero scan is integer code, as md's is, and not AVX-512.
        MdScan = "md-scan",
        /// As the grid, on shapes that nothing was tuned to.
        Random = "random",
        /// As the grid, on the shapes of Linux's KUnit benchmark.
        Kunit = "kunit",
        /// `avx512` against our own `avx`, as in the table of Linux's patch.
        Patch = "patch",
        /// `avx` against Linux-style loops of its width.
        Avx = "avx",
        /// `avx` against the best peer of its width, on long parities that are cold.
        AvxCold = "avx-cold",
        /// The same on updates that are misaligned and end in part of a vector.
        AvxRagged = "avx-ragged",
        /// The same on one hot sector.
        AvxSector = "avx-sector",
        /// Each SSE template against a Linux-style SSE loop that prefetches as it does.
        Sse = "sse",
        /// Each generic template against a byte loop, all built soft-float.
        Generic = "generic",
        /// Sectors with `SavingFpu`, against both always and never opening it, all built soft-float.
        Sector = "sector",
        /// The same for shorter jobs.
        Short = "short",
        /// The functions in `raw` against the slice functions.
        Raw = "raw",
        /// The C entry points against the Rust ones, with guards that do nothing.
        C = "c",
        /// The C entry points for user programs against the Rust ones, with no guard.
        CHosted = "c-hosted",
        /// The `_from` functions against the slice functions. Packed sources come from `chunks`.
        From = "from",
        /// The same for checks of 17 to 33 members, which no longer fit one batch.
        WideFrom = "wide-from",
        /// `xor_rebuild` of a middle member against `xor_parity`.
        Rebuild = "rebuild",
        /// Counting what `xor_mismatches` gives, against `xor_check` on a clean stripe.
        Mismatches = "mismatches",
    }
}

impl cell::Suite for Suite {
    fn includes_guard(self) -> bool {
        matches!(self, Self::Guard | Self::WideGuard | Self::Enabled | Self::AvxGuard)
    }

    fn is_survey(self) -> bool {
        matches!(self, Self::Grid | Self::Random)
    }
}

named! {
    Job {
        Gen = "xor_gen",
        Parity = "xor_parity",
        Update = "xor_update",
        Check = "xor_check",
    }
}

impl cell::Job for Job {
    const FAMILY: &str = "xor";
    type Suite = Suite;

    fn is_check(self) -> bool {
        self == Self::Check
    }

    fn buffers(self, sources: usize) -> usize {
        sources + if self == Self::Update { 2 } else { 1 }
    }

    fn oracle(cell: &Cell, buffers: &mut [Vec<u8>]) {
        let (dest, sources) = buffers.split_last_mut().expect("a stripe has a destination");
        if matches!(cell.job, Self::Parity | Self::Check) {
            dest.fill(0);
        }
        for source in &*sources {
            dest.iter_mut().zip(source).for_each(|(to, from)| *to ^= from);
        }
        if cell.job == Self::Update {
            buffers[0] = buffers[1].clone();
        }
    }

    fn row(&Cell { suite, template, len, damage, .. }: &Cell) -> String {
        match (suite, template, damage) {
            (Suite::Sector | Suite::WideGuard, Some(template), _) => format!("{suite} {template}"),
            (Suite::Raw | Suite::C | Suite::CHosted, ..) => format!("{suite} {len}B"),
            (.., Some(damage)) => format!("{suite} {damage}"),
            _ => suite.to_string(),
        }
    }
}

pub fn all(random: &mut fastrand::Rng) -> Vec<Cell> {
    use Cache::{Cold, Hot};
    use Layout::{Misaligned, Packed, Scattered, Shifted};

    const JOBS: [Job; 4] = [Job::Gen, Job::Parity, Job::Update, Job::Check];
    const SIZES: [usize; 4] = [512, 4 * KIB, 64 * KIB, MIB];
    const COUNTS: [usize; 7] = [1, 2, 4, 7, 11, 16, 32];

    let mut cells = Vec::new();
    let mut add = |suite,
                   template,
                   jobs: &[Job],
                   caches: &[Cache],
                   lens: &[usize],
                   counts: &[usize],
                   layouts: &[Layout]| {
        for cell in cell::product(suite, template, jobs, caches, lens, counts, layouts) {
            match cell.job {
                Job::Update if cell.sources == counts[0] => cells.push(Cell { sources: 1, ..cell }),
                Job::Update => {}
                _ => cells.push(cell),
            }
        }
    };
    let (gen_only, page) = (&[Job::Gen], &[4 * KIB]);
    for (suite, template) in
        [(Suite::Guard, None), (Suite::Enabled, None), (Suite::AvxGuard, Some("avx"))]
    {
        add(suite, template, &JOBS, &[Hot], page, &COUNTS[..5], &[Scattered, Packed]);
    }
    let listed_jobs = [Job::Gen, Job::Parity, Job::Check];
    for template in [None, Some("avx")] {
        let counts = [8, 11, 16, 24, 32];
        add(Suite::WideGuard, template, &listed_jobs, &[Hot], page, &counts, &[Scattered]);
    }
    add(Suite::Grid, None, &JOBS, &[Hot, Cold], &SIZES, &COUNTS, &[Scattered, Packed]);
    add(Suite::MdScan, None, &[Job::Check], &[Hot, Cold], &SIZES, &COUNTS, &[Scattered, Packed]);
    add(
        Suite::Kunit,
        None,
        gen_only,
        &[Hot],
        &[4 * KIB, 16 * KIB],
        &[4, 5, 6, 7, 8, 10, 12, 15, 16, 32],
        &[Scattered],
    );
    add(Suite::Patch, Some("avx512"), gen_only, &[Hot], page, &[1, 2, 3, 4], &[Scattered]);
    add(Suite::Avx, Some("avx"), gen_only, &[Hot, Cold], &SIZES, &COUNTS, &[Scattered]);
    let avx = Some("avx");
    add(Suite::AvxCold, avx, &[Job::Parity], &[Cold], &[MIB], &COUNTS[1..4], &[Scattered]);
    add(Suite::AvxRagged, avx, &[Job::Update], &[Hot], &[4903, 5000, 5119], &[1], &[Misaligned]);
    add(Suite::AvxSector, avx, &JOBS, &[Hot], &[512], &COUNTS[..5], &[Scattered]);
    for template in ["sse", "prefetch64-sse"] {
        add(Suite::Sse, Some(template), gen_only, &[Hot, Cold], &SIZES, &COUNTS, &[Scattered]);
    }
    for template in ["8regs", "8regs_prefetch", "32regs", "32regs_prefetch"] {
        add(Suite::Generic, Some(template), gen_only, &[Hot], page, &COUNTS[..5], &[Scattered]);
    }
    for template in ["sse", "avx", "avx512"] {
        add(Suite::Sector, Some(template), &JOBS, &[Hot], &[512, 520], &COUNTS[..5], &[Scattered]);
    }
    add(
        Suite::Short,
        None,
        gen_only,
        &[Hot],
        &[16, 63, 64, 127, 128, 255, 256, 511, 512],
        &[1, 4],
        &[Scattered],
    );
    for suite in [Suite::Raw, Suite::C, Suite::CHosted] {
        add(suite, None, &JOBS, &[Hot], &SIZES[..3], &[1, 4, 16], &[Scattered]);
    }
    let up_to_16_members = [1, 2, 4, 7, 11, 15];
    add(Suite::From, None, &listed_jobs, &[Hot], page, &up_to_16_members, &[Scattered, Packed]);
    add(Suite::WideFrom, None, &[Job::Check], &[Hot], page, &[16, 20, 21, 32], &[Scattered]);
    add(Suite::Rebuild, None, &[Job::Parity], &[Hot], page, &up_to_16_members, &[Scattered]);
    add(Suite::Mismatches, None, &[Job::Check], &[Hot], &SIZES[1..3], &COUNTS[1..5], &[Scattered]);

    for job in JOBS.into_iter().cycle().take(240) {
        let len = if random.u8(..8) == 0 { 10 * MIB } else { cell::random_len(random) };
        let most = if random.bool() || len > 4 * MIB { 8 } else { MAX_SOURCES };
        let sources = random.usize(1..=most);
        let layout = [Scattered, Packed, Shifted, Misaligned][random.usize(..4)];
        add(
            Suite::Random,
            None,
            &[job],
            &[[Hot, Cold][random.usize(..2)]],
            &[len],
            &[sources],
            &[layout],
        );
    }

    let clean = cells.iter().filter(|cell| cell.suite == Suite::Mismatches).copied();
    cells.extend(cell::damaged(clean));
    cells
}
