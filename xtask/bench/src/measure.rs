//! Times a cell's contenders in turns.

use std::slice;
use std::time::Instant;

use anyhow::Result;
use serde::Serialize;

use crate::arena::{Arena, Stripe};
use crate::cell::{Cache, Cell, Job};
use crate::contender::{Contender, Field};
use crate::verify::verify;

/// The bytes that one sample touches, if a single call does not touch more.
const HOT_SAMPLE: usize = 8 << 20;
const COLD_SAMPLE: usize = 2 << 20;

/// More stripes' pointers than this would themselves be cold.
const MAX_COLD_STRIPES: usize = 256;

/// RAID 6 has some twenty peers in a cell. After this many rounds, those drop out that have taken
/// over `HOPELESS` times as long as the best of them.
const HEATS: usize = 3;
const HOPELESS: f64 = 1.5;

#[derive(Serialize)]
pub struct Timing {
    pub name: String,
    /// The median over the rounds.
    pub ns_per_call: f64,
}

#[derive(Serialize)]
#[serde(bound = "")]
pub struct Outcome<J: Job> {
    #[serde(flatten)]
    pub cell: Cell<J>,
    /// The template that ours ran.
    pub ran: &'static str,
    pub ours: Timing,
    /// Those that ran every round, with the best first.
    pub peers: Vec<Timing>,
    pub limit: Option<Timing>,
    /// The best peer's time over ours: the median of the rounds' ratios.
    pub ratio: f64,
}

pub fn run<J: Job>(
    cell: Cell<J>,
    field: &Field,
    arena: &mut Arena,
    rounds: usize,
) -> Result<Outcome<J>> {
    let all: Vec<_> = [&field.ours].into_iter().chain(&field.peers).chain(&field.limit).collect();
    verify(&cell, &all[..=field.peers.len()], arena)?;

    let mut samples = vec![Vec::new(); all.len()];
    let mut peers: Vec<_> = (1..=field.peers.len()).collect();
    for round in 0..rounds {
        if round == HEATS {
            // Another program can only add to a time, so the least is the surest.
            let least = |peer: &usize| samples[*peer].iter().copied().fold(f64::MAX, f64::min);
            let best = peers.iter().map(least).fold(f64::MAX, f64::min);
            peers.retain(|peer| least(peer) <= HOPELESS * best);
        }
        let limit = field.limit.as_ref().map(|_| all.len() - 1);
        let mut order: Vec<_> = [0].into_iter().chain(peers.clone()).chain(limit).collect();
        // Placement moves results by tens of percent, so each round has its own, shared by all.
        let hot = arena.draw(&cell);
        arena.random.shuffle(&mut order);
        for &index in &order {
            let time = |arena: &mut Arena| sample(&cell, all[index], &hot, arena);
            samples[index].push(arena.with_damage(&hot, all[index].expects, time));
        }
    }

    let timing = |index: usize| Timing {
        name: all[index].name.clone(),
        ns_per_call: median(samples[index].clone()),
    };
    let ratio = |peer: usize| {
        median(samples[peer].iter().zip(&samples[0]).map(|(theirs, ours)| theirs / ours).collect())
    };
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
fn sample(cell: &Cell<impl Job>, contender: &Contender, hot: &Stripe, arena: &mut Arena) -> f64 {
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
