//! What only a real CPU can show of the x86-64 save code: that clean upper halves stay clean.

use std::arch::asm;

use raid_xor::XorBlockTemplate;

/// Whether this CPU says which state is in use.
pub fn can_be_checked() -> bool {
    is_x86_feature_detected!("avx") && std::arch::x86_64::__cpuid_count(0xD, 1).eax & 4 != 0
}

/// Whether `job` leaves bits 128 and up of the low registers marked as in use.
fn dirties(job: &mut dyn FnMut()) -> bool {
    const UPPER_HALVES: u32 = (1 << 2) | (1 << 6);
    let in_use: u32;
    // SAFETY: `can_be_checked` has found AVX and XGETBV's register 1.
    unsafe {
        asm!("vzeroupper", clobber_abi("C"));
        job();
        asm!("xgetbv", in("ecx") 1, out("eax") in_use, out("edx") _);
    }
    in_use & UPPER_HALVES != 0
}

pub fn stay_clean(template: &XorBlockTemplate) -> Result<(), String> {
    // A task switch may set or clear the mark, so the quieter of a few tries counts.
    let always_dirties = |job: &mut dyn FnMut()| (0..5).all(|_| dirties(job));
    // SAFETY: `can_be_checked` has found AVX.
    let mut careless = || unsafe { asm!("vcmpeqps ymm0, ymm1, ymm1", clobber_abi("C")) };
    assert!((0..5).any(|_| dirties(&mut careless)), "the check is blind");

    let (mut dest, mut data, src) = (vec![0; 4099], vec![0; 4099], crate::common::noise(4099, 1));
    assert!(!always_dirties(&mut || template.xor_gen(&mut dest, &[&src]).unwrap()), "{template:?}");
    assert!(
        !always_dirties(&mut || template.xor_update(&mut dest, &mut data, &src).unwrap()),
        "{template:?}"
    );
    assert!(!always_dirties(&mut || template.xor_check(&[&src, &src]).unwrap()), "{template:?}");
    assert!(!always_dirties(&mut || _ = template.xor_check(&[&src])), "{template:?}");
    Ok(())
}
