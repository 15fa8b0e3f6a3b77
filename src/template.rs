//! A named implementation of the four jobs.

use core::fmt;

use crate::engine::Engine;
use crate::error::{Buffer, XorError};
use crate::{derived, fused};

// Unsafe to call with unequal lengths.
type FoldFn = unsafe fn(&mut [u8], &[&[u8]]);
type UpdateFn = unsafe fn(&mut [u8], &mut [u8], &[u8]);
type CheckFn = unsafe fn(&[&[u8]]) -> Option<usize>;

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
/// A template's functions are only ever given buffers of equal length. That length, and the
/// number of sources, may be zero.
// Invariant: each function is sound to call, on this machine, with buffers of equal length.
pub struct XorBlockTemplate {
    name: &'static str,
    accumulate: FoldFn,
    parity: Option<FoldFn>,
    update: Option<UpdateFn>,
    check: Option<CheckFn>,
}

impl XorBlockTemplate {
    /// A template whose `accumulate` XORs every source into `dest`. The other three jobs are
    /// derived from it, unless they are supplied below.
    pub const fn new(name: &'static str, accumulate: fn(&mut [u8], &[&[u8]])) -> Self {
        // SAFETY: a safe function is sound to call anywhere.
        unsafe { Self::derived_from(name, accumulate) }
    }

    /// Supplies [`xor_parity`](crate::xor_parity).
    #[must_use]
    pub const fn with_parity(mut self, parity: fn(&mut [u8], &[&[u8]])) -> Self {
        self.parity = Some(parity);
        self
    }

    /// Supplies [`xor_update`](crate::xor_update), as `update(parity, data, new)`.
    #[must_use]
    pub const fn with_update(mut self, update: fn(&mut [u8], &mut [u8], &[u8])) -> Self {
        self.update = Some(update);
        self
    }

    /// Supplies [`xor_check`](crate::xor_check). `check` returns the first bad offset, if any.
    #[must_use]
    pub const fn with_check(mut self, check: fn(&[&[u8]]) -> Option<usize>) -> Self {
        self.check = Some(check);
        self
    }

    /// # Safety
    ///
    /// The template must be used only where `accumulate` is sound for buffers of equal length.
    pub(crate) const unsafe fn derived_from(name: &'static str, accumulate: FoldFn) -> Self {
        Self { name, accumulate, parity: None, update: None, check: None }
    }

    /// # Safety
    ///
    /// The template must be used only on a machine that can run `E`.
    pub(crate) const unsafe fn fused<E: Engine>(name: &'static str) -> Self {
        Self {
            name,
            accumulate: fused::xor_gen::<E>,
            parity: Some(fused::xor_parity::<E>),
            update: Some(fused::xor_update::<E>),
            check: Some(fused::xor_check::<E>),
        }
    }

    /// The template's name: for a built-in one Linux's, such as `"avx512"`.
    pub const fn name(&self) -> &'static str {
        self.name
    }

    /// [`xor_gen`](crate::xor_gen) with this template.
    #[inline]
    pub fn xor_gen(&self, dest: &mut [u8], srcs: &[&[u8]]) -> Result<(), XorError> {
        require_lengths(dest.len(), srcs, Buffer::Source)?;
        // SAFETY: the lengths are equal.
        unsafe { (self.accumulate)(dest, srcs) };
        Ok(())
    }

    /// [`xor_parity`](crate::xor_parity) with this template.
    #[inline]
    pub fn xor_parity(&self, dest: &mut [u8], srcs: &[&[u8]]) -> Result<(), XorError> {
        require_lengths(dest.len(), srcs, Buffer::Source)?;
        match self.parity {
            // SAFETY: the lengths are equal.
            Some(parity) => unsafe { parity(dest, srcs) },
            None => derived::xor_parity(self.accumulator(), dest, srcs),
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
        match self.update {
            // SAFETY: the lengths are equal.
            Some(update) => unsafe { update(parity, data, new) },
            None => derived::xor_update(self.accumulator(), parity, data, new),
        }
        Ok(())
    }

    /// [`xor_check`](crate::xor_check) with this template.
    #[inline]
    pub fn xor_check(&self, bufs: &[&[u8]]) -> Result<(), XorError> {
        require_lengths(bufs.first().map_or(0, |first| first.len()), bufs, Buffer::Member)?;
        let bad_byte = match self.check {
            // SAFETY: the lengths are equal.
            Some(check) => unsafe { check(bufs) },
            None => derived::xor_check(self.accumulator(), bufs),
        };
        bad_byte.map_or(Ok(()), |offset| Err(XorError::ParityMismatch { offset }))
    }

    /// `xor_gen` for the derived jobs, which pass only equal lengths and so see no error.
    #[inline]
    fn accumulator(&self) -> impl Fn(&mut [u8], &[&[u8]]) {
        |dest, srcs| _ = self.xor_gen(dest, srcs)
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
