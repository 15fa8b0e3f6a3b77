//! The free functions and their one static registry, in the order of a boot. This is a program of
//! its own with one test, because that state is shared.

mod common;

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;

use common::{built_in, bytewise, noise};
use raid_xor::shim::{self, HostFpu};
use raid_xor::*;

fn write_and_rebuild_a_stripe() {
    let (mut d0, d1, new) = (noise(70_000, 1), noise(70_000, 2), noise(70_000, 3));
    let mut parity = vec![0xFF; 70_000];
    xor_parity(&mut parity, &[&d0, &d1]).unwrap();
    xor_update(&mut parity, &mut d0, &new).unwrap();
    assert_eq!(xor_check(&[&d0, &d1, &parity]), Ok(()));
    assert!(xor_check(&[&d0, &parity]).is_err());
    assert_eq!(xor_check_from([&d0, &parity]), xor_check(&[&d0, &parity]));
    xor_gen(&mut parity, &[&d1]).unwrap();
    assert!(parity == new && d0 == new);
}

#[test]
fn a_boot_from_start_to_finish() {
    assert_eq!(xor_active().name(), "32regs");
    write_and_rebuild_a_stripe();

    static MINE: XorBlockTemplate = XorBlockTemplate::new("mine", bytewise);
    xor_register(&MINE).unwrap();
    assert_eq!(xor_active().name(), "mine");
    write_and_rebuild_a_stripe();

    // SAFETY: this is a user program.
    let init = unsafe { arch_xor_init_unguarded(Cpu::detect()) };
    assert!(std::ptr::eq(init.chosen(), xor_active()));
    assert_eq!(init.chosen().name(), arch_xor_init::<HostFpu>().chosen().name());
    let only_for_raid6 = Features::SSSE3 | Features::AVX2 | Features::GFNI;
    assert_eq!(init.features(), Cpu::detect().features() - only_for_raid6);
    xor_unforce();
    let report = calibrate_xor_blocks(shim::clock(), &mut [0; CALIBRATION_SCRATCH]).unwrap();
    let raced: Vec<_> = report.results().map(|(template, _)| template.name()).collect();
    assert_eq!(raced[raced.len() - 2..], [init.chosen().name(), "mine"], "{report}");
    assert_eq!(xor_templates().count(), built_in::<HostFpu>().len() + 1);

    for template in built_in::<HostFpu>() {
        xor_force(xor_find(template.name()).unwrap());
        assert_eq!(xor_active().name(), template.name());
    }

    let done = AtomicBool::new(false);
    thread::scope(|scope| {
        scope.spawn(|| {
            while !done.load(Relaxed) {
                xor_templates().for_each(xor_force);
            }
        });
        let outcome = scope
            .spawn(|| (0..100 / common::every(10)).for_each(|_| write_and_rebuild_a_stripe()))
            .join();
        done.store(true, Relaxed);
        outcome.unwrap();
    });
}
