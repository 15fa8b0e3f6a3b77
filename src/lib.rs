//! RAID parity XOR for kernels: Linux's `lib/raid/xor` as a `no_std` crate.
//!
//! ```
//! use raid_xor::{KernelFpu, arch_xor_init, xor_check, xor_parity};
//!
//! arch_xor_init::<KernelFpu>(); // once at boot; without it, scalar code runs
//!
//! let (d0, d1) = ([0x0F; 4096], [0x55; 4096]);
//! let mut parity = [0; 4096];
//! xor_parity(&mut parity, &[&d0, &d1])?;
//! xor_check(&[&d0, &d1, &parity])?;
//! # Ok::<(), raid_xor::XorError>(())
//! ```
//!
//! | Job | Does | RAID use |
//! |---|---|---|
//! | [`xor_parity`] | `dest = XOR of sources` | write a stripe, rebuild a member |
//! | [`xor_update`] | `parity ^= data ^ new`, `data = new` | write one block |
//! | [`xor_check`] | finds the first byte that does not XOR to zero | scrub |
//! | [`xor_gen`] | `dest ^= XOR of sources` | Linux's own operation |
//!
//! The jobs take any length, alignment and number of sources. They use no heap and no lock, never
//! panic, and work before initialisation and in interrupt handlers. Buffers of unequal length are
//! an error, found before any byte is written.
//!
//! [`arch_xor_init`] picks a [`XorBlockTemplate`] for the CPU. SIMD templates run inside an
//! [`FpuGuard`]: the stock [`KernelFpu`], your kernel's own, or in user space `shim::HostFpu`
//! (feature `std`).

#![no_std]
#![warn(missing_debug_implementations, unreachable_pub)]

#[cfg(any(feature = "std", test))]
extern crate std;

// Each module uses only those in the groups below its own.

#[cfg(feature = "std")]
pub mod shim;

mod arch;
mod cpu;
mod error;
mod fpu;
mod job;
mod pass;
mod registry;
mod template;

pub use arch::{InitReport, KernelFpu};
pub use cpu::Cpu;
pub use cpu::features::Features;
pub use error::{Buffer, XorError};
pub use fpu::{FpuGuard, RegisterSet};
pub use registry::Registry;
pub use registry::calibrate::{CALIBRATION_SCRATCH, Calibration, Speed};
pub use template::XorBlockTemplate;
pub use template::user_simd::SimdXor;

/// The built-in templates, for use without a registry.
///
/// The generic ones run anywhere. A SIMD one comes from a function that returns `None` unless the
/// CPU and the guard can run it.
pub mod templates {
    #[allow(
        unused_imports,
        unreachable_pub,
        clippy::allow_attributes,
        reason = "some architectures have none"
    )]
    pub use crate::arch::templates::*;
    pub use crate::template::generic::{
        XOR_BLOCK_8REGS, XOR_BLOCK_8REGS_P, XOR_BLOCK_32REGS, XOR_BLOCK_32REGS_P,
    };
}

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;

static REGISTRY: Registry = Registry::new();

/// XORs every source into `dest`, as Linux's `xor_gen` does.
///
/// ```
/// let mut dest = [0b1100, 1];
/// raid_xor::xor_gen(&mut dest, &[&[0b1010, 0], &[0b0001, 1]])?;
/// assert_eq!(dest, [0b0111, 0]);
/// # Ok::<(), raid_xor::XorError>(())
/// ```
///
/// `dest` cannot also be a source:
///
/// ```compile_fail,E0502
/// let mut dest = [0; 64];
/// raid_xor::xor_gen(&mut dest, &[&dest]);
/// ```
///
/// # Errors
///
/// [`XorError::LengthMismatch`], with nothing written.
#[inline]
pub fn xor_gen(dest: &mut [u8], srcs: &[&[u8]]) -> Result<(), XorError> {
    xor_active().xor_gen(dest, srcs)
}

/// Sets `dest` to the XOR of the sources: a stripe's parity, or a lost member from all the others.
/// One source gives a copy, and none gives zeros.
///
/// ```
/// let (d0, d1) = (*b"RAID", *b"data");
/// let (mut parity, mut rebuilt) = ([0; 4], [0; 4]);
/// raid_xor::xor_parity(&mut parity, &[&d0, &d1])?;
/// raid_xor::xor_parity(&mut rebuilt, &[&parity, &d1])?;
/// assert_eq!(rebuilt, d0);
/// # Ok::<(), raid_xor::XorError>(())
/// ```
///
/// # Errors
///
/// [`XorError::LengthMismatch`], with nothing written.
#[inline]
pub fn xor_parity(dest: &mut [u8], srcs: &[&[u8]]) -> Result<(), XorError> {
    xor_active().xor_parity(dest, srcs)
}

