//! What is measured.

use std::fmt;

use serde::Serialize;

pub const MAX_SOURCES: usize = 32;

/// The unit that `xor_mismatches` reports.
pub const SECTOR: usize = 512;

const KIB: usize = 1024;
const MIB: usize = 1024 * KIB;

/// Defines an enum whose variants print, and are written to JSON, as the given words.
macro_rules! named {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident = $word:literal,)+ }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display, strum::EnumIter)]
        pub enum $name {
            $($(#[$variant_doc])* #[serde(rename = $word)] #[strum(to_string = $word)] $variant,)+
        }
    };
}

named! {
    /// A question that some cells answer together.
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
        /// `xor_rebuild` of a middle member against `xor_parity`.
        Rebuild = "rebuild",
        /// Counting what `xor_mismatches` gives, against `xor_check` on a clean stripe.
        Mismatches = "mismatches",
    }
}

impl Suite {
    /// Whether we run with `SavingFpu`, and the peers between XSAVEC and XRSTOR.
    pub fn includes_guard(self) -> bool {
        matches!(self, Self::Guard | Self::WideGuard | Self::Enabled | Self::AvxGuard)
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

named! {
    Cache {
        /// One stripe again and again.
        Hot = "hot",
        /// Stripes drawn from far more memory than any cache holds.
        Cold = "cold",
    }
}

named! {
    Layout {
        /// Each buffer starts on a page drawn at random.
        Scattered = "scattered",
        /// The buffers follow one another with no gap.
        Packed = "packed",
        /// Scattered, and 16 bytes into the page, as `malloc` leaves large blocks.
        Shifted = "shifted",
        /// Scattered, and each any number of bytes into its page.
        Misaligned = "misaligned",
    }
}

named! {
    /// What is wrong with every sector of a stripe.
    Damage {
        /// One byte, at a random place.
        Flipped = "flipped",
        /// All of it is noise.
        Garbage = "garbage",
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Cell {
    pub suite: Suite,
    pub job: Job,
    pub cache: Cache,
    pub len: usize,
    /// A check also reads parity. An update has one source: the new block.
    pub sources: usize,
    pub layout: Layout,
    /// Ours, if not the one that init chooses.
    pub template: Option<&'static str>,
    /// Done to our stripe, and not to the peer's.
    pub damage: Option<Damage>,
}

/// The cells that share a row of the summary.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Group {
    suite: Suite,
    template: Option<&'static str>,
    len: Option<usize>,
    damage: Option<Damage>,
}

impl fmt::Display for Group {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.suite)?;
        self.template.iter().try_for_each(|name| write!(f, " {name}"))?;
        self.len.iter().try_for_each(|len| write!(f, " {len}B"))?;
        self.damage.iter().try_for_each(|damage| write!(f, " {damage}"))
    }
}

impl Cell {
    pub fn buffers(&self) -> usize {
        self.sources + if self.job == Job::Update { 2 } else { 1 }
    }

    pub fn group(&self) -> Group {
        let Self { suite, template, len, damage, .. } = *self;
        Group {
            suite,
            template: template.filter(|_| matches!(suite, Suite::Sector | Suite::WideGuard)),
            len: matches!(suite, Suite::Raw | Suite::C | Suite::CHosted).then_some(len),
            damage,
        }
    }

    /// Whether the cell's name has every one of `words`, or an alternative that it lists.
    pub fn matches(&self, words: &[&str]) -> bool {
        let name = self.to_string();
        let has = |word| name.split(' ').any(|own| own == word);
        words.iter().all(|alternatives| alternatives.split(',').any(has))
    }
}

impl fmt::Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { suite, job, cache, len, sources, layout, template, damage } = self;
        write!(f, "{suite} {job} {len}B x{sources} {cache} {layout}")?;
        template
            .filter(|&name| name != suite.to_string())
            .map_or(Ok(()), |name| write!(f, " {name}"))?;
        damage.map_or(Ok(()), |damage| write!(f, " {damage}"))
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
        for (&job, &cache, &len, &sources, &layout) in
            itertools::iproduct!(jobs, caches, lens, counts, layouts)
        {
            if job != Job::Update || sources == counts[0] {
                let sources = if job == Job::Update { 1 } else { sources };
                cells.push(Cell {
                    suite,
                    job,
                    cache,
                    len,
                    sources,
                    layout,
                    template,
                    damage: None,
                });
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
    add(Suite::Rebuild, None, &[Job::Parity], &[Hot], page, &up_to_16_members, &[Scattered]);
    add(Suite::Mismatches, None, &[Job::Check], &[Hot], &SIZES[1..3], &COUNTS[1..5], &[Scattered]);

    for job in JOBS.into_iter().cycle().take(240) {
        let len = match random.u8(..8) {
            0 | 1 => [520, 528, 4104, 4160, 4224][random.usize(..5)],
            2 | 3 => 512 * random.usize(1..=256),
            4 => random.usize(64..4 * KIB),
            5 | 6 => (2.0_f64.powf(12.0 + 9.0 * random.f64())) as usize,
            _ => 10 * MIB,
        };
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
    let damaged = itertools::iproduct!(clean, [Damage::Flipped, Damage::Garbage])
        .map(|(cell, damage)| Cell { damage: Some(damage), ..cell });
    cells.extend(damaged.collect::<Vec<_>>());
    cells
}
