//! What is known about a CPU, as plain values. Nothing here touches the hardware.

use core::fmt;

use super::features::{Features, REGISTER_SETS};
use crate::fpu::{CANNOT_LEND, FpuGuard, RegisterSet};

/// Hardware, operating system state, the guard and policy, kept apart so that a report can say
/// which one stood in the way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Facts {
    /// What the CPU reports.
    pub(crate) present: Features,
    /// What the CPU may have too, though there is no way to ask from here.
    pub(crate) unknown: Features,
    /// What XCR0 enables, or `None` on an x86 CPU where CR4.OSXSAVE is clear.
    pub(crate) enabled: Option<Features>,
    /// What the embedder has not removed.
    pub(crate) kept: Features,
    /// The features whose registers the guard can lend, or at least some of them.
    pub(crate) guarded: Features,
    /// A bit for each register set that the guard does not lend.
    pub(crate) refused: u32,
    /// The guard's reason for its last refusal.
    pub(crate) refusal: &'static str,
    /// Linux's `PREFER_YMM`: ZMM code runs, but lowers the clock.
    pub(crate) prefers_ymm: bool,
    /// The `unknown` features could be detected with the unit on.
    pub(crate) unit_is_off: bool,
    /// Vectors trap unless they are aligned, which no loop here allows for.
    pub(crate) needs_alignment: bool,
}

/// Why a template is not used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Obstacle {
    Absent,
    Unknown,
    NeedsAlignment,
    NoOsxsave,
    NotInXcr0,
    Removed,
    Refused,
    PrefersYmm,
}

const fn bit(registers: RegisterSet) -> u32 {
    1 << registers as u32
}

impl Facts {
    /// A CPU on which nothing stands in the way of `present`.
    pub(crate) const fn of(present: Features) -> Self {
        let all = Features::all();
        Self {
            present,
            unknown: Features::empty(),
            enabled: Some(all),
            kept: all,
            guarded: all,
            refused: 0,
            refusal: CANNOT_LEND,
            prefers_ymm: false,
            unit_is_off: false,
            needs_alignment: false,
        }
    }

    /// Adds what `G` supports. It is asked only about registers that this CPU could use.
    pub(crate) fn under<G: FpuGuard>(self) -> Self {
        self.under_guard(G::supports, G::why_unsupported)
    }

    pub(crate) fn under_guard(
        self,
        supports: impl Fn(RegisterSet) -> bool,
        why_unsupported: fn(RegisterSet) -> &'static str,
    ) -> Self {
        let mut facts = Self { guarded: Features::empty(), refused: u32::MAX, ..self };
        for &(registers, feature) in REGISTER_SETS {
            if !self.can_run(feature, None) {
                continue;
            }
            if supports(registers) {
                facts.guarded.insert(feature);
                facts.refused &= !bit(registers);
            } else {
                facts.refusal = why_unsupported(registers);
            }
        }
        facts
    }

    /// What keeps a loop that needs `features`, and changes `registers`, from running at all.
    fn why_unusable(&self, features: Features, registers: Option<RegisterSet>) -> Option<Obstacle> {
        let own = features | registers.map_or(Features::empty(), Features::for_registers);
        let needs = own.with_foundations();
        let is_lent = match registers {
            Some(registers) => self.refused & bit(registers) == 0,
            None => self.guarded.contains(features.owner_of_registers()),
        };
        if !(self.present | self.unknown).contains(needs) {
            Some(Obstacle::Absent)
        } else if !self.present.contains(needs) {
            Some(Obstacle::Unknown)
        } else if self.needs_alignment && !needs.is_empty() {
            Some(Obstacle::NeedsAlignment)
        } else if self.enabled.is_none() && needs.contains(Features::AVX) {
            Some(Obstacle::NoOsxsave)
        } else if self.enabled.is_some_and(|enabled| !enabled.contains(needs)) {
            Some(Obstacle::NotInXcr0)
        } else if !self.kept.contains(needs) {
            Some(Obstacle::Removed)
        } else if !is_lent {
            Some(Obstacle::Refused)
        } else {
            None
        }
    }

    /// What keeps such a loop from being chosen.
    pub(crate) fn why_not_chosen(
        &self,
        features: Features,
        registers: Option<RegisterSet>,
    ) -> Option<Obstacle> {
        let downclocks = self.prefers_ymm && features.contains(Features::AVX512F);
        self.why_unusable(features, registers).or(downclocks.then_some(Obstacle::PrefersYmm))
    }

    pub(crate) fn can_run(&self, features: Features, registers: Option<RegisterSet>) -> bool {
        self.why_unusable(features, registers).is_none()
    }

    pub(crate) fn usable(&self) -> Features {
        Features::each().filter(|&feature| self.can_run(feature, None)).collect()
    }

    /// Writes the cause, and the remedy if there is one.
    pub(crate) fn explain(
        &self,
        obstacle: Obstacle,
        needs: Features,
        f: &mut fmt::Formatter<'_>,
    ) -> fmt::Result {
        // Of several features, name those that are missing, or else the widest.
        let feature = match obstacle {
            Obstacle::Absent | Obstacle::Unknown if !self.present.contains(needs) => {
                needs - self.present
            }
            Obstacle::Removed if !self.kept.contains(needs) => needs - self.kept,
            _ => Features::each().filter(|&one| needs.contains(one)).last().unwrap_or(needs),
        };
        let but = match obstacle {
            Obstacle::Absent => return write!(f, "CPU does not report {feature}"),
            Obstacle::Unknown if self.unit_is_off => {
                let remedy = "call KernelFpu::enable_this_cpu first";
                return write!(f, "cannot detect {feature} while the FPU is off; {remedy}");
            }
            Obstacle::Unknown => {
                let remedy = "if every CPU has it, say so with Cpu::assume";
                return write!(f, "cannot detect {feature} from here; {remedy}");
            }
            Obstacle::NeedsAlignment => "it traps on misaligned access",
            // A kernel that has not turned even SSE on needs another remedy, which the guard knows.
            Obstacle::NoOsxsave | Obstacle::NotInXcr0
                if self.why_unusable(Features::SSE, None) == Some(Obstacle::Refused) =>
            {
                self.refusal
            }
            Obstacle::NoOsxsave => {
                "CR4.OSXSAVE is clear; if the kernel switches those registers, \
                 call KernelFpu::enable_for_all_code"
            }
            Obstacle::NotInXcr0 => {
                "XCR0 does not enable it; if the kernel switches those registers, \
                 call KernelFpu::enable_for_all_code"
            }
            Obstacle::Removed => "the caller removed it",
            Obstacle::Refused => self.refusal,
            Obstacle::PrefersYmm => "this model lowers its clock for ZMM code",
        };
        write!(f, "CPU has {feature} but {but}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lending_a_part_of_a_register_set_does_not_lend_the_whole() {
        let cpu = Facts::of(Features::NEON | Features::SHA3);
        let few = cpu.under_guard(|set| set == RegisterSet::NeonFew, |_| "");
        assert!(few.can_run(Features::SHA3, Some(RegisterSet::NeonFew)));
        assert!(!few.can_run(Features::NEON, Some(RegisterSet::Neon)));
        assert!(cpu.under_guard(|_| false, |_| "").usable().is_empty());
    }

    #[test]
    fn a_cpu_that_traps_on_misaligned_vectors_runs_only_scalar_code() {
        let strict = Facts { needs_alignment: true, ..Facts::of(Features::LSX) };
        assert!(strict.usable().is_empty() && strict.can_run(Features::empty(), None));
    }
}
