//! RAID parity for kernels, as a `no_std` crate: Linux's XOR for RAID 4 and 5, and P and Q for
//! [RAID 6](raid6).
//!
//! ```
//! use raid_xor::{KernelFpu, arch_xor_init, xor_check, xor_parity};
//!
//! arch_xor_init::<KernelFpu>(); // once at boot; without it, integer code runs
//!
//! let (d0, d1) = ([0x0F; 4096], [0x55; 4096]);
//! let mut parity = [0; 4096];
//! xor_parity(&mut parity, &[&d0, &d1])?;
//! xor_check(&[&d0, &d1, &parity])?;
//! # Ok::<(), raid_xor::XorError>(())
//! ```
//!
//! A *stripe* is some blocks of equal length, one from each disk. Its *members* are those blocks: the
//! data, and the parity. A *job* is one call that works on a stripe.
//!
//! # Jobs
//!
//! | To | RAID 4 and 5 | RAID 6 |
//! |---|---|---|
//! | write a whole stripe | [`xor_parity`], [`xor_parity_from`] | [`raid6::generate`] |
//! | write one block, on real disks | [`xor_gen`] or [`xor_gen_from`], with the old and new block as sources | [`raid6::update`] |
//! | write one block, on disks in memory | [`xor_update`], which copies it too | |
//! | read or rebuild a lost member | [`xor_rebuild`] | [`raid6::recover`] |
//! | verify a stripe | [`xor_check`], [`xor_check_from`] | [`raid6::check`] |
//! | scrub: find each bad sector | [`xor_mismatches`] | [`raid6::mismatches`] |
//! | do any of these on pointers | [`raw`] | [`raid6::raw`] |
//!
//! The `_from` forms take any iterator of buffers. The jobs take any length and alignment, and XOR's
//! take any number of buffers. They use no heap and no lock, never panic, and work before init and in
//! interrupt handlers. Buffers of unequal length are an [error](XorError), found before any byte is
//! written.
//!
//! XOR can tell that a stripe is wrong, but not which member is. So rebuild a member only when its disk
//! has failed, and answer a mismatch by rewriting the parity. RAID 6 can name a suspect.
//!
//! # Set-up
//!
//! Set-up is optional, and makes the jobs several times faster. It chooses a *template*, which is one
//! implementation of the jobs, such as `avx512`. A SIMD template needs the vector registers, which in a
//! kernel belong to some user program. A *guard* saves them, and lends them to the template. The time
//! for which they are lent is a *section*.
//!
//! | To | Use |
//! |---|---|
//! | let the guard use the vector unit, on each CPU | [`KernelFpu::enable_this_cpu`] |
//! | choose templates, once | [`arch_xor_init`] and [`raid6::init`] |
//! | get a guard | [`KernelFpu`] in a kernel, `shim::HostFpu` (feature `std`) in a user program, or your own [`FpuGuard`] |
//! | hide a CPU feature, or vouch for one | [`Cpu`] and [`Features`], with [`arch_xor_init_with`] |
//! | run with no guard at all | [`arch_xor_init_unguarded`], [`raid6::init_unguarded`] |
//! | see or override XOR's choice | [`xor_active`], [`xor_templates`], [`xor_find`], [`xor_force`], [`xor_unforce`] |
//! | time XOR's candidates, as Linux does | [`calibrate_xor_blocks`] |
//!
//! # Writing a template
//!
//! Few users need this, and only XOR allows it.
//!
//! | To | Use |
//! |---|---|
//! | write one in safe Rust | [`XorBlockTemplate::new`] |
//! | write one with SIMD | [`SimdXor`] and [`RegisterSet`] |
//! | test it and offer it | [`xor_register`] |
//! | keep it apart from the global choice | [`Registry`], and the built-in [`templates`] |

#![no_std]
// On a 16-bit target the crate is this one error, and nothing else.
#![cfg_attr(target_pointer_width = "16", allow = compile_error!("raid-xor needs pointers of 32 bits or more"))]
#![cfg(not(target_pointer_width = "16"))]
#![warn(missing_debug_implementations, unreachable_pub)]

#[cfg(any(feature = "std", test))]
extern crate std;

// Each layer uses only those to its right: arch, registry, template, job, section, search,
// pass, cpu, fpu.
mod arch;
mod cpu;
#[forbid(unsafe_code)]
mod error;
mod fpu;
mod job;
mod pass;
pub mod raid6;
pub mod raw;
mod registry;
#[forbid(unsafe_code)]
mod search;
mod section;
#[cfg(feature = "std")]
pub mod shim;
mod template;

