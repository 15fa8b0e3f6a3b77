//! What is measured.

use std::fmt::{self, Display};

use serde::Serialize;
use strum::IntoEnumIterator;

use crate::arena::List;

pub const MAX_SOURCES: usize = 32;

/// The unit that a scrub reports.
pub const SECTOR: usize = 512;

pub const KIB: usize = 1024;
pub const MIB: usize = 1024 * KIB;

/// Defines an enum whose variants print, and are written to JSON, as the given words.
macro_rules! named {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident = $word:literal,)+ }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, strum::Display, strum::EnumIter)]
        pub enum $name {
            $($(#[$variant_doc])* #[serde(rename = $word)] #[strum(to_string = $word)] $variant,)+
        }
    };
}

pub(crate) use named;

/// A question that some cells answer together.
pub trait Suite: Copy + Ord + Display + Serialize {
    /// Whether we run with `SavingFpu`, and the peers between XSAVEC and XRSTOR.
    fn includes_guard(self) -> bool;

    /// Whether it covers a wide range of shapes with no guard, to find the worst.
    fn is_survey(self) -> bool;
}

/// The jobs of XOR, or those of RAID 6.
pub trait Job: Copy + Ord + Display + Serialize + IntoEnumIterator {
    /// The word that selects all of their cells.
    const FAMILY: &str;
    type Suite: Suite;

    fn is_check(self) -> bool;

    /// How many buffers it is given, in a cell with this many sources.
    fn buffers(self, sources: usize) -> usize;

    /// Makes a stripe's [`operands`](crate::arena::Stripe::operands) from its buffers.
    fn operands(_cell: &Cell<Self>, buffers: List<u8>, _scratch: [*mut u8; 2]) -> List<u8> {
        buffers
    }

    /// What a plain loop makes of `buffers`. For a check, it makes them consistent.
    fn oracle(cell: &Cell<Self>, buffers: &mut [Vec<u8>]);

    /// The name of the summary's row that `cell` counts towards.
    fn row(cell: &Cell<Self>) -> String;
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

/// One job on stripes of one shape.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Cell<J: Job> {
    pub suite: J::Suite,
    /// Ours, if not the one that init chooses.
    pub template: Option<&'static str>,
    /// Done to our stripe, and not to the peer's.
    pub damage: Option<Damage>,
    pub job: J,
    pub cache: Cache,
    pub len: usize,
    /// For RAID 6, the stripe's data blocks. A check also reads parity. XOR's update has one
    /// source: the new block.
    pub sources: usize,
    pub layout: Layout,
}

impl<J: Job> Cell<J> {
    pub fn buffers(&self) -> usize {
        self.job.buffers(self.sources)
    }

    /// Whether the cell's name has every one of `words`, or an alternative that it lists.
    pub fn matches(&self, words: &[&str]) -> bool {
        let name = format!("{} {self} {}", J::FAMILY, self.template.unwrap_or("chosen"));
        let has = |word| name.split(' ').any(|own| own == word);
        words.iter().all(|alternatives| alternatives.split(',').any(has))
    }
}

impl<J: Job> Display for Cell<J> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { suite, job, cache, len, sources, layout, template, damage } = self;
        write!(f, "{suite} {job} {len}B x{sources} {cache} {layout}")?;
        template
            .filter(|&name| name != suite.to_string())
            .map_or(Ok(()), |name| write!(f, " {name}"))?;
        damage.map_or(Ok(()), |damage| write!(f, " {damage}"))
    }
}

/// A cell for each combination.
pub fn product<J: Job>(
    suite: J::Suite,
    template: Option<&'static str>,
    jobs: &[J],
    caches: &[Cache],
    lens: &[usize],
    counts: &[usize],
    layouts: &[Layout],
) -> Vec<Cell<J>> {
    itertools::iproduct!(jobs, caches, lens, counts, layouts)
        .map(|(&job, &cache, &len, &sources, &layout)| Cell {
            suite,
            template,
            damage: None,
            job,
            cache,
            len,
            sources,
            layout,
        })
        .collect()
}

/// Each of `clean` with each kind of damage.
pub fn damaged<J: Job>(clean: impl Iterator<Item = Cell<J>>) -> Vec<Cell<J>> {
    let spoil = |cell| Damage::iter().map(move |damage| Cell { damage: Some(damage), ..cell });
    clean.flat_map(spoil).collect()
}

/// A length that nothing was tuned to, of at most 2 MiB.
pub fn random_len(random: &mut fastrand::Rng) -> usize {
    match random.u8(..7) {
        0 | 1 => [520, 528, 4104, 4160, 4224][random.usize(..5)],
        2 | 3 => 512 * random.usize(1..=256),
        4 => random.usize(64..4 * KIB),
        _ => 2.0_f64.powf(12.0 + 9.0 * random.f64()) as usize,
    }
}
