//! The text of the latest init or calibration.

use core::ffi::c_char;
use core::fmt::{self, Display, Write};
use core::slice;
use core::sync::atomic::AtomicU8;
use core::sync::atomic::Ordering::Relaxed;

/// The longest report, with every template passed over for the longest reason, is shorter.
const CAPACITY: usize = 1023;

/// A C string. It is atomic, because each CPU of a kernel may run init. The last byte stays zero.
pub(crate) struct Report([AtomicU8; CAPACITY + 1]);

pub(crate) static XOR: Report = Report::empty();
pub(crate) static RAID6: Report = Report::empty();

struct Room<'a>(slice::Iter<'a, AtomicU8>);

impl Write for Room<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        text.bytes().zip(&mut self.0).for_each(|(byte, slot)| slot.store(byte, Relaxed));
        Ok(())
    }
}

impl Report {
    const fn empty() -> Self {
        Self([const { AtomicU8::new(0) }; CAPACITY + 1])
    }

    pub(crate) fn publish(&self, report: &dyn Display) {
        // `Room` never fails: it drops what does not fit.
        _ = write!(Room(self.0[..CAPACITY].iter()), "{report}\n\0");
    }

    /// Whether nothing has been published, and so no init has run.
    #[cfg(feature = "hosted")]
    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.0[0].load(Relaxed) == 0
    }
}

/// What the latest init or calibration chose for XOR, and why.
#[unsafe(no_mangle)]
pub extern "C" fn raid_xor_report() -> *const c_char {
    XOR.0.as_ptr().cast()
}

/// What the latest init chose for RAID 6, and why.
#[unsafe(no_mangle)]
pub extern "C" fn raid_xor_raid6_report() -> *const c_char {
    RAID6.0.as_ptr().cast()
}
