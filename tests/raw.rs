//! The jobs on pointers. They use the active template, so the tests take turns to force each one.

mod common;

use std::pin::pin;
use std::sync::Mutex;

use common::oracle::Way;
use common::{Place, Stripe, built_in, bytewise, noise};
use memmap2::MmapRaw;
use raid_xor::shim::{HostFpu, SavingFpu};
use raid_xor::{Cpu, Features, FpuGuard, KernelFpu, RegisterSet, XorBlockTemplate, raw, xor_force};

static DERIVED: XorBlockTemplate = XorBlockTemplate::new("derived", bytewise);

static SUPPLIED: XorBlockTemplate = XorBlockTemplate::new("supplied", bytewise)
    .with_parity(|dest, srcs| {
        dest.fill(0);
        bytewise(dest, srcs);
    })
    .with_check(|bufs| {
        (0..bufs.first()?.len()).find(|&at| bufs.iter().fold(0, |sum, buf| sum ^ buf[at]) != 0)
    });

fn with_each_template(mut test: impl FnMut(&'static XorBlockTemplate)) {
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock();
    let simd_under_a_guard = built_in::<SavingFpu>().split_off(4);
    for template in [built_in::<HostFpu>(), simd_under_a_guard, vec![&DERIVED, &SUPPLIED]].concat()
    {
        xor_force(template);
        test(template);
    }
}

#[test]
fn every_job_matches_the_oracle() {
    let mut stripe = Stripe::new(70_001, 40);
    stripe.way = Way::Raw;
    with_each_template(|template| {
        for sources in 0..=40 {
            for len in [0, 63, 520, 2113] {
                stripe.verify(template, len, sources, |_| Place::Back(0)).unwrap();
            }
        }
        stripe.verify(template, 70_001, 14, Place::Front).unwrap();
    });
}

#[test]
fn jobs_stay_right_once_every_cpu_is_assumed_enabled() {
    // SAFETY: the operating system sets all its CPUs up alike.
    unsafe { KernelFpu::assume_all_cpus_enabled() };
    // If sections stopped opening, scalar code would still give the right bytes.
    let features = Cpu::detect().features();
    for (feature, registers) in [
        (Features::SSE, RegisterSet::Xmm),
        (Features::AVX, RegisterSet::Ymm),
        (Features::AVX512F, RegisterSet::Zmm),
    ] {
        if features.contains(feature) && SavingFpu::supports(registers) {
            let mut guard = pin!(SavingFpu::default());
            // SAFETY: the CPU has the registers, and `end` follows a `begin` that succeeds.
            unsafe {
                assert!(guard.as_mut().begin(registers), "{registers:?}");
                guard.end(registers);
            }
        }
    }
    with_each_template(|template| common::verify(template, 4099, 3).unwrap());
}

/// `new` is a second mapping of parity. So each of its bytes changes as soon as the job has stored
/// that byte of parity, which is between the two reads of a job that reads it twice.
#[test]
fn an_update_whose_source_changes_leaves_parity_that_matches_the_data() {
    const ROOM: usize = 20_000;
    let file = tempfile::tempfile().unwrap();
    file.set_len(ROOM as u64).unwrap();
    let [parity, new] = [(); 2].map(|()| MmapRaw::map_raw(&file).unwrap());
    let (old_parity, old_data) = (noise(ROOM, 1), noise(ROOM, 2));
    with_each_template(|template| {
        let shapes = (0..200).chain([512, 520, 4096, 4099, 19_000]);
        for (len, skew) in shapes.flat_map(|len| [(len, 0), (len, 3), (len, 16)]) {
            let mut data = old_data[..skew + len].to_vec();
            // SAFETY: each buffer has `len` bytes from `skew`, at addresses of its own, and nothing
            // else uses them.
            let parity = unsafe {
                parity.as_mut_ptr().copy_from(old_parity.as_ptr(), skew + len);
                let [to, at] = [parity.as_mut_ptr(), data.as_mut_ptr()].map(|it| it.add(skew));
                raw::xor_update(to, at, new.as_ptr().add(skew), len);
                std::slice::from_raw_parts(parity.as_ptr(), skew + len)
            };
            let wrong =
                (0..skew + len).find(|&at| parity[at] ^ data[at] != old_parity[at] ^ old_data[at]);
            assert_eq!(wrong, None, "{template:?}, {len} bytes at {skew}");
            assert!(len < 8 || data[skew..] != old_data[skew..skew + len], "nothing was stored");
        }
    });
}
