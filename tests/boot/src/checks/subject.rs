//! A template of either kind, so that each check of sections is written once.

use core::fmt;

use raid_xor::{Cpu, FpuGuard, Registry, XorBlockTemplate, raid6};

use super::{jobs, raid6_jobs};

#[derive(Clone, Copy)]
pub enum Subject {
    Xor(&'static XorBlockTemplate),
    Raid6(&'static raid6::Template),
}

#[derive(Clone, Copy)]
pub enum Shapes {
    One,
    Many,
}

impl Subject {
    /// Every usable template.
    pub fn all() -> impl Iterator<Item = Self> {
        raid_xor::xor_templates().map(Self::Xor).chain(raid6::templates().map(Self::Raid6))
    }

    pub fn all_simd() -> impl Iterator<Item = Self> {
        Self::all().filter(|subject| subject.is_simd())
    }

    /// The active template of each kind.
    pub fn active() -> [Self; 2] {
        [Self::Xor(raid_xor::xor_active()), Self::Raid6(raid6::active())]
    }

    /// Whether it is more than plain integer code.
    pub fn is_simd(self) -> bool {
        match self {
            Self::Xor(template) => !template.name().contains("regs"),
            Self::Raid6(template) => template.name() != "int",
        }
    }

    pub fn force(self) {
        match self {
            Self::Xor(template) => raid_xor::xor_force(template),
            Self::Raid6(template) => raid6::force(template),
        }
    }

    /// The template of the same name under the guard `G`. RAID 6 has only one list, so this leaves `G`'s
    /// templates in it.
    pub fn under<G: FpuGuard>(self, cpu: Cpu) -> Self {
        self.find(|registry| _ = registry.arch_init::<G>(cpu), || _ = raid6::init::<G>(cpu))
    }

    /// The same with no guard.
    ///
    /// # Safety
    ///
    /// Wherever it runs, the unit must be on, and the registers must be free to change.
    pub unsafe fn unguarded(self, cpu: Cpu) -> Self {
        self.find(
            // SAFETY: the caller promises that no job needs a guard.
            |registry| _ = unsafe { registry.arch_init_unguarded(cpu) },
            // SAFETY: the caller promises that no job needs a guard.
            || _ = unsafe { raid6::init_unguarded(cpu) },
        )
    }

    fn find(self, init_xor: impl FnOnce(&Registry), init_raid6: impl FnOnce()) -> Self {
        match self {
            Self::Xor(template) => {
                let registry = Registry::new();
                init_xor(&registry);
                Self::Xor(registry.find(template.name()).unwrap())
            }
            Self::Raid6(template) => {
                init_raid6();
                Self::Raid6(raid6::templates().find(|it| it.name() == template.name()).unwrap())
            }
        }
    }

    /// Runs each kind of job on bytes that Linux md wrote, and returns how many it ran. This makes the
    /// template active.
    pub fn run_every_job(self) -> usize {
        self.force();
        let [mut first, mut second] = [[0; 1101]; 2];
        match self {
            Self::Xor(_) => {
                let ([d0, d1, md_parity], parity, data) =
                    (jobs::md_stripe(1101), &mut first, &mut second);
                raid_xor::xor_parity(parity, &[d0]).unwrap();
                raid_xor::xor_update(parity, data, d1).unwrap();
                raid_xor::xor_gen(data, &[d0]).unwrap();
                raid_xor::xor_check(&[d0, d1, parity]).unwrap();
                assert!(parity == md_parity && data == md_parity, "wrong result");
                4
            }
            Self::Raid6(_) => {
                let ([d0, d1, d2, d3, ..], p, q) =
                    (raid6_jobs::md_stripe(1101), &mut first, &mut second);
                let [mut lost0, mut lost1] = [[0; 1101]; 2];
                raid6::generate(p, q, [d0, d1, d2, d2]).unwrap();
                raid6::update(p, q, 3, d2, d3).unwrap();
                raid6::check([d0, d1, d2, d3, p, q]).unwrap();
                assert!([&p[..], q] == raid6_jobs::md_stripe(1101)[4..], "wrong P or Q");
                raid6::generate(p, q, [d0, d1]).unwrap();
                raid6::recover([&mut lost0, &mut lost1, p, q], &[0, 1]).unwrap();
                assert!(lost0 == d0 && lost1 == d1, "wrong recovery");
                5
            }
        }
    }

    /// This makes the template active.
    pub fn compare_with_oracle(self, shapes: Shapes) {
        self.force();
        match (self, shapes) {
            (Self::Xor(it), Shapes::One) => jobs::compare_with_oracle(it, jobs::ONE_SHAPE),
            (Self::Xor(it), Shapes::Many) => jobs::compare_with_oracle(it, jobs::MANY_SHAPES),
            (Self::Raid6(_), Shapes::One) => raid6_jobs::compare_with_oracle(raid6_jobs::ONE_SHAPE),
            (Self::Raid6(_), Shapes::Many) => {
                raid6_jobs::compare_with_oracle(raid6_jobs::MANY_SHAPES)
            }
        }
    }
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Xor(template) => write!(f, "xor {}", template.name()),
            Self::Raid6(template) => write!(f, "raid6 {}", template.name()),
        }
    }
}
