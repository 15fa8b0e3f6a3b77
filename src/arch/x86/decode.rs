//! Decodes CPUID and XCR0. Nothing here touches the hardware.

use crate::cpu::{Facts, Features};

/// What CPUID returns.
#[derive(Clone, Copy, Default)]
pub(super) struct Leaf {
    pub(super) eax: u32,
    pub(super) ebx: u32,
    pub(super) ecx: u32,
    pub(super) edx: u32,
}

const LEAF1_EDX_X87: u32 = 1 << 0;
const LEAF1_EDX_MMX: u32 = 1 << 23;
const LEAF1_EDX_SSE: u32 = 1 << 25;
const LEAF1_ECX_SSSE3: u32 = 1 << 9;
const LEAF1_ECX_XSAVE: u32 = 1 << 26;
const LEAF1_ECX_OSXSAVE: u32 = 1 << 27;
const LEAF1_ECX_AVX: u32 = 1 << 28;
const LEAF7_EBX_AVX2: u32 = 1 << 5;
const LEAF7_EBX_AVX512F: u32 = 1 << 16;
const LEAF7_ECX_GFNI: u32 = 1 << 8;

pub(super) const XSAVE_LEAF: u32 = 0xD;

/// x87 and XMM state.
const XCR0_SSE: u32 = 0x03;
/// Those, and the upper halves of YMM.
pub(super) const XCR0_AVX: u32 = 0x07;
/// All those, with the mask registers, the upper halves of zmm0-15, and zmm16-31.
pub(super) const XCR0_AVX512: u32 = 0xE7;

/// Intel's family 6 models from Skylake to Tiger Lake that lower their clock for ZMM code.
const PREFER_YMM_MODELS: [u32; 8] = [0x55, 0x6A, 0x6C, 0x7D, 0x7E, 0x8C, 0x8D, 0x9D];

/// `cpuid` is asked for subleaf 0 of leaves that exist. `xcr0` is called only if OSXSAVE is set,
/// without which XGETBV faults.
pub(super) fn decode(cpuid: impl Fn(u32) -> Leaf, xcr0: impl FnOnce() -> u32) -> Facts {
    let vendor = cpuid(0);
    // Past the highest leaf, a CPU answers with another leaf's bits.
    let leaf = |number| if number <= vendor.eax { cpuid(number) } else { Leaf::default() };
    let (basic, extended) = (leaf(1), leaf(7));

    let mut present = Features::empty();
    present.set(Features::MMX, basic.edx & LEAF1_EDX_MMX != 0);
    present.set(Features::SSE, basic.edx & LEAF1_EDX_SSE != 0);
    present.set(Features::AVX, basic.ecx & LEAF1_ECX_AVX != 0);
    present.set(Features::AVX512F, extended.ebx & LEAF7_EBX_AVX512F != 0);
    present.set(Features::SSSE3, basic.ecx & LEAF1_ECX_SSSE3 != 0);
    present.set(Features::AVX2, extended.ebx & LEAF7_EBX_AVX2 != 0);
    present.set(Features::GFNI, extended.ecx & LEAF7_ECX_GFNI != 0);

    let enabled = (basic.ecx & LEAF1_ECX_OSXSAVE != 0).then(xcr0).map(|xcr0| {
        let mut enabled = Features::all();
        enabled.set(Features::AVX, xcr0 & XCR0_AVX == XCR0_AVX);
        enabled.set(Features::AVX512F, xcr0 & XCR0_AVX512 == XCR0_AVX512);
        enabled
    });
    Facts { enabled, prefers_ymm: prefers_ymm(vendor, basic.eax), ..Facts::of(present) }
}

/// What a kernel can turn on.
pub(super) struct Units {
    pub(super) x87: bool,
    pub(super) sse: bool,
    /// The bits of XCR0 that templates need and the CPU offers, or zero if it has no XSAVE.
    pub(super) xcr0: u32,
}

/// `cpuid` is asked as by [`decode`].
pub(super) fn units(cpuid: impl Fn(u32) -> Leaf) -> Units {
    let present = decode(&cpuid, || 0).present;
    let highest_leaf = cpuid(0).eax;
    let leaf = |number| if number <= highest_leaf { cpuid(number) } else { Leaf::default() };
    let offered = if leaf(1).ecx & LEAF1_ECX_XSAVE != 0 { leaf(XSAVE_LEAF).eax } else { 0 };
    // XSETBV faults on a part of AVX-512's state, or on any of it without AVX's.
    let can_have = |features, bits: u32| present.contains(features) && offered & bits == bits;
    let xcr0 = if cfg!(target_arch = "x86_64")
        && can_have(Features::AVX | Features::AVX512F, XCR0_AVX512)
    {
        XCR0_AVX512
    } else if can_have(Features::AVX, XCR0_AVX) {
        XCR0_AVX
    } else {
        offered & XCR0_SSE
    };
    Units { x87: leaf(1).edx & LEAF1_EDX_X87 != 0, sse: present.contains(Features::SSE), xcr0 }
}

fn prefers_ymm(vendor: Leaf, signature: u32) -> bool {
    let name = [vendor.ebx, vendor.edx, vendor.ecx].map(u32::to_le_bytes);
    let family = (signature >> 8) & 0xF;
    let model = ((signature >> 12) & 0xF0) | ((signature >> 4) & 0xF);
    name.as_flattened() == b"GenuineIntel" && family == 6 && PREFER_YMM_MODELS.contains(&model)
}

#[cfg(test)]
#[path = "decode_tests.rs"]
mod tests;
