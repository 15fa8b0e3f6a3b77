//! The contract between SIMD templates and whoever owns the vector registers.
//! It uses no other module.

use core::pin::Pin;

/// The registers that a template changes, and so all that a guard has to save.
///
/// No template changes a mask register, MXCSR, FPCR, FPSR, FPSCR or `fcsr`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RegisterSet {
    /// x86: mm0-7, and so the whole x87 state. The template ends with `emms`.
    Mmx,
    /// x86: xmm0-5, written by legacy SSE instructions, which leave the upper halves alone.
    Xmm,
    /// x86: ymm0-5 at the machine's full width. The template ends with `vzeroupper`, which also
    /// clears all but the low 128 bits of registers 6-15.
    Ymm,
    /// x86-64: zmm20-29.
    Zmm,
    /// AArch64: v16-31. With SVE, writing one also clears the rest of its Z register.
    ///
    /// 32-bit Arm: q8-15, which are d16-31.
    Neon,
    /// RISC-V: v16-31, `vl`, `vtype` and `vstart`.
    Rvv,
    /// AArch64: v16-18, a part of `Neon`. Used only under a guard that does not support `Neon`, as
    /// the stock guard does not when SVE's vectors are long.
    NeonFew,
    /// RISC-V: a part of `Rvv`. Of the registers from v16, and of those from v24, only as many as
    /// hold 256 bytes, and at least one. `rvv` asks for this if the guard supports it.
    RvvFew,
    /// LoongArch: vr8-19, and so f8-19. With LASX, writing one may also change the rest of its xr
    /// register.
    Lsx,
    /// LoongArch: xr8-13, and so f8-13.
    Lasx,
    /// 64-bit PowerPC: v0-10, which VSX calls vs32-42. VSCR and VRSAVE are not changed.
    Altivec,
}

/// Lends the vector registers to a template: Linux's `kernel_fpu_begin` and `kernel_fpu_end`.
///
/// A job makes a guard with [`Default`] in the caller's frame, pins it, and calls
/// [`begin`](Self::begin) and then [`end`](Self::end) for each of its sections. The value is the
/// place for a save area or a preemption token, and need not be `Send`. A job never nests sections,
/// and opens none for scalar, empty or rejected work; but an interrupt may start a job of its own
/// inside a section.
///
/// ```
/// use core::pin::Pin;
/// use raid_xor::{FpuGuard, RegisterSet};
/// # fn irq_fpu_usable() -> bool { true }
/// # unsafe fn kernel_fpu_begin() {}
/// # unsafe fn kernel_fpu_end() {}
///
/// #[derive(Default)]
/// struct MyFpu;
///
/// // SAFETY: `kernel_fpu_begin` saves all vector state, resets the x87 and blocks preemption.
/// unsafe impl FpuGuard for MyFpu {
///     fn supports(_: RegisterSet) -> bool { true }
///     unsafe fn begin(self: Pin<&mut Self>, _: RegisterSet) -> bool {
///         irq_fpu_usable() && { unsafe { kernel_fpu_begin() }; true }
///     }
///     unsafe fn end(self: Pin<&mut Self>, _: RegisterSet) { unsafe { kernel_fpu_end() } }
/// }
///
/// raid_xor::arch_xor_init::<MyFpu>();
/// ```
///
/// # Safety
///
/// From a `begin` that returns `true` until its `end`:
///
/// - instructions on that register set must not trap on the CPU that runs the section. For `Mmx`,
///   no x87 exception may be pending: FXSAVE leaves one armed, so follow it with FNINIT;
/// - nothing else, such as an interrupt or a task switch, may change those registers.
///
/// What the section leaves in them must not reach whoever owned them before.
pub unsafe trait FpuGuard: Default {
    /// The most bytes that one section touches, summed over the job's buffers. A longer job is
    /// cut into several, so that interrupts are never off for long.
    const MAX_SECTION_BYTES: usize = 256 * 1024;

    /// A job that reads fewer bytes than this runs in scalar code, because opening the guard
    /// would cost more than SIMD saves. RAID 6 counts every member, P and Q included.
    const MIN_SECTION_BYTES: usize = 1024;

    /// Whether this guard can lend `registers`. Asked when a template is made, not for each job.
    ///
    /// Each set counts by itself, so name the ones that you can save, and refuse all others.
    fn supports(registers: RegisterSet) -> bool;

    /// Why [`supports`](Self::supports) refused, and what would help. Init's report prints it after
    /// words such as "CPU has AVX but".
    fn why_unsupported(registers: RegisterSet) -> &'static str {
        let _ = registers;
        CANNOT_LEND
    }

    /// Opens a section, or declines with `false`. After a refusal the job goes on in scalar code
    /// from where it was, and `end` is not called.
    ///
    /// # Safety
    ///
    /// The CPU must have `registers`, and [`supports`](Self::supports) must have accepted them.
    /// After `true`, the caller must call `end` on the same thread before it sleeps or drops the
    /// guard, and until then change no vector state outside `registers`.
    #[must_use]
    unsafe fn begin(self: Pin<&mut Self>, registers: RegisterSet) -> bool;

    /// Closes the section.
    ///
    /// # Safety
    ///
    /// Must be called once after each `begin` that returned `true`, with the same `registers`.
    unsafe fn end(self: Pin<&mut Self>, registers: RegisterSet);
}

/// Whether `G` is large, and so probably holds a save area. That leaves a job little more stack.
pub(crate) const fn has_a_save_area<G: FpuGuard>() -> bool {
    size_of::<G>() > 64
}

/// The reason for a refusal, when nothing more is known.
pub(crate) const CANNOT_LEND: &str = "the FPU guard cannot lend its registers";

/// The guard for a user program. It does nothing, as in User-Mode Linux.
#[derive(Debug, Default)]
#[cfg_attr(not(feature = "std"), expect(unreachable_pub, reason = "only `shim` exports it"))]
pub struct NoGuard;

// SAFETY: it is used only where every task has vector state of its own: under `std`, or on the word
// of `arch_xor_init_unguarded`'s caller. The templates declare their registers to the compiler.
unsafe impl FpuGuard for NoGuard {
    const MAX_SECTION_BYTES: usize = usize::MAX;
    const MIN_SECTION_BYTES: usize = 0;

    fn supports(_: RegisterSet) -> bool {
        true
    }

    #[inline(always)]
    unsafe fn begin(self: Pin<&mut Self>, _: RegisterSet) -> bool {
        true
    }

    #[inline(always)]
    unsafe fn end(self: Pin<&mut Self>, _: RegisterSet) {}
}
