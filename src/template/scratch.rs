//! The memory that a self-test works in. It is too much for a kernel's stack.

use core::mem::MaybeUninit;
use core::slice;
use core::sync::atomic::AtomicUsize;
use core::sync::atomic::Ordering::Relaxed;

use crate::error::XorError;

/// Changes whenever a self-test finishes a case. Racing writers may lose a count, which is harmless.
static PROGRESS: AtomicUsize = AtomicUsize::new(0);

pub(super) fn report_progress() {
    PROGRESS.store(PROGRESS.load(Relaxed).wrapping_add(1), Relaxed);
}

/// Runs `work` on scratch memory, for a caller who has none to give.
///
/// A self-test on another CPU is worth waiting for. One that has called us, through a template or
/// an interrupt, would never finish. Without an operating system the only way to tell them apart is
/// that the second makes no progress.
#[cfg(target_has_atomic = "ptr")]
pub(super) fn with_scratch(
    work: impl FnOnce(&mut [u8]) -> Result<(), XorError>,
) -> Result<(), XorError> {
    static SCRATCH: spin::mutex::SpinMutex<[u8; BYTES]> = spin::mutex::SpinMutex::new([0; BYTES]);
    /// Enough to update a whole page. A target without 64-bit atomics may have little memory.
    const BYTES: usize = if cfg!(target_has_atomic = "64") { 18 * 1024 } else { 10 * 1024 };
    /// The progress at which a caller last gave up on the present holder.
    static GAVE_UP_AT: AtomicUsize = AtomicUsize::new(NEVER);
    const NEVER: usize = usize::MAX;

    let (mut seen, mut tries) = (PROGRESS.load(Relaxed), 0_u32);
    loop {
        if let Some(mut scratch) = SCRATCH.try_lock() {
            GAVE_UP_AT.store(NEVER, Relaxed);
            return work(&mut *scratch);
        }
        let now = PROGRESS.load(Relaxed);
        (tries, seen) = (if now == seen { tries + 1 } else { 0 }, now);
        // A case takes microseconds. The first wait is about a second. A template that makes this call
        // will make it again, thousands of times, so later waits are far shorter.
        let patience = match GAVE_UP_AT.load(Relaxed) {
            NEVER => 1 << 26,
            at if at != now => 1 << 17,
            _ => 0,
        };
        if tries >= patience {
            break;
        }
        core::hint::spin_loop();
    }
    GAVE_UP_AT.store(seen, Relaxed);
    Err(XorError::SelfTestBusy)
}

/// With no compare-and-swap there is no lock to share memory under, so the stack has to do.
#[cfg(not(target_has_atomic = "ptr"))]
pub(super) fn with_scratch(
    work: impl FnOnce(&mut [u8]) -> Result<(), XorError>,
) -> Result<(), XorError> {
    work(&mut [0; 1200])
}

/// Makes a list of at most `count` slices in `room`, the `n`th of which is `slice(n)`.
pub(super) fn list_in<'a>(
    room: &'a mut [u8],
    count: usize,
    slice: impl Fn(usize) -> &'a [u8],
) -> &'a [&'a [u8]] {
    // SAFETY: any bytes are a valid `MaybeUninit`. Only slices are written, which have no padding,
    // so the room stays initialised.
    let (_, places, _) = unsafe { room.align_to_mut::<MaybeUninit<&[u8]>>() };
    let count = count.min(places.len());
    for (index, place) in (0..count).zip(&mut *places) {
        place.write(slice(index));
    }
    // SAFETY: the loop has written this many.
    unsafe { slice::from_raw_parts(places.as_ptr().cast(), count) }
}

/// A byte that looks random, so that no two sources cancel.
pub(super) const fn noise(index: usize) -> u8 {
    let mixed = (index as u32).wrapping_add(1).wrapping_mul(0x9E37_79B1);
    ((mixed ^ (mixed >> 15)).wrapping_mul(0x85EB_CA6B) >> 24) as u8
}
