//! Takes the place of the example's `xor_main.rs`, to show that the tests notice wrong parity.

#[path = "../../examples/linux/xor_entry_points.rs"]
mod entry_points;

use kernel::prelude::*;
use raid_xor::XorBlockTemplate;

module! {
    type: WrongXor,
    name: "xor",
    description: "Wrong RAID parity, for tests",
    license: "Dual MIT/GPL",
}

/// It misses the last byte of a page. Other shapes are right, as KUnit is slow to print failures.
static WRONG: XorBlockTemplate = XorBlockTemplate::new("wrong", |dest, srcs| {
    let len = if dest.len() == 4096 && srcs.len() <= 6 { 4095 } else { dest.len() };
    for src in srcs {
        dest.iter_mut().zip(*src).take(len).for_each(|(sum, byte)| *sum ^= byte);
    }
});

struct WrongXor;

impl kernel::Module for WrongXor {
    fn init(_: &'static ThisModule) -> Result<Self> {
        raid_xor::xor_force(&WRONG);
        pr_info!("using {}\n", raid_xor::xor_active().name());
        Ok(Self)
    }
}
