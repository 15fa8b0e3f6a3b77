//! Who runs in each cell.

use raid_xor::shim::{HostFpu, SavingFpu};

use super::cells::{Cell, Suite};
use super::isa::Isa;
use super::libraries::Libraries;
use super::{isal, ours, rusty};
use crate::contender::{Contender, EmptyGuard, Field};
use crate::xsave;

/// `None` if this CPU cannot run the cell.
pub fn against_peers(cell: &Cell, lib: &Libraries) -> Option<Field> {
    let template = match cell.suite {
        Suite::Guard if !xsave::is_available() => return None,
        Suite::Guard => ours::template::<SavingFpu>(cell.template)?,
        Suite::C => ours::template::<EmptyGuard>(cell.template)?,
        _ => ours::template::<HostFpu>(cell.template)?,
    };
    let safe = || ours::safe(cell, template);
    let c = |library| ours::c(cell, template.name(), library);
    let (ours, peers) = match cell.suite {
        // For the host, the compiler would turn integer code into SSE.
        Suite::Hot if cell.template == Some("int") => (c(lib.kernel_c), peers(cell, lib)),
        Suite::Hot | Suite::Guard | Suite::Cold | Suite::Grid | Suite::Random => {
            (safe(), peers(cell, lib))
        }
        Suite::Raw => (ours::raw(cell, template), vec![safe()]),
        Suite::C => (c(lib.kernel_c), vec![safe()]),
        Suite::CHosted => (c(lib.hosted_c), vec![safe()]),
        Suite::Scrub if cell.damage.is_none() => (ours::scrub(cell, template), vec![safe()]),
        Suite::Scrub => {
            let clean = Cell { damage: None, ..*cell };
            (ours::scrub(cell, template), vec![ours::scrub(&clean, template)])
        }
    };
    (!peers.is_empty()).then_some(Field { template: template.name(), ours, peers, limit: None })
}

fn peers(cell: &Cell, lib: &Libraries) -> Vec<Contender> {
    let of = |isa| {
        [lib.linux.peers(cell, isa), isal::peers(cell, isa, lib.isal), rusty::peers(cell, isa)]
    };
    cell.template
        .map_or_else(Isa::best_here, Isa::like)
        .into_iter()
        .flat_map(of)
        .flatten()
        .collect()
}
