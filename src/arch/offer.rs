//! Init's decision, for XOR and RAID 6 alike: a table of offers, worst first, and one pure function.

use core::fmt;

use crate::cpu::{Facts, Features};
use crate::fpu::{FpuGuard, RegisterSet};
use crate::pass::XorLoop;
use crate::raid6;
use crate::raid6::template::Raid6Loop;
use crate::registry::{Entry, Role};
use crate::template::XorBlockTemplate;
use crate::template::generic::XOR_BLOCK_32REGS;

/// A kind of template.
pub(crate) trait Offered: Sized + 'static {
    /// What is left if no row can run. It needs nothing of the CPU or the guard.
    const LAST_RESORT: &'static Self;

    fn name(&self) -> &'static str;
}

impl Offered for XorBlockTemplate {
    const LAST_RESORT: &'static Self = &XOR_BLOCK_32REGS;

    fn name(&self) -> &'static str {
        self.name()
    }
}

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
#[derive(Debug)]
pub(crate) struct Offer<T: 'static = XorBlockTemplate> {
    template: &'static T,
    needs: Features,
    registers: Option<RegisterSet>,
    policy: Policy,
}

impl<T> Offer<T> {
    /// One of the templates that run on any CPU.
    pub(super) const fn generic(template: &'static T, policy: Policy) -> Self {
        Self { template, needs: Features::empty(), registers: None, policy }
    }
}

#[allow(dead_code, clippy::allow_attributes, reason = "some architectures have no vector loop")]
impl Offer<raid6::Template> {
    pub(super) const fn raid6<L: Raid6Loop, G: FpuGuard>() -> Self {
        // SAFETY: only `Choice` hands the template out, and only where the facts allow it.
        let template = const { &unsafe { raid6::Template::new::<L, G>() } };
        Self { template, needs: L::NEEDS, registers: L::REGISTERS, policy: Policy::Forced }
    }
}

#[allow(dead_code, clippy::allow_attributes, reason = "no architecture has every kind")]
impl Offer {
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
}

/// A table, and what is known of the CPU and of the guard that the table was made for.
#[derive(Debug)]
pub(crate) struct Choice<T: 'static = XorBlockTemplate> {
    pub(crate) table: &'static [Offer<T>],
    pub(crate) facts: Facts,
}

// Deriving these would ask the same of `T`.
impl<T> Copy for Choice<T> {}
impl<T> Clone for Choice<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: Offered> Choice<T> {
    /// The last row that nothing stands in the way of, and the rows after it.
    fn best_and_better(&self) -> (&'static Offer<T>, &'static [Offer<T>]) {
        let is_open = |offer: &Offer<T>| {
            offer.policy != Policy::Listed
                && self.facts.why_not_chosen(offer.needs, offer.registers).is_none()
        };
        let last_resort = const { &Offer::generic(T::LAST_RESORT, Policy::Calibrated) };
        let from_best = self.table.iter().rposition(is_open).and_then(|at| self.table.get(at..));
        from_best.and_then(<[_]>::split_first).unwrap_or((last_resort, self.table))
    }

    pub(crate) fn best(&self) -> &'static T {
        self.best_and_better().0.template
    }

    /// The template in row `index`, if it can run.
    pub(crate) fn usable(&self, index: usize) -> Option<&'static T> {
        let offer = self.table.get(index)?;
        self.facts.can_run(offer.needs, offer.registers).then_some(offer.template)
    }

    /// Writes a report's first lines: which of the `relevant` features are usable, and why each better
    /// template is not used.
    pub(crate) fn explain(
        &self,
        prefix: &str,
        relevant: Features,
        f: &mut fmt::Formatter<'_>,
    ) -> fmt::Result {
        let (best, better) = self.best_and_better();
        writeln!(f, "{prefix}: usable CPU features: {}", self.facts.usable() & relevant)?;
        // One line for each instruction set, under the name of its last template.
        let mut told = None;
        for offer in better.iter().rev() {
            if offer.needs == best.needs || told.replace(offer.needs) == Some(offer.needs) {
                continue;
            }
            if let Some(obstacle) = self.facts.why_not_chosen(offer.needs, offer.registers) {
                write!(f, "{prefix}: not using {}: ", offer.template.name())?;
                self.facts.explain(obstacle, offer.needs, f)?;
                f.write_str("\n")?;
            }
        }
        Ok(())
    }
}

impl Choice {
    /// The template to make active, and whether to force it.
    pub(super) fn chosen(&self) -> Entry {
        let (best, _) = self.best_and_better();
        let role = if best.policy == Policy::Forced { Role::Forced } else { Role::Plain };
        Entry { template: best.template, role }
    }

    /// The template in row `index` if it can run, and whether it is a candidate.
    pub(super) fn row(&self, index: usize) -> Option<Entry> {
        let (template, offer) = (self.usable(index)?, self.table.get(index)?);
        let is_candidate = match offer.policy {
            Policy::Forced | Policy::Calibrated => offer.needs == self.best_and_better().0.needs,
            Policy::AlwaysCalibrated => true,
            Policy::Listed => false,
        };
        let role = if is_candidate { Role::Candidate } else { Role::Plain };
        Some(Entry { template, role })
    }
}
