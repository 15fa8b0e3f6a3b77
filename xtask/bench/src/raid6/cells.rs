//! RAID 6's suites and their cells.

use strum::IntoEnumIterator;

use crate::arena::List;
use crate::cell::{self, Cache, KIB, Layout, MIB, named};

pub type Cell = cell::Cell<Job>;

/// With P and Q, this fills a stripe's lists.
const MAX_DATA: usize = 30;

named! {
    Suite {
        /// 2 to 14 data blocks of 4 and 64 KiB, with no guard, against the best peer. A template
        /// that is forced meets only the peers that use its instructions.
        Hot = "raid6-hot",
        /// The same at 4 KiB, with `SavingFpu`, against peers inside XSAVEC and XRSTOR.
        Guard = "raid6-guard",
        /// As `raid6-hot`, but cold, and with a row of its own for 1 MiB.
        Cold = "raid6-cold",
        /// 2 to 30 data blocks of 512 B to 1 MiB, hot and cold, aligned and not.
        Grid = "raid6-grid",
        /// Shapes that nothing was tuned to.
        Random = "raid6-random",
        /// The functions in `raw` against the safe ones.
        Raw = "raid6-raw",
        /// The C entry points against the Rust ones, with guards that do nothing.
        C = "raid6-c",
        /// The C entry points for user programs against the Rust ones, with no guard.
        CHosted = "raid6-c-hosted",
        /// `mismatches` of a clean stripe against `check`. With a suspect to name in every sector,
        /// against `mismatches` of a clean stripe.
        Scrub = "raid6-scrub",
    }
}

impl cell::Suite for Suite {
    fn includes_guard(self) -> bool {
        self == Self::Guard
    }

    fn is_survey(self) -> bool {
        matches!(self, Self::Grid | Self::Random)
    }
}

named! {
    /// A job's buffers are the stripe's members, except in an update.
    Job {
        Generate = "generate",
        Check = "check",
        /// Of the two data blocks that [`lost`] names.
        Recover = "recover",
        /// Of the data block that [`updated`] names. Its buffers are old, new, P and Q.
        Update = "update",
    }
}

/// Two data blocks, a third of the way from each end, in rising order.
pub fn lost(cell: &Cell) -> [usize; 2] {
    let first = (cell.sources - 1) / 3;
    [first, cell.sources - 1 - first]
}

/// The middle data block, as Linux's time grows with the index.
pub fn updated(cell: &Cell) -> usize {
    cell.sources / 2
}

impl cell::Job for Job {
    const FAMILY: &str = "raid6";
    type Suite = Suite;

    fn is_check(self) -> bool {
        self == Self::Check
    }

    fn buffers(self, data: usize) -> usize {
        if self == Self::Update { 4 } else { data + 2 }
    }

    fn operands(cell: &Cell, mut buffers: List<u8>, scratch: [*mut u8; 2]) -> List<u8> {
        let (data, [x, y]) = (cell.sources, lost(cell));
        match cell.job {
            Self::Generate | Self::Update => {}
            Self::Check => buffers[data..][..2].copy_from_slice(&scratch),
            Self::Recover => {
                buffers[x..data + 2].rotate_left(1);
                buffers[y - 1..data + 2].rotate_left(1);
            }
        }
        buffers
    }

    fn oracle(cell: &Cell, buffers: &mut [Vec<u8>]) {
        super::oracle::run(cell, buffers);
    }

    fn row(&Cell { suite, template, damage, cache, len, layout, .. }: &Cell) -> String {
        let template = template.map(|name| format!(" {name}")).unwrap_or_default();
        match (suite, damage) {
            (Suite::Cold, _) if len == MIB => format!("{suite}{template} {len}B"),
            (Suite::Raw | Suite::C | Suite::CHosted, _) => format!("{suite} {len}B"),
            (Suite::Grid, _) => format!("{suite} {cache} {layout}"),
            (_, Some(damage)) => format!("{suite}{template} {damage}"),
            (_, None) => format!("{suite}{template}"),
        }
    }
}

pub fn all(random: &mut fastrand::Rng) -> Vec<Cell> {
    use Cache::{Cold, Hot};
    use Layout::{Misaligned, Scattered};

    const SIZES: [usize; 4] = [512, 4 * KIB, 64 * KIB, MIB];
    const COUNTS: [usize; 5] = [2, 4, 6, 10, 14];
    const FEW_COUNTS: [usize; 3] = [2, 6, 14];

    let jobs: Vec<_> = Job::iter().collect();
    let usual = |suite, template, cache, lens: &[usize], counts: &[usize]| {
        cell::product(suite, template, &jobs, &[cache], lens, counts, &[Scattered])
    };
    let mut cells = Vec::new();
    for template in [None, Some("avx2-gfni"), Some("avx2"), Some("ssse3"), Some("int")] {
        cells.extend(usual(Suite::Hot, template, Hot, &SIZES[1..3], &COUNTS));
    }
    for template in [None, Some("avx2"), Some("ssse3")] {
        cells.extend(usual(Suite::Guard, template, Hot, &SIZES[1..2], &COUNTS));
    }
    for template in [None, Some("avx2")] {
        cells.extend(usual(Suite::Cold, template, Cold, &SIZES[1..], &COUNTS));
        let scrubs = usual(Suite::Scrub, template, Hot, &SIZES[1..3], &FEW_COUNTS);
        let clean = scrubs.into_iter().filter(|cell| cell.job == Job::Check);
        cells.extend(cell::damaged(clean.clone()).into_iter().chain(clean));
    }
    for suite in [Suite::Raw, Suite::C, Suite::CHosted] {
        cells.extend(usual(suite, None, Hot, &SIZES[..2], &FEW_COUNTS));
    }
    let (counts, layouts) = ([2, 8, 18, MAX_DATA], [Scattered, Misaligned]);
    cells.extend(cell::product(Suite::Grid, None, &jobs, &[Hot, Cold], &SIZES, &counts, &layouts));

    let (caches, layouts): (Vec<_>, Vec<_>) = (Cache::iter().collect(), Layout::iter().collect());
    cells.extend(Job::iter().cycle().take(80).map(|job| {
        let most = if random.bool() { 8 } else { MAX_DATA };
        Cell {
            suite: Suite::Random,
            template: None,
            damage: None,
            job,
            cache: caches[random.usize(..caches.len())],
            len: cell::random_len(random),
            sources: random.usize(2..=most),
            layout: layouts[random.usize(..layouts.len())],
        }
    }));
    cells
}
