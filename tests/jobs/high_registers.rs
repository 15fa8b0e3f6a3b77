//! The stock guard saves zmm20-29. No width of pass may lose one.

use std::arch::asm;

use raid_xor::shim::{HostFpu, SavingFpu};
use raid_xor::{Cpu, XorBlockTemplate, templates};

pub fn can_be_checked() -> bool {
    is_x86_feature_detected!("avx512f")
}

/// Only the crate and `memcpy` use these registers, and `memcpy` could only fail the test.
fn survives(job: &mut dyn FnMut()) -> bool {
    let pattern: [u16; 320] = std::array::from_fn(|index| 0x1234 + index as u16);
    let mut found = [0_u16; 320];
    // SAFETY: `can_be_checked` has found AVX-512, and each array is ten vectors long.
    unsafe {
        asm!(
            r".irp n, 0,1,2,3,4,5,6,7,8,9; vmovups zmm2\n, [{} + 64 * \n]; .endr",
            in(reg) &raw const pattern,
            clobber_abi("C"),
        );
        job();
        asm!(
            r".irp n, 0,1,2,3,4,5,6,7,8,9; vmovups [{} + 64 * \n], zmm2\n; .endr",
            in(reg) &raw mut found,
        );
    }
    found == pattern
}

pub fn survive_every_width() {
    let saving = templates::avx512::<SavingFpu>(Cpu::detect()).unwrap();
    let careless = templates::avx512::<HostFpu>(Cpu::detect()).unwrap();
    // This length is ragged, and too short to be cut into pieces.
    let (mut dest, mut data, src) = (vec![0; 2001], vec![0; 2001], vec![0; 2001]);
    for count in 1..=14 {
        let srcs = vec![&src[..]; count];
        let mut each_job = |template: &XorBlockTemplate| {
            [
                survives(&mut || template.xor_gen(&mut dest, &srcs).unwrap()),
                survives(&mut || template.xor_parity(&mut dest, &srcs).unwrap()),
                survives(&mut || template.xor_update(&mut dest, &mut data, &src).unwrap()),
                survives(&mut || template.xor_check(&srcs).unwrap()),
            ]
        };
        assert_eq!(each_job(saving), [true; 4], "{count} sources");
        assert_eq!(each_job(careless), [false; 4], "the check is blind at {count} sources");
    }
}
