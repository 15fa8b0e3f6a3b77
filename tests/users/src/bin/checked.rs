//! A user's test of init and every job, for Miri and the sanitizers to find nothing wrong with.
//!
//! Given the argument `faulty`, it commits one fault of each kind instead, to show that they look.

use std::hint::black_box;
use std::mem::MaybeUninit;
use std::thread;

use raid_xor::shim::{HostFpu, SavingFpu};
use raid_xor::*;

fn main() -> Result<(), XorError> {
    if std::env::args().any(|argument| argument == "faulty") {
        commit_faults();
        return Ok(());
    }
    arch_xor_init::<KernelFpu>();
    every_job(520, 3)?;
    arch_xor_init::<SavingFpu>();
    every_job(2100, 2)?;

    // Jobs may run while another thread initialises, and forces each template in turn.
    thread::scope(|scope| {
        let jobs = scope.spawn(|| every_job(520, 3));
        println!("{}", arch_xor_init::<HostFpu>());
        for template in xor_templates() {
            xor_force(template);
            every_job(77, 2)?;
            if !cfg!(miri) {
                [1, 3, 15, 40].into_iter().try_for_each(|count| every_job(4099, count))?;
            }
        }
        println!("{}", raid6::init::<HostFpu>(Cpu::detect()));
        for template in raid6::templates() {
            raid6::force(template);
            every_raid6_job(if cfg!(miri) { 77 } else { 4099 })?;
        }
        jobs.join().expect("the jobs do not panic")
    })
}

fn every_raid6_job(len: usize) -> Result<(), XorError> {
    let block = |seed: usize| (0..len).map(|at| (at * 31 + seed * 7) as u8).collect::<Vec<_>>();
    let mut stripe: Vec<_> = (0..5).map(block).collect();
    let [data @ .., p, q] = &mut stripe[..] else { unreachable!() };
    raid6::generate(p, q, &*data)?;
    raid6::update(p, q, 1, &data[1], &block(9))?;
    let suspects = raid6::mismatches(&stripe, len)?.map(|bad| bad.suspect);
    assert!(suspects.eq([Some(1)]));
    raid6::recover(&mut stripe, &[0, 1])?;
    assert_eq!(stripe[..2], [block(0), block(9)]);
    raid6::check(&stripe)
}

fn every_job(len: usize, count: usize) -> Result<(), XorError> {
    let block = |seed: usize| (0..len).map(|at| (at * 31 + seed * 7) as u8).collect::<Vec<_>>();
    let mut members: Vec<_> = (0..count).map(block).collect();
    let data: Vec<&[u8]> = members.iter().map(Vec::as_slice).collect();
    let expected: Vec<u8> =
        (0..len).map(|at| data.iter().fold(0, |sum, member| sum ^ member[at])).collect();

    let mut parity = vec![0; len];
    xor_parity(&mut parity, &data)?;
    assert_eq!(parity, expected);
    xor_gen(&mut parity, &data)?;
    xor_gen_from(&mut parity, &members)?;
    assert_eq!(parity, expected);
    xor_parity_from(&mut parity, &members)?;

    let pointers: Vec<_> = data.iter().map(|member| member.as_ptr()).collect();
    // MemorySanitizer cannot see assembly's stores, so as `raw` says, this must be initialised.
    let mut fresh = vec![0xAA; len];
    // SAFETY: every buffer holds `len` bytes, and `fresh` is apart from the rest.
    unsafe { raw::xor_parity(fresh.as_mut_ptr(), &pointers, len) };
    assert_eq!(fresh, expected);

    xor_update(&mut parity, &mut members[0], &block(99))?;
    members.push(parity);
    xor_check(&members.iter().map(Vec::as_slice).collect::<Vec<_>>())?;
    members[0][70] ^= 1;
    assert_eq!(xor_check_from(&members), Err(XorError::ParityMismatch { offset: 70 }));
    assert_eq!(xor_mismatches(&members, 64)?.collect::<Vec<_>>(), [64]);
    xor_rebuild(&mut members, 0)?;
    assert_eq!(members[0], block(99));
    Ok(())
}

/// A data race, a branch on memory that was never written, and a read past an allocation.
fn commit_faults() {
    static mut SHARED: u64 = 0;
    let block = black_box(Box::new(MaybeUninit::<u8>::uninit()));
    // SAFETY: none of this is safe. It runs only under a checker, which stops it.
    unsafe {
        let racer = thread::spawn(|| (&raw mut SHARED).write_volatile(1));
        thread::sleep(std::time::Duration::from_millis(50));
        (&raw mut SHARED).write_volatile(2);
        _ = racer.join();
        if block.as_ptr().read_volatile() == block.as_ptr().add(1).read_volatile() {
            println!("equal");
        }
    }
}