#[cfg(all(target_arch = "riscv64", target_pointer_width = "64"))]
pub use arch::MachineFpu;
pub use arch::{InitReport, KernelFpu};
pub use cpu::{Cpu, Features};
pub use error::{Buffer, XorError};
pub use fpu::{FpuGuard, RegisterSet};
pub use registry::{CALIBRATION_SCRATCH, Calibration, Registry, Speed};
pub use template::{SimdXor, XorBlockTemplate};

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
/// To write one block of a stripe, read the old block and the parity, call
/// `xor_gen(parity, &[old, new])`, and write the new block and the parity.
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
/// The copy suits disks that are memory, or a stripe cache. For real disks, see [`xor_gen`].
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

/// [`xor_gen`] for sources of any type, from any iterator that can be cloned.
///
/// ```
/// let (mut dest, sectors) = ([1; 512], [[2; 512], [4; 512]]);
/// raid_xor::xor_gen_from(&mut dest, &sectors)?;
/// assert_eq!(dest, [7; 512]);
/// # Ok::<(), raid_xor::XorError>(())
/// ```
///
/// Here and in the other functions that take one, an iterator of many buffers is cloned and walked
/// several times. No iterator runs inside a guard's section.
///
/// # Errors
///
/// [`XorError::LengthMismatch`], with nothing written, or [`XorError::UnstableIterator`].
#[inline]
pub fn xor_gen_from<'a, B: AsRef<[u8]> + ?Sized + 'a>(
    dest: &mut [u8],
    srcs: impl IntoIterator<Item = &'a B, IntoIter: Clone>,
) -> Result<(), XorError> {
    xor_active().xor_gen_from(dest, srcs)
}

/// [`xor_parity`] for sources of any type, from any iterator that can be cloned.
///
/// ```
/// let (data, mut parity) = (vec![0x11; 3 * 4096], [0; 4096]);
/// raid_xor::xor_parity_from(&mut parity, data.chunks(4096))?;
/// assert_eq!(parity, [0x11; 4096]);
/// # Ok::<(), raid_xor::XorError>(())
/// ```
///
/// # Errors
///
/// [`XorError::LengthMismatch`], with nothing written, or [`XorError::UnstableIterator`].
#[inline]
pub fn xor_parity_from<'a, B: AsRef<[u8]> + ?Sized + 'a>(
    dest: &mut [u8],
    srcs: impl IntoIterator<Item = &'a B, IntoIter: Clone>,
) -> Result<(), XorError> {
    xor_active().xor_parity_from(dest, srcs)
}

/// [`xor_check`] for members of any type, from any iterator that can be cloned.
///
/// ```
/// let stripe: Vec<Box<[u8]>> = vec![[3; 512].into(), [5; 512].into(), [6; 512].into()];
/// assert_eq!(raid_xor::xor_check_from(&stripe), Ok(()));
/// ```
///
/// # Errors
///
/// [`XorError::ParityMismatch`] with the first bad byte, [`XorError::LengthMismatch`] or
/// [`XorError::UnstableIterator`].
#[inline]
pub fn xor_check_from<'a, B: AsRef<[u8]> + ?Sized + 'a>(
    bufs: impl IntoIterator<Item = &'a B, IntoIter: Clone>,
) -> Result<(), XorError> {
    xor_active().xor_check_from(bufs)
}

/// The byte offset of each sector of a stripe that does not XOR to zero, in rising order. The last
/// sector may be short. The checking is done as the result is iterated.
///
/// ```
/// let mut stripe = [[0; 2000]; 3];
/// (stripe[0][700], stripe[2][1999]) = (1, 1);
/// assert!(raid_xor::xor_mismatches(&stripe, 512)?.eq([512, 1536]));
/// # Ok::<(), raid_xor::XorError>(())
/// ```
///
/// # Errors
///
/// [`XorError::LengthMismatch`], [`XorError::ZeroSectorSize`] or [`XorError::UnstableIterator`]. If
/// the iterator changes later, the sectors that could not be checked are reported as bad.
#[inline]
pub fn xor_mismatches<'a, B: AsRef<[u8]> + ?Sized + 'a>(
    bufs: impl IntoIterator<Item = &'a B, IntoIter: Clone>,
    sector: usize,
) -> Result<impl Iterator<Item = usize>, XorError> {
    xor_active().xor_mismatches(bufs, sector)
}

