//! Linux's `arch_xor_init` decision: a table of offers, worst first, and one pure function.

use crate::cpu::{Facts, Features};
use crate::fpu::{FpuGuard, RegisterSet};
use crate::pass::XorLoop;
use crate::registry::{Entry, Role};
use crate::template::XorBlockTemplate;
use crate::template::generic::XOR_BLOCK_32REGS;

/// What becomes of a template that can run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(dead_code, clippy::allow_attributes, reason = "no architecture has every kind")]
pub(super) enum Policy {
    /// If it is the best, Linux trusts it and skips calibration.
    Forced,
    /// It is a candidate if the best needs the same features.
    Calibrated,
    /// It is a candidate beside any better ones.
    AlwaysCalibrated,
    /// It is never chosen, but can be found by name.
    Listed,
}

/// One row of an architecture's table.
// Invariant: `template` can run wherever facts allow `needs` and `registers`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Offer {
    template: &'static XorBlockTemplate,
    pub(super) needs: Features,
    pub(super) registers: Option<RegisterSet>,
    pub(super) policy: Policy,
}

#[allow(dead_code, clippy::allow_attributes, reason = "no architecture has every kind")]
impl Offer {
    /// What is left if no row can run.
    const LAST_RESORT: Self = Self::generic(&XOR_BLOCK_32REGS, Policy::Calibrated);

    /// One of the templates that run on any CPU.
    pub(super) const fn generic(template: &'static XorBlockTemplate, policy: Policy) -> Self {
        Self { template, needs: Features::empty(), registers: None, policy }
    }

    pub(super) const fn new<L: XorLoop, G: FpuGuard>(policy: Policy) -> Self {
        // SAFETY: only `Choice` hands the template out, and only where the facts allow it.
        let template = const { &unsafe { XorBlockTemplate::built_in::<L, G>() } };
        Self { template, needs: L::NEEDS, registers: L::REGISTERS, policy }
    }

    pub(super) const fn forced<L: XorLoop, G: FpuGuard>() -> Self {
        Self::new::<L, G>(Policy::Forced)
    }

    pub(super) const fn calibrated<L: XorLoop, G: FpuGuard>() -> Self {
        Self::new::<L, G>(Policy::Calibrated)
    }

    /// For a template whose guard turns a request for the loop's registers into one for these.
    pub(super) const fn asking_for(self, registers: RegisterSet) -> Self {
        Self { registers: Some(registers), ..self }
    }

    pub(super) fn name(&self) -> &'static str {
        self.template.name()
    }
}

/// A table, and what is known of the CPU and of the guard that the table was made for.
#[derive(Clone, Copy, Debug)]
pub(super) struct Choice {
    pub(super) table: &'static [Offer],
    pub(super) facts: Facts,
}

impl Choice {
    /// The last row that nothing stands in the way of, and the rows after it.
    pub(super) fn best_and_better(&self) -> (&'static Offer, &'static [Offer]) {
        let is_open = |offer: &Offer| {
            offer.policy != Policy::Listed
                && self.facts.why_not_chosen(offer.needs, offer.registers).is_none()
        };
        let from_best = self.table.iter().rposition(is_open).and_then(|at| self.table.get(at..));
        from_best.and_then(<[_]>::split_first).unwrap_or((&Offer::LAST_RESORT, self.table))
    }

    /// The template to make active, and whether to force it.
    pub(super) fn chosen(&self) -> Entry {
        let (best, _) = self.best_and_better();
        let role = if best.policy == Policy::Forced { Role::Forced } else { Role::Plain };
        Entry { template: best.template, role }
    }

    /// The template in row `index` if it can run, and whether it is a candidate.
    pub(super) fn row(&self, index: usize) -> Option<Entry> {
        let offer =
            self.table.get(index).filter(|it| self.facts.can_run(it.needs, it.registers))?;
        let is_candidate = match offer.policy {
            Policy::Forced | Policy::Calibrated => offer.needs == self.best_and_better().0.needs,
            Policy::AlwaysCalibrated => true,
            Policy::Listed => false,
        };
        let role = if is_candidate { Role::Candidate } else { Role::Plain };
        Some(Entry { template: offer.template, role })
    }
}
