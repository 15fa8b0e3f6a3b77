//! A named implementation of the four jobs.

pub(crate) mod built_in;
pub(crate) mod generic;
pub(crate) mod self_test;
pub(crate) mod user;
pub(crate) mod user_simd;

use core::fmt;

use crate::error::{Buffer, XorError};
use crate::pass::span::LINE;
use crate::template::built_in::BuiltIn;
use crate::template::user::{SimdLoopFn, User};

enum Jobs {
    BuiltIn(BuiltIn),
    User(User),
}

/// One implementation of the four jobs: Linux's `struct xor_block_template`.
///
/// Holding a template proves that this machine can run it, so its methods are safe. The built-in
/// ones are in [`templates`](crate::templates). Your own needs only a name and one function:
///
/// ```
/// use raid_xor::{XorBlockTemplate, xor_active, xor_register};
///
/// static BYTES: XorBlockTemplate = XorBlockTemplate::new("bytes", |dest, srcs| {
///     for src in srcs {
///         dest.iter_mut().zip(*src).for_each(|(d, s)| *d ^= s);
///     }
/// });
///
/// xor_register(&BYTES)?;
/// assert_eq!(xor_active().name(), "bytes");
/// # Ok::<(), raid_xor::XorError>(())
/// ```
///
/// A template's functions are only ever given buffers of equal length. That length may be zero.
// Invariant: each function is sound to call, on this machine, with buffers of equal length.
pub struct XorBlockTemplate {
    name: &'static str,
    jobs: Jobs,
}

impl XorBlockTemplate {
    /// A template whose `accumulate` XORs every source into `dest`. The other three jobs are
    /// derived from it, unless they are supplied below.
    pub const fn new(name: &'static str, accumulate: fn(&mut [u8], &[&[u8]])) -> Self {
        // SAFETY: a safe function is sound to call anywhere.
        unsafe { Self::derived_from(name, accumulate, None) }
    }

    /// Supplies [`xor_parity`](crate::xor_parity).
    #[must_use]
    pub const fn with_parity(mut self, parity: fn(&mut [u8], &[&[u8]])) -> Self {
        if let Jobs::User(custom) = &mut self.jobs {
            custom.parity = Some(parity);
        }
        self
    }

    /// Supplies [`xor_update`](crate::xor_update), as `update(parity, data, new)`.
    #[must_use]
    pub const fn with_update(mut self, update: fn(&mut [u8], &mut [u8], &[u8])) -> Self {
        if let Jobs::User(custom) = &mut self.jobs {
            custom.update = Some(update);
        }
        self
    }

    /// Supplies [`xor_check`](crate::xor_check). `check` returns the first bad offset, if any.
    #[must_use]
    pub const fn with_check(mut self, check: fn(&[&[u8]]) -> Option<usize>) -> Self {
        if let Jobs::User(custom) = &mut self.jobs {
            custom.check = Some(check);
        }
        self
    }

    /// # Safety
    ///
    /// The template must be used only where the functions are sound for buffers of equal length.
    pub(crate) const unsafe fn derived_from(
        name: &'static str,
        accumulate: unsafe fn(&mut [u8], &[&[u8]]),
        simd_loop: Option<SimdLoopFn>,
    ) -> Self {
        Self {
            name,
            jobs: Jobs::User(User {
                accumulate,
                parity: None,
                update: None,
                check: None,
                simd_loop,
            }),
        }
    }

    /// # Safety
    ///
    /// The template must be used only on a machine that can run `jobs`.
    pub(crate) const unsafe fn fused(name: &'static str, jobs: BuiltIn) -> Self {
        Self { name, jobs: Jobs::BuiltIn(jobs) }
    }

