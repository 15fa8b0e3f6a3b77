//! A named implementation of the jobs, built in or a user's, and the ways to call one.
//! It uses `job`, `section`, `search`, `pass`, `cpu` and `fpu`.
//!
//! Every way in checks its arguments and then calls [`unchecked`], where each job is written once:
//! [`slices`] for lists of slices, [`iterators`] for any other buffers, and [`raw`](crate::raw).

mod bare_loops;
mod built_in;
pub(crate) mod generic;
mod iterators;
mod scratch;
mod self_test;
mod slices;
mod unchecked;
mod user;
mod user_simd;

use core::ffi::CStr;
use core::fmt;

pub use user_simd::SimdXor;

use self::built_in::BuiltIn;
use self::user::User;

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
// Invariant: this machine can run the template's jobs.
pub struct XorBlockTemplate {
    name: &'static str,
    jobs: Jobs,
}

impl XorBlockTemplate {
    /// The template's name: for a built-in one Linux's, such as `"avx512"`.
    pub const fn name(&self) -> &'static str {
        self.name
    }

    /// A built-in template's name, for the C interface.
    #[doc(hidden)]
    pub const fn c_name(&self) -> Option<&'static CStr> {
        match &self.jobs {
            Jobs::BuiltIn(built_in) => Some(built_in.c_name),
            Jobs::User(_) => None,
        }
    }
}

impl fmt::Debug for XorBlockTemplate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("XorBlockTemplate").field(&self.name).finish()
    }
}
