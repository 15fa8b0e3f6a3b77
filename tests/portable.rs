//! A little of everything, with no guard pages, so that Miri can run it.

#[path = "common/oracle.rs"]
mod oracle;
#[path = "common/raid6_oracle.rs"]
mod raid6_oracle;

use std::mem::MaybeUninit;

use oracle::Framed;
use raid_xor::shim::{HostFpu, SavingFpu};
use raid_xor::{KernelFpu, XorBlockTemplate, arch_xor_init, raw, xor_force, xor_templates};
use raid6_oracle::{Bench, Way};

static DERIVED: XorBlockTemplate = XorBlockTemplate::new("derived", |dest, srcs| {
    for src in srcs {
        dest.iter_mut().zip(*src).for_each(|(to, from)| *to ^= from);
    }
});

#[test]
fn init_and_every_way_into_every_job() {
    assert!(arch_xor_init::<KernelFpu>().features().is_empty());
    let saving = arch_xor_init::<SavingFpu>().chosen();
    assert_eq!(arch_xor_init::<HostFpu>().chosen().name(), saving.name());

    let mut noise = [0; 400];
    oracle::fill(&mut noise, 1);
    // Empty, whole steps with a remainder, several passes, and several batches.
    let shapes = [(0, 1, 0), (75, 2, 8), (9, 7, 1), (3, 23, 3)];
    for (index, template) in xor_templates().chain([&DERIVED]).enumerate() {
        xor_force(template);
        // Miri is slow, and the generic templates differ only in their steps.
        let shapes = if template.name().ends_with("prefetch") { &shapes[1..2] } else { &shapes };
        for &(len, count, spacing) in shapes {
            let srcs: Vec<_> = (0..count).map(|source| &noise[source * spacing..][..len]).collect();
            let (mut dest, mut data) = (vec![0; len + 2], vec![0; len + 2]);
            let framed = |frame| Framed { frame, window: 1..1 + len };
            let outcome =
                oracle::verify(template, framed(&mut dest), framed(&mut data), &srcs, index as u32);
            assert_eq!(outcome, Ok(()), "{template:?}, {count} sources of {len} bytes");
        }

        let mut parity = MaybeUninit::<[u8; 75]>::uninit();
        // SAFETY: the buffers have 75 bytes, all of which the job writes in `parity`.
        let parity = unsafe {
            raw::xor_parity(parity.as_mut_ptr().cast(), &[noise.as_ptr(); 7], 75);
            parity.assume_init()
        };
        assert_eq!(parity, noise[..75]);
    }
}

#[test]
fn every_raid6_job() {
    for (len, count, way) in [(0, 3, Way::Safe), (43, 5, Way::Safe), (35, 4, Way::Raw)] {
        let mut frames = vec![vec![0; len + 2]; count];
        let mut members: Vec<_> =
            frames.iter_mut().map(|frame| Framed { frame, window: 1..1 + len }).collect();
        let (mut p, mut q) = (vec![0; len], vec![0; len]);
        let outcome =
            Bench { members: &mut members, expected: [&mut p, &mut q], way, seed: 1 }.verify();
        assert_eq!(outcome, Ok(()), "{count} members of {len} bytes");
    }
}
