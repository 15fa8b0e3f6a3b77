use super::*;

const MMX_SSE: Features = Features::MMX.union(Features::SSE);

/// A CPU that advertises everything, unless a test takes something away.
#[derive(Clone, Copy)]
struct Fixture {
    vendor: &'static [u8; 12],
    highest_leaf: u32,
    signature: u32,
    leaf1_ecx: u32,
    xcr0: u32,
}

const ZEN_5: Fixture = Fixture {
    vendor: b"AuthenticAMD",
    highest_leaf: 0x10,
    signature: 0x00B0_0F21,
    leaf1_ecx: 0x1C00_0000,
    xcr0: 0x2E7,
};

impl Fixture {
    fn decode(self) -> Facts {
        let word = |at: usize| u32::from_le_bytes(self.vendor[at..at + 4].try_into().unwrap());
        let cpuid = |leaf| match leaf {
            0 => Leaf { eax: self.highest_leaf, ebx: word(0), edx: word(4), ecx: word(8) },
            1 => Leaf { eax: self.signature, ebx: 0, ecx: self.leaf1_ecx, edx: 0x0280_0000 },
            _ => Leaf { ebx: 0x0001_0000, ..Leaf::default() },
        };
        decode(cpuid, || {
            assert!(self.leaf1_ecx & 0x0800_0000 != 0, "XGETBV faults without OSXSAVE");
            self.xcr0
        })
    }
}

#[test]
fn every_xcr0_enables_only_what_it_holds_in_full() {
    for xcr0 in 0..0x400 {
        let mut expected = MMX_SSE;
        expected.set(Features::AVX, xcr0 & 0b111 == 0b111);
        expected.set(Features::AVX512F, xcr0 & 0b1110_0111 == 0b1110_0111);
        assert_eq!(Fixture { xcr0, ..ZEN_5 }.decode().usable(), expected, "XCR0 = {xcr0:#x}");
    }
}

#[test]
fn avx512_without_osxsave_is_unusable_and_xgetbv_is_not_run() {
    let facts = Fixture { leaf1_ecx: 0x1400_0000, ..ZEN_5 }.decode();
    assert!(facts.present.contains(Features::AVX512F));
    assert_eq!(facts.usable(), MMX_SSE);
}

#[test]
fn avx512_without_avx_is_unusable() {
    assert_eq!(Fixture { leaf1_ecx: 0x0C00_0000, ..ZEN_5 }.decode().usable(), MMX_SSE);
}

#[test]
fn leaves_past_the_highest_are_not_believed() {
    let present = |highest_leaf| Fixture { highest_leaf, ..ZEN_5 }.decode().present;
    assert_eq!(present(7), MMX_SSE | Features::AVX | Features::AVX512F);
    assert_eq!(present(6), MMX_SSE | Features::AVX);
    assert_eq!(present(0), Features::empty());
}

#[test]
fn no_feature_is_read_from_a_clear_bit() {
    let blank = |leaf| Leaf { eax: if leaf == 0 { 7 } else { 0 }, ..Leaf::default() };
    assert_eq!(decode(blank, || unreachable!()).present, Features::empty());
}

#[test]
fn exactly_eight_intel_models_prefer_ymm() {
    let prefers = |vendor, family: u32, model: u32| {
        let family_bits = (family.min(15) << 8) | (family.saturating_sub(15) << 20);
        let signature = family_bits | ((model & 0xF0) << 12) | ((model & 0xF) << 4) | 0x7;
        Fixture { vendor, signature, ..ZEN_5 }.decode().prefers_ymm
    };
    let models = (0..=0xFF).filter(|&model| prefers(b"GenuineIntel", 6, model));
    assert!(models.eq([0x55, 0x6A, 0x6C, 0x7D, 0x7E, 0x8C, 0x8D, 0x9D]));
    for model in 0..=0xFF {
        assert!(!prefers(b"GenuineIntel", 18, model) && !prefers(b"GenuineIntel", 21, model));
        assert!(!prefers(b"AuthenticAMD", 6, model));
    }
}

#[test]
fn a_kernel_turns_on_only_whole_states_that_the_cpu_has() {
    const ALL: u32 = if cfg!(target_arch = "x86_64") { 0xE7 } else { 0x07 };
    let (xsave, avx) = (1 << 26, 1 << 28);
    for (highest_leaf, ecx, avx512, offered, expected) in [
        (0xD, xsave | avx, true, 0x602E7, ALL),
        // QEMU offers AVX-512's state on CPUs that lack its instructions.
        (0xD, xsave | avx, false, 0x2E7, 0x07),
        (0xD, xsave | avx, true, 0x67, 0x07),
        (0xD, xsave, true, 0xE7, 0x03),
        (0xD, xsave | avx, false, 0x1B, 0x03),
        (0xD, avx, true, 0xE7, 0),
        (0xC, xsave | avx, true, 0xE7, 0),
    ] {
        let cpuid = |leaf| match leaf {
            0 => Leaf { eax: highest_leaf, ..Leaf::default() },
            1 => Leaf { ecx, edx: 0x0280_0001, ..Leaf::default() },
            7 => Leaf { ebx: u32::from(avx512) << 16, ..Leaf::default() },
            _ => Leaf { eax: offered, ..Leaf::default() },
        };
        assert_eq!(units(cpuid).xcr0, expected, "{ecx:#x}, {avx512}, {offered:#x}");
    }
}
