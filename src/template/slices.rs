//! The jobs on lists of slices.

use super::XorBlockTemplate;
use crate::error::{Buffer, XorError};
use crate::pass::Inputs;

impl XorBlockTemplate {
    /// [`xor_gen`](crate::xor_gen) with this template.
    #[inline]
    pub fn xor_gen(&self, dest: &mut [u8], srcs: &[&[u8]]) -> Result<(), XorError> {
        require_lengths(srcs, dest.len(), Buffer::Source)?;
        // SAFETY: the lengths are equal, and the borrows keep `dest` from the sources.
        unsafe { self.gen_unchecked(dest.as_mut_ptr(), Inputs::of_slices(srcs), dest.len()) };
        Ok(())
    }

    /// [`xor_parity`](crate::xor_parity) with this template.
    #[inline]
    pub fn xor_parity(&self, dest: &mut [u8], srcs: &[&[u8]]) -> Result<(), XorError> {
        require_lengths(srcs, dest.len(), Buffer::Source)?;
        // SAFETY: the lengths are equal, and the borrows keep `dest` from the sources.
        unsafe { self.parity_unchecked(dest.as_mut_ptr(), Inputs::of_slices(srcs), dest.len()) };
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
        let len = parity.len();
        Buffer::Data.require_length(data.len(), len)?;
        Buffer::New.require_length(new.len(), len)?;
        // SAFETY: the lengths are equal, and the borrows keep the buffers apart.
        unsafe { self.update_unchecked(parity.as_mut_ptr(), data.as_mut_ptr(), new.as_ptr(), len) };
        Ok(())
    }

    /// [`xor_check`](crate::xor_check) with this template.
    #[inline]
    pub fn xor_check(&self, bufs: &[&[u8]]) -> Result<(), XorError> {
        let [first, rest @ ..] = bufs else { return Ok(()) };
        require_lengths(rest, first.len(), |index| Buffer::Member(index.wrapping_add(1)))?;
        // SAFETY: the lengths are equal, and a check writes nothing.
        unsafe { self.check_unchecked(Inputs::of_slices(bufs), first.len()) }
    }
}

#[inline]
fn require_lengths(
    buffers: &[&[u8]],
    expected: usize,
    name: impl Fn(usize) -> Buffer,
) -> Result<(), XorError> {
    for (index, bytes) in buffers.iter().enumerate() {
        name(index).require_length(bytes.len(), expected)?;
    }
    Ok(())
}