    /// The template's name: for a built-in one Linux's, such as `"avx512"`.
    pub const fn name(&self) -> &'static str {
        self.name
    }

    /// [`xor_gen`](crate::xor_gen) with this template.
    #[inline]
    pub fn xor_gen(&self, dest: &mut [u8], srcs: &[&[u8]]) -> Result<(), XorError> {
        require_lengths(dest.len(), srcs, Buffer::Source)?;
        match &self.jobs {
            _ if srcs.is_empty() => {}
            Jobs::BuiltIn(fused) => {
                let (len, dest) = (dest.len(), dest.as_mut_ptr());
                // SAFETY: the lengths are equal, and the borrows keep `dest` from the sources.
                unsafe { (fused.fold)(dest, dest, srcs, len) }
            }
            // SAFETY: the lengths are equal.
            Jobs::User(custom) => unsafe { (custom.accumulate)(dest, srcs) },
        }
        Ok(())
    }

    /// [`Self::xor_gen`] for the self-test: a user's SIMD loop runs whenever it can take the job.
    pub(crate) fn xor_gen_without_fallback(
        &self,
        dest: &mut [u8],
        srcs: &[&[u8]],
    ) -> Result<(), XorError> {
        match self.jobs {
            Jobs::User(User { simd_loop: Some(simd_loop), .. }) if dest.len() >= LINE => {
                require_lengths(dest.len(), srcs, Buffer::Source)?;
                // SAFETY: the lengths are equal, and a line or more.
                let ran = unsafe { simd_loop(dest, srcs) };
                ran.then_some(()).ok_or(XorError::GuardDeclined { template: self.name })
            }
            _ => self.xor_gen(dest, srcs),
        }
    }

    /// [`xor_parity`](crate::xor_parity) with this template.
    #[inline]
    pub fn xor_parity(&self, dest: &mut [u8], srcs: &[&[u8]]) -> Result<(), XorError> {
        require_lengths(dest.len(), srcs, Buffer::Source)?;
        match (&self.jobs, srcs) {
            (_, []) => dest.fill(0),
            // SAFETY: the lengths are equal, and the borrows keep `dest` from the sources.
            (Jobs::BuiltIn(fused), [first, rest @ ..]) => unsafe {
                (fused.fold)(dest.as_mut_ptr(), first.as_ptr(), rest, dest.len())
            },
            // SAFETY: the lengths are equal.
            (Jobs::User(custom), _) => unsafe { custom.xor_parity(dest, srcs) },
        }
        Ok(())
    }

    /// [`xor_update`](crate::xor_update) with this template.
    #[inline]
    pub fn xor_update(
        &self,
        parity: &mut [u8],
        data: &mut [u8],
        new: &[u8],
    ) -> Result<(), XorError> {
        require_length(parity.len(), data, Buffer::Data)?;
        require_length(parity.len(), new, Buffer::New)?;
        match &self.jobs {
            // SAFETY: the lengths are equal, and the borrows keep the buffers apart.
            Jobs::BuiltIn(fused) => unsafe {
                (fused.update)(parity.as_mut_ptr(), data.as_mut_ptr(), new.as_ptr(), new.len())
            },
            // SAFETY: the lengths are equal.
            Jobs::User(custom) => unsafe { custom.xor_update(parity, data, new) },
        }
        Ok(())
    }

    /// [`xor_check`](crate::xor_check) with this template.
    #[inline]
    pub fn xor_check(&self, bufs: &[&[u8]]) -> Result<(), XorError> {
        let [first, rest @ ..] = bufs else { return Ok(()) };
        require_lengths(first.len(), rest, |index| Buffer::Member(index + 1))?;
        let bad_byte = match &self.jobs {
            // SAFETY: the lengths are equal.
            Jobs::BuiltIn(fused) => unsafe { (fused.check)(first, rest) },
            // SAFETY: the lengths are equal.
            Jobs::User(custom) => unsafe { custom.xor_check(bufs) },
        };
        bad_byte.map_or(Ok(()), |offset| Err(XorError::ParityMismatch { offset }))
    }
}

impl fmt::Debug for XorBlockTemplate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("XorBlockTemplate").field(&self.name).finish()
    }
}

#[inline(always)]
fn require_length(expected: usize, bytes: &[u8], buffer: Buffer) -> Result<(), XorError> {
    match bytes.len() {
        len if len == expected => Ok(()),
        len => Err(XorError::LengthMismatch { buffer, len, expected }),
    }
}

#[inline(always)]
fn require_lengths(
    expected: usize,
    buffers: &[&[u8]],
    name: impl Fn(usize) -> Buffer,
) -> Result<(), XorError> {
    buffers
        .iter()
        .enumerate()
        .try_for_each(|(index, bytes)| require_length(expected, bytes, name(index)))
}
