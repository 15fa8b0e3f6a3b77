//! Architectures with no SIMD template: nothing to detect, save or lend.

use crate::cpu::Cpu;
use crate::cpu::features::{Facts, Features};
use crate::fpu::{FpuGuard, RegisterSet};
use crate::template::XorBlockTemplate;

pub(crate) mod templates {}

pub(super) const SIMD_TEMPLATES: usize = 0;

#[expect(clippy::extra_unused_type_parameters, reason = "every architecture has this signature")]
pub(super) fn simd_templates<G: FpuGuard>(_: Cpu) -> [Option<&'static XorBlockTemplate>; 0] {
    []
}

pub(super) fn detect() -> Facts {
    Facts::of(Features::empty())
}

#[derive(Default)]
pub(crate) struct SaveArea;

impl SaveArea {
    pub(crate) fn holds(_: RegisterSet) -> bool {
        false
    }

    pub(crate) unsafe fn save(&mut self, _: RegisterSet) -> bool {
        false
    }

    pub(crate) unsafe fn restore(&self, _: RegisterSet) {}
}

#[derive(Default)]
pub(super) struct Control;

impl Control {
    pub(super) fn can_lend(_: RegisterSet) -> bool {
        false
    }

    pub(super) unsafe fn enter(&mut self, _: RegisterSet) -> bool {
        false
    }

    pub(super) unsafe fn leave(&self) {}
}