/// Sets `members[lost]` to the XOR of the others: a rebuild, or a stripe's parity.
///
/// It cannot know how wide your stripe is. If a survivor is left out, the result is wrong and still
/// `Ok`. Do not call it on data because of a mismatch, which does not say which member is bad.
///
/// ```
/// let mut stripe = [[3; 512], [0; 512], [6; 512]];
/// raid_xor::xor_rebuild(&mut stripe, 1)?;
/// assert_eq!(stripe[1], [5; 512]);
/// # Ok::<(), raid_xor::XorError>(())
/// ```
///
/// # Errors
///
/// [`XorError::LengthMismatch`] or [`XorError::NoSuchMember`], with nothing written.
#[inline]
pub fn xor_rebuild<B: AsRef<[u8]> + AsMut<[u8]>>(
    members: &mut [B],
    lost: usize,
) -> Result<(), XorError> {
    xor_active().xor_rebuild(members, lost)
}

/// The template that the jobs use now.
#[inline]
pub fn xor_active() -> &'static XorBlockTemplate {
    REGISTRY.active()
}

/// Detects the CPU and chooses a template as Linux does, to run under the guard `G`. Call it once
/// at boot, after [`KernelFpu::enable_this_cpu`] or your own like it. It reads no clock and takes
/// no lock, and works before an Arm CPU's MMU is on.
///
/// Like Linux, it forces `avx512` or `avx` where it chooses them. Otherwise it makes the best usable
/// template active, and [`calibrate_xor_blocks`], which is optional, may change that. Any earlier
/// choice, forced or not, is replaced; registered templates stay.
///
/// # What the embedder must ensure
///
/// Code cannot see these for itself:
///
/// - On any architecture but x86, a target whose `os` is `none` or `uefi` is taken for a kernel. In a user task built
///   for one, this function and [`KernelFpu`] trap: call [`arch_xor_init_unguarded`] with
///   [`Cpu::assume`]. In RISC-V's M-mode, use `MachineFpu`.
/// - A higher level, such as EL2 with CPTR_EL2.TFP, must not trap the vector unit on any CPU once
///   the kernel has turned it on, or called `enable_this_cpu`, on the boot CPU.
/// - All CPUs must have the same instructions. If they differ, pass [`arch_xor_init_with`] only
///   what they share.
/// - Buffers must not page-fault: under [`KernelFpu`] a job reads them with interrupts masked.
/// - A handler that cannot be masked, such as an NMI's, must save any vector register that it
///   uses. Running a job does that by itself.
pub fn arch_xor_init<G: FpuGuard>() -> InitReport {
    arch_xor_init_with::<G>(Cpu::detect())
}

/// [`arch_xor_init`] for a [`Cpu`] that you have weakened, or vouched for.
pub fn arch_xor_init_with<G: FpuGuard>(cpu: Cpu) -> InitReport {
    REGISTRY.arch_init::<G>(cpu)
}

/// [`arch_xor_init_with`] for code that needs no guard: a `no_std` user task, or a kernel that
/// saves vector state at every entry and switches it with every task. Such a kernel turns the unit on
/// with [`KernelFpu::enable_for_all_code`].
///
/// # Safety
///
/// Wherever a job runs, `cpu`'s features must be switched on, and vector registers must be the
/// running code's own to change, as they are in a user program.
#[inline]
pub unsafe fn arch_xor_init_unguarded(cpu: Cpu) -> InitReport {
    // SAFETY: the caller promises that no job needs a guard.
    unsafe { REGISTRY.arch_init_unguarded(cpu) }
}

/// Adds a candidate for calibration. Until then it is active, unless a template is forced.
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

/// Lifts a force, yours or init's, so that calibration can race your templates against `avx512`.
/// The active template stays until a calibration or a registration replaces it. On Arm, wait until
/// the MMU is on.
///
/// ```
/// # #[cfg(feature = "std")] {
/// use raid_xor::{CALIBRATION_SCRATCH, arch_xor_init, calibrate_xor_blocks, shim, xor_unforce};
///
/// let chosen = arch_xor_init::<shim::HostFpu>().chosen();
/// xor_unforce();
/// let report = calibrate_xor_blocks(shim::clock(), &mut [0; CALIBRATION_SCRATCH])?;
/// assert!(report.results().any(|(template, _)| template.name() == chosen.name()));
/// # }
/// # Ok::<(), raid_xor::XorError>(())
/// ```
pub fn xor_unforce() {
    REGISTRY.unforce();
}

/// Every registered template, and every built-in one that this CPU and guard can run, including
/// those that [`arch_xor_init`] passed over. One that has failed its self-test is left out.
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
/// 4096-byte sources in `scratch`, and at most 160 more to find the clock's tick. If 160 calls of any
/// candidate take less than eight ticks, the choice stays as it was, and the report says so.
///
/// ```
/// # #[cfg(feature = "std")] {
/// use raid_xor::{CALIBRATION_SCRATCH, calibrate_xor_blocks, shim};
///
/// let report = calibrate_xor_blocks(shim::clock(), &mut [0; CALIBRATION_SCRATCH])?;
/// println!("{report}");
/// # }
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
