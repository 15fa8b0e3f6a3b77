//! Checks a cell's contenders against a plain loop, before they are timed.

use std::slice;

use anyhow::{Result, ensure};

use crate::arena::{Arena, Stripe};
use crate::cell::{Cell, Job};
use crate::contender::Contender;

/// Has each contender do the job once, on random data. It leaves the arena's stripes as they were.
pub fn verify<J: Job>(cell: &Cell<J>, contenders: &[&Contender], arena: &mut Arena) -> Result<()> {
    let stripe = arena.draw(cell);
    let original: Vec<_> = buffers(&stripe).map(|bytes| bytes.to_vec()).collect();
    let mut before = original.clone();
    before.iter_mut().for_each(|bytes| arena.random.fill(bytes));
    let mut expected = before.clone();
    J::oracle(cell, &mut expected);

    for contender in contenders {
        (contender.prepare)();
        let call = || (contender.batch)(slice::from_ref(&stripe), 1);
        let call_on = |contents: &[Vec<u8>]| {
            write(&stripe, contents);
            call()
        };
        // A check that leaves out the first buffer, the last, or their ends must not pass.
        let notices = |member: usize| {
            write(&stripe, &expected);
            buffers(&stripe).nth(member).expect("a member of the stripe")[cell.len - 1] ^= 1;
            !call()
        };
        let is_right = if contender.expects.is_some() {
            !call_on(&expected) && arena.with_damage(&stripe, contender.expects, |_| call())
        } else if cell.job.is_check() {
            call_on(&expected) && notices(0) && notices(stripe.count)
        } else {
            call_on(&before) && buffers(&stripe).zip(&expected).all(|(got, want)| got == want)
        };
        ensure!(is_right, "{} is wrong in {cell}", contender.name);
    }
    write(&stripe, &original);
    Ok(())
}

fn buffers(stripe: &Stripe) -> impl Iterator<Item = &mut [u8]> {
    // SAFETY: the buffers are distinct, and each borrow in this file ends before the next begins or
    // a contender runs.
    stripe.pointers[..=stripe.count].iter().map(|&buffer| unsafe { stripe.bytes(buffer) })
}

fn write(stripe: &Stripe, contents: &[Vec<u8>]) {
    buffers(stripe).zip(contents).for_each(|(buffer, bytes)| buffer.copy_from_slice(bytes));
}
