//! Who runs in each cell.

use super::cells::{Cell, Suite};
use super::libraries::Libraries;
use super::linux_style::{AVX, AVX512, SSE, SSE_PREFETCH};
use super::ours::current::{HostFpu, SavingFpu, slices, template};
use super::ours::{self, Template, other};
use super::peers;
use crate::cell::Suite as _;
use crate::contender::{EmptyGuard, Field};
use crate::xsave;

/// `None` if this CPU cannot run the cell.
pub fn against_peers(cell: &Cell, lib: Libraries) -> Option<Field> {
    let (job, chosen) = (cell.job, template_for(cell)?);
    let name = chosen.name();
    let through_slices = || slices("raid-xor", job, chosen);
    let mut limit = None;
    let (ours, peers) = match cell.suite {
        suite if suite.includes_guard() && !xsave::is_available() => return None,
        Suite::Guard
        | Suite::WideGuard
        | Suite::Enabled
        | Suite::Grid
        | Suite::MdScan
        | Suite::Random
        | Suite::Kunit => {
            let (peers, read_only) = match name {
                "avx512" => (peers::all::<AVX512>(cell, lib), peers::read_only::<AVX512>()),
                "avx" => (peers::all::<AVX>(cell, lib), peers::read_only::<AVX>()),
                _ => return None,
            };
            limit = Some(read_only);
            (through_slices(), peers)
        }
        Suite::Patch => {
            (through_slices(), vec![slices("raid-xor avx", job, template::<HostFpu>(Some("avx"))?)])
        }
        Suite::Avx | Suite::AvxGuard => (through_slices(), vec![peers::linux::<AVX>(cell, lib)]),
        Suite::AvxCold | Suite::AvxRagged | Suite::AvxSector => {
            let lib = Libraries { isal_gen: lib.isal_gen_avx, ..lib };
            (through_slices(), peers::all::<AVX>(cell, lib))
        }
        Suite::Sse if name == "sse" => (through_slices(), vec![peers::linux::<SSE>(cell, lib)]),
        Suite::Sse => (through_slices(), vec![peers::linux::<SSE_PREFETCH>(cell, lib)]),
        Suite::Generic => (ours::c(job, name, lib.kernel_c), vec![peers::byte_loop(lib)]),
        Suite::Sector | Suite::Short => (
            ours::soft_float("raid-xor", job, (name, false), lib),
            vec![
                ours::soft_float("always guarded", job, (name, true), lib),
                ours::soft_float("never guarded", job, ("32regs", false), lib),
            ],
        ),
        Suite::Raw => (ours::raw(job, chosen), vec![through_slices()]),
        Suite::C => (
            ours::c(job, name, lib.kernel_c),
            vec![slices("raid-xor", job, template::<EmptyGuard>(None)?)],
        ),
        Suite::CHosted => (ours::c(job, name, lib.hosted_c), vec![through_slices()]),
        Suite::From | Suite::WideFrom => (ours::from(cell, chosen)?, vec![through_slices()]),
        Suite::Rebuild => (ours::rebuild(chosen), vec![through_slices()]),
        Suite::Mismatches => (ours::mismatches(cell, chosen), vec![through_slices()]),
    };
    Some(Field { template: name, ours, peers, limit })
}

/// Whether the suite times the slice functions, on shapes that no other suite has.
pub fn has_baseline(suite: Suite) -> bool {
    suite.includes_guard()
        || matches!(suite, Suite::AvxCold | Suite::AvxRagged | Suite::AvxSector)
        || matches!(suite, Suite::Grid | Suite::Random | Suite::Kunit | Suite::Avx | Suite::Sse)
}

/// `None` if this CPU cannot run the cell. The baseline's guard always keeps its defaults.
pub fn against_baseline(cell: &Cell) -> Option<Field> {
    let ours = template_for(cell)?;
    let theirs = if cell.suite.includes_guard() {
        other::template::<other::SavingFpu>(cell.template)?
    } else {
        other::template::<other::HostFpu>(cell.template)?
    };
    Some(Field {
        template: ours.name(),
        ours: slices("raid-xor", cell.job, ours),
        peers: vec![other::slices("baseline", cell.job, theirs)],
        limit: None,
    })
}

fn template_for(cell: &Cell) -> Option<Template> {
    if cell.suite.includes_guard() {
        template::<SavingFpu>(cell.template)
    } else {
        template::<HostFpu>(cell.template)
    }
}
