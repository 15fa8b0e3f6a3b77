//! Checks that a cell's contenders agree, then times them in turns.

use std::slice;
use std::time::Instant;

use anyhow::{Result, ensure};
use serde::Serialize;

use crate::arena::{Arena, Stripe};
use crate::cell::{Cache, Cell, Job};
use crate::contender::Contender;
use crate::field::Field;

/// The bytes that one sample touches, if a single call does not touch more.
const HOT_SAMPLE: usize = 8 << 20;
const COLD_SAMPLE: usize = 2 << 20;

/// More stripes' pointers than this would themselves be cold.
const MAX_COLD_STRIPES: usize = 256;

#[derive(Serialize)]
pub struct Timing {
    pub name: &'static str,
    /// The median over the rounds.
    pub ns_per_call: f64,
}

#[derive(Serialize)]
pub struct Outcome {
    #[serde(flatten)]
    pub cell: Cell,
    /// The template that ours ran.
    pub ran: &'static str,
    pub ours: Timing,
    /// The best first.
    pub peers: Vec<Timing>,
    pub limit: Option<Timing>,
    /// The best peer's time over ours: the median of the rounds' ratios.
    pub ratio: f64,
}

pub fn run(cell: Cell, field: &Field, arena: &mut Arena, rounds: usize) -> Result<Outcome> {
    let all: Vec<_> = [&field.ours].into_iter().chain(&field.peers).chain(&field.limit).collect();
    for contender in &all[..=field.peers.len()] {
        ensure!(is_right(&cell, contender, arena), "{} is wrong in {cell}", contender.name);
    }

    let mut samples = vec![Vec::new(); all.len()];
    let mut order: Vec<_> = (0..all.len()).collect();
    for _ in 0..rounds {
        // Placement moves results by tens of percent, so each round has its own, shared by all.
        let hot = arena.draw(&cell);
        arena.random.shuffle(&mut order);
        for &index in &order {
            let time = |arena: &mut Arena| sample(&cell, all[index], &hot, arena);
            samples[index].push(arena.with_damage(&hot, all[index].expects, time));
        }
    }

    let timing = |index: usize| Timing {
        name: all[index].name,
        ns_per_call: median(samples[index].clone()),
    };
    let ratio = |peer: usize| {
        median(samples[peer].iter().zip(&samples[0]).map(|(theirs, ours)| theirs / ours).collect())
    };
    let mut peers: Vec<_> = (1..=field.peers.len()).collect();
    peers.sort_by(|&a, &b| ratio(a).total_cmp(&ratio(b)));
    Ok(Outcome {
        cell,
        ran: field.template,
        ours: timing(0),
        ratio: ratio(peers[0]),
        peers: peers.into_iter().map(timing).collect(),
        limit: field.limit.as_ref().map(|_| timing(all.len() - 1)),
    })
}

/// Nanoseconds a call. The warm-up leaves the caches and predictors as this contender leaves them.
fn sample(cell: &Cell, contender: &Contender, hot: &Stripe, arena: &mut Arena) -> f64 {
    let touched = cell.len * cell.buffers();
    let mut time = |warming_up: bool| {
        let cold: Vec<_>;
        let (stripes, repeats) = match cell.cache {
            Cache::Hot if warming_up => {
                (slice::from_ref(hot), (HOT_SAMPLE / touched / 4).clamp(2, 1000))
            }
            Cache::Hot => (slice::from_ref(hot), (HOT_SAMPLE / touched).clamp(1, 4000)),
            Cache::Cold => {
                let stripes = (COLD_SAMPLE / touched).clamp(1, MAX_COLD_STRIPES);
                cold = (0..stripes).map(|_| arena.draw(cell)).collect();
                (&cold[..], 1)
            }
        };
        let start = Instant::now();
        (contender.batch)(stripes, repeats);
        start.elapsed().as_nanos() as f64 / (stripes.len() * repeats) as f64
    };
    (contender.prepare)();
    time(true);
    time(false)
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// Compares one call on random data with a plain loop. It leaves the arena as it was.
fn is_right(cell: &Cell, contender: &Contender, arena: &mut Arena) -> bool {
    let stripe = arena.draw(cell);
    // SAFETY: the buffers are distinct, and each borrow ends before the contender runs.
    let buffer = |index: usize| unsafe { stripe.bytes(stripe.pointers[index]) };
    let read_all = || (0..=stripe.count).map(|index| buffer(index).to_vec()).collect::<Vec<_>>();
    let write_all = |all: &[Vec<u8>]| {
        (0..).zip(all).for_each(|(index, bytes)| buffer(index).copy_from_slice(bytes))
    };
    let call_on = |all: &[Vec<u8>]| {
        write_all(all);
        (contender.batch)(slice::from_ref(&stripe), 1)
    };

    let original = read_all();
    let mut before = original.clone();
    before.iter_mut().for_each(|bytes| arena.random.fill(bytes));
    let mut expected = before.clone();
    let (dest, sources) = expected.split_last_mut().expect("a stripe has a destination");
    if matches!(cell.job, Job::Parity | Job::Check) {
        dest.fill(0);
    }
    for source in &*sources {
        dest.iter_mut().zip(source).for_each(|(to, from)| *to ^= from);
    }
    if cell.job == Job::Update {
        expected[0] = expected[1].clone();
    }

    (contender.prepare)();
    let right = if contender.expects.is_some() {
        let call = |_: &mut Arena| (contender.batch)(slice::from_ref(&stripe), 1);
        !call_on(&expected) && arena.with_damage(&stripe, contender.expects, call)
    } else if cell.job == Job::Check {
        let accepts = call_on(&expected);
        expected[0][cell.len - 1] ^= 1;
        accepts && !call_on(&expected)
    } else {
        call_on(&before) && read_all() == expected
    };
    write_all(&original);
    right
}
