//! One way to do a cell's job.

use std::hint::black_box;

use crate::arena::Stripe;
use crate::cell::Damage;

/// Does the job on each stripe, so many times over. Returns whether the last call succeeded.
type Batch = Box<dyn Fn(&[Stripe], usize) -> bool>;

pub struct Contender {
    pub name: &'static str,
    /// Runs before each batch, outside the timing.
    pub prepare: Box<dyn Fn()>,
    pub batch: Batch,
    /// It is given stripes with this damage, and succeeds if it finds all of it.
    pub expects: Option<Damage>,
}

pub fn contender(name: &'static str, job: impl Fn(&Stripe) -> bool + 'static) -> Contender {
    let batch = move |stripes: &[Stripe], repeats| {
        let mut succeeded = false;
        for _ in 0..repeats {
            for stripe in stripes {
                succeeded = black_box(job(black_box(stripe)));
            }
        }
        succeeded
    };
    Contender { name, prepare: Box::new(|| {}), batch: Box::new(batch), expects: None }
}