/// Replaces one block of a stripe in one pass: `parity ^= data ^ new`, and `data = new`.
///
/// ```
/// let (mut d0, d1, mut parity) = ([1, 2], [4, 8], [5, 10]);
/// raid_xor::xor_update(&mut parity, &mut d0, &[7, 7])?;
/// assert_eq!(d0, [7, 7]);
/// raid_xor::xor_check(&[&d0, &d1, &parity])?;
/// # Ok::<(), raid_xor::XorError>(())
/// ```
///
/// # Errors
///
/// [`XorError::LengthMismatch`], with nothing written.
#[inline]
pub fn xor_update(parity: &mut [u8], data: &mut [u8], new: &[u8]) -> Result<(), XorError> {
    xor_active().xor_update(parity, data, new)
}

/// Checks that a stripe's members, parity among them in any place, XOR to zero. It writes nothing.
///
/// ```
/// use raid_xor::{XorError, xor_check};
///
/// assert_eq!(xor_check(&[&[1, 2, 3], &[1, 2, 3]]), Ok(()));
/// assert_eq!(xor_check(&[&[1, 2, 3], &[1, 0, 0]]), Err(XorError::ParityMismatch { offset: 1 }));
/// ```
///
/// # Errors
///
/// [`XorError::ParityMismatch`] with the first bad byte, or [`XorError::LengthMismatch`].
#[inline]
pub fn xor_check(bufs: &[&[u8]]) -> Result<(), XorError> {
    xor_active().xor_check(bufs)
}

/// The template that the four jobs use now.
#[inline]
pub fn xor_active() -> &'static XorBlockTemplate {
    REGISTRY.active()
}

/// Detects the CPU and chooses a template as Linux does, to run under the guard `G`. Call it once
/// at boot, after enabling vector state. It reads no clock.
///
/// Like Linux, it forces `avx512` or `avx` where it chooses them. Otherwise it leaves candidates
/// for [`calibrate_xor_blocks`], and the last of them serves until then. Any earlier choice,
/// forced or not, is replaced; registered templates stay.
pub fn arch_xor_init<G: FpuGuard>() -> InitReport {
    arch_xor_init_with::<G>(Cpu::detect())
}

/// [`arch_xor_init`] for a [`Cpu`] that you have weakened, or vouched for.
pub fn arch_xor_init_with<G: FpuGuard>(cpu: Cpu) -> InitReport {
    REGISTRY.arch_init::<G>(cpu)
}

/// Adds a candidate for calibration. Until then it serves, unless a template is forced.
///
/// Registering a template again does nothing. Another of the same name takes its place.
///
/// # Errors
///
/// [`XorError::RegistryFull`], or what its [self-test](XorBlockTemplate::self_test) finds.
pub fn xor_register(template: &'static XorBlockTemplate) -> Result<(), XorError> {
    REGISTRY.register(template)
}

/// Switches to `template` at once, overriding all candidates and any earlier force. Calibration is
/// then skipped. Jobs under way on other CPUs finish with the template that they began with.
pub fn xor_force(template: &'static XorBlockTemplate) {
    REGISTRY.force(template);
}

/// Every registered template, and every built-in one that this CPU and guard can run, including
/// those that [`arch_xor_init`] passed over.
pub fn xor_templates() -> impl Iterator<Item = &'static XorBlockTemplate> {
    REGISTRY.templates()
}

/// The template of this name among [`xor_templates`], for a boot parameter such as `xor=avx`.
///
/// ```
/// if let Some(template) = raid_xor::xor_find("8regs") {
///     raid_xor::xor_force(template);
/// }
/// assert_eq!(raid_xor::xor_active().name(), "8regs");
/// ```
pub fn xor_find(name: &str) -> Option<&'static XorBlockTemplate> {
    REGISTRY.find(name)
}

/// Self-tests and times each candidate, and switches to the fastest. Does nothing if a template is
/// forced.
///
/// `now_ns` gives nanoseconds from any origin. Each candidate gets 800 calls of [`xor_gen`] on four
/// 4096-byte sources in `scratch`, whatever the clock does. If it is too coarse to time every
/// candidate, the choice stays as it was.
///
/// ```
/// use raid_xor::{CALIBRATION_SCRATCH, calibrate_xor_blocks, shim};
///
/// let report = calibrate_xor_blocks(shim::clock(), &mut [0; CALIBRATION_SCRATCH])?;
/// println!("{report}");
/// # Ok::<(), raid_xor::XorError>(())
/// ```
///
/// # Errors
///
/// [`XorError::ScratchTooSmall`] for less than [`CALIBRATION_SCRATCH`] bytes.
pub fn calibrate_xor_blocks(
    now_ns: impl FnMut() -> u64,
    scratch: &mut [u8],
) -> Result<Calibration, XorError> {
    REGISTRY.calibrate(now_ns, scratch)
}
