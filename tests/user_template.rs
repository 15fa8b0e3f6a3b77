//! Templates written by a user, right and wrong.

mod common;

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;

use common::{built_in, bytewise, verify};
use raid_xor::shim::{HostFpu, SavingFpu};
use raid_xor::{Registry, XorBlockTemplate, XorError};

const fn plain(name: &'static str) -> XorBlockTemplate {
    XorBlockTemplate::new(name, bytewise)
}

/// It drops a source when there are from `LEAST` to `MOST`.
const fn wrong_for<const LEAST: usize, const MOST: usize>(name: &'static str) -> XorBlockTemplate {
    XorBlockTemplate::new(name, |dest, srcs| {
        bytewise(dest, &srcs[usize::from((LEAST..=MOST).contains(&srcs.len()))..])
    })
}

fn first_bad_byte(bufs: &[&[u8]]) -> Option<usize> {
    (0..bufs.first()?.len()).find(|&at| bufs.iter().fold(0, |sum, buf| sum ^ buf[at]) != 0)
}

/// Each with the job that it gets wrong.
static WRONG: [(XorBlockTemplate, &str); 18] = [
    (XorBlockTemplate::new("does-nothing", |_, _| {}), "xor_gen"),
    (
        XorBlockTemplate::new("one-bit-wrong", |dest, srcs| {
            bytewise(dest, srcs);
            dest.iter_mut().skip(300).take(1).for_each(|byte| *byte ^= 0x10);
        }),
        "xor_gen",
    ),
    (
        XorBlockTemplate::new("no-tail", |dest, srcs| {
            let whole = dest.len() / 8 * 8;
            bytewise(&mut dest[..whole], srcs);
        }),
        "xor_gen",
    ),
    (
        XorBlockTemplate::new("four-sources", |dest, srcs| {
            bytewise(dest, &srcs[..srcs.len().min(4)])
        }),
        "xor_gen",
    ),
    (
        XorBlockTemplate::new("wrong-when-aligned", |dest, srcs| {
            let mut starts = srcs.iter().map(|src| src.as_ptr()).chain([dest.as_ptr()]);
            if srcs.len() < 2 || starts.any(|start| start.addr() % 64 != 0) {
                bytewise(dest, srcs);
            }
        }),
        "xor_gen",
    ),
    (wrong_for::<6, 7>("six-or-seven"), "xor_gen"),
    (wrong_for::<11, 11>("eleven"), "xor_gen"),
    (wrong_for::<17, { usize::MAX }>("past-sixteen"), "xor_gen"),
    (wrong_for::<33, { usize::MAX }>("past-thirty-two"), "xor_gen"),
    (
        XorBlockTemplate::new("past-a-page", |dest, srcs| {
            let len = dest.len().min(4096);
            bytewise(&mut dest[..len], srcs);
        }),
        "xor_gen",
    ),
    (
        plain("short-update").with_update(|parity, data, new| {
            let len = parity.len().min(if cfg!(target_has_atomic = "64") { 4096 } else { 2048 });
            bytewise(&mut parity[..len], &[data, new]);
            data.copy_from_slice(new);
        }),
        "xor_update",
    ),
    (
        plain("narrow-check").with_check(|bufs| first_bad_byte(&bufs[..bufs.len().min(16)])),
        "xor_check",
    ),
    (plain("accumulates").with_parity(bytewise), "xor_parity"),
    (
        plain("keeps-data").with_update(|parity, data, new| bytewise(parity, &[data, new])),
        "xor_update",
    ),
    (plain("keeps-parity").with_update(|_, data, new| data.copy_from_slice(new)), "xor_update"),
    (plain("never-complains").with_check(|_| None), "xor_check"),
    (plain("always-complains").with_check(|bufs| first_bad_byte(bufs).or(Some(0))), "xor_check"),
    (
        plain("rounds-down").with_check(|bufs| first_bad_byte(bufs).map(|at| at / 8 * 8)),
        "xor_check",
    ),
];

#[test]
fn wrong_templates_fail_the_oracle_and_the_self_test_and_are_not_registered() {
    let registry = Registry::new();
    for (template, job) in &WRONG {
        let mut outcomes = [5, 6, 11, 33]
            .into_iter()
            .map(|count| verify(template, if count == 11 { 8192 } else { 5003 }, count));
        assert!(outcomes.any(|it| it.is_err_and(|error| error.contains(job))), "{template:?}");
        let failure = XorError::SelfTestFailed { template: template.name(), job };
        assert_eq!(template.self_test(), Err(failure));
        assert_eq!(registry.register(template), Err(failure));
        assert_eq!(
            failure.to_string(),
            format!("template {} failed its self-test in {job}", template.name())
        );
    }
    assert_eq!((registry.active().name(), registry.templates().count()), ("32regs", 4));
}

#[test]
fn the_self_test_tries_every_count_and_kind_of_length_aligned_and_not() {
    /// A call's length, its number of sources, and whether each of those starts on a word.
    type Shape = (usize, usize, bool);
    thread_local!(static SEEN: RefCell<BTreeSet<Shape>> = RefCell::default());
    static WATCHED: XorBlockTemplate = plain("watched").with_parity(|dest, srcs| {
        let aligned = srcs.iter().all(|src| src.as_ptr().addr() % 8 == 0);
        SEEN.with_borrow_mut(|seen| seen.insert((dest.len(), srcs.len(), aligned)));
        dest.fill(0);
        bytewise(dest, srcs);
    });
    WATCHED.self_test().unwrap();

    let seen = SEEN.take();
    for aligned in [true, false] {
        let shapes = || seen.iter().filter(|shape| shape.2 == aligned);
        for count in 1..=33 {
            // Up to the widest pass, each count has a loop of its own, with steps of up to 512 bytes.
            let least = if count <= 12 { 512 + 64 } else { 2 * 64 };
            let is_ragged = |len: usize| len > least && len % 8 != 0;
            assert!(shapes().any(|&(len, n, _)| n == count && is_ragged(len)), "{count} sources");
        }
        for length in [1, 7, 31, 63, 64, 65, 256, 512, 520, 4096] {
            assert!(shapes().any(|&(len, ..)| len == length), "{length} bytes");
        }
        assert!(shapes().any(|&(len, ..)| len > 4096));
    }
}

#[test]
fn every_built_in_template_passes_the_self_test() {
    for template in [built_in::<HostFpu>(), built_in::<SavingFpu>()].concat() {
        assert_eq!(template.self_test(), Ok(()));
    }
}

#[test]
fn supplied_jobs_replace_the_derived_ones() {
    thread_local!(static ACCUMULATED: Cell<u32> = const { Cell::new(0) });
    static FULL: XorBlockTemplate = XorBlockTemplate::new("full", |dest, srcs| {
        ACCUMULATED.set(ACCUMULATED.get() + 1);
        bytewise(dest, srcs);
    })
    .with_parity(|dest, srcs| {
        dest.fill(0);
        bytewise(dest, srcs);
    })
    .with_update(|parity, data, new| {
        bytewise(parity, &[data, new]);
        data.copy_from_slice(new);
    })
    .with_check(first_bad_byte);

    verify(&FULL, 1000, 3).unwrap();
    assert_eq!(ACCUMULATED.get(), 1);

    let mut stripe = common::Stripe::new(1000, 40);
    stripe.way = common::oracle::Way::Iterators;
    for sources in 0..=40 {
        stripe.verify(&FULL, 1000, sources, |_| common::Place::Back(0)).unwrap();
    }
}
