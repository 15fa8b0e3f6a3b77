//! The text of the latest init or calibration.

use core::ffi::c_char;
use core::fmt::{self, Display, Write};
use core::slice;
use core::sync::atomic::AtomicU8;
use core::sync::atomic::Ordering::Relaxed;

/// The longest report, with every template passed over for the longest reason, is shorter.
const CAPACITY: usize = 1023;

/// Atomic, because each CPU of a kernel may run init. The last byte stays zero.
static TEXT: [AtomicU8; CAPACITY + 1] = [const { AtomicU8::new(0) }; CAPACITY + 1];

struct Room(slice::Iter<'static, AtomicU8>);

impl Write for Room {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        text.bytes().zip(&mut self.0).for_each(|(byte, slot)| slot.store(byte, Relaxed));
        Ok(())
    }
}

pub(crate) fn publish(report: &dyn Display) {
    // `Room` never fails: it drops what does not fit.
    _ = write!(Room(TEXT[..CAPACITY].iter()), "{report}\n\0");
}

/// What the latest init or calibration chose, and why.
#[unsafe(no_mangle)]
pub extern "C" fn raid_xor_report() -> *const c_char {
    TEXT.as_ptr().cast()
}
