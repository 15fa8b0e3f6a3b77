//! The stock guard: the same steps on every architecture.

use super::guard_halves::{ControlsUnit, SavesRegisters};
use super::{Architecture, Native};

type Control = <Native as Architecture>::Control;

/// Defines a guard from the architecture's save area and a [`ControlsUnit`]. It is a macro, and not
/// a generic type, so that RISC-V's two guards are plain types with a page of their own each.
macro_rules! stock_guard {
    ($(#[$doc:meta])* $name:ident, $control:ty) => {
        $(#[$doc])*
        pub struct $name {
            area: $crate::arch::SaveArea,
            control: $control,
            /// A section belongs to one CPU.
            not_send: core::marker::PhantomData<*mut ()>,
        }

        impl $name {
            /// Gives this CPU's vector unit to the guard alone. Call it on each CPU, and on the boot
            /// CPU before init.
            ///
            /// Afterwards a user program can reach no register that it could not before. A unit
            /// that was off is on only while a job is using it. One that the kernel or its
            /// firmware has turned on, even in part, is left as it is.
            ///
            /// | Architecture | Does |
            /// |---|---|
            /// | x86, if SSE is off | Sets CR0.TS, and behind it enables SSE, AVX and AVX-512. **The x87 then traps too**, and each section writes CR0 twice. |
            /// | x86, if CR4.OSFXSR or OSXSAVE is set, or only CR0.TS | Nothing, unless CR0.EM is set. An FXSAVE kernel stays at SSE, and XCR0 is not widened. |
            /// | AArch64 | Unless FPEN is 0b11, changes CPACR_EL1's ZEN and SMEN from 0b00 to 0b10. Both values trap, and the second tells the guard that no task has SVE or SME state. |
            /// | any other | Changes no register. |
            ///
            /// A guard of your own, and hard-float code, need
            /// [`enable_for_all_code`](Self::enable_for_all_code) or your own set-up instead.
            ///
            /// # Safety
            ///
            /// The caller must run at the guard's privilege level, and stay on this CPU during the
            /// call. No higher level, such as a hypervisor, may trap the unit on any CPU.
            ///
            /// - On x86, a kernel that has left SSE off must from now on run no x87 instruction,
            ///   and keep CR0.TS set. Clearing it would open every vector register.
            /// - On AArch64, no task's SVE or SME state may be hidden in this CPU's registers
            ///   during the call. A kernel that later gives SVE or SME to a task must write both
            ///   bits of ZEN or SMEN, and must not put 0b10 back while such state is there. At EL2
            ///   with E2H clear, no job may run while CPTR_EL2 hides a guest's SVE or SME state.
            pub unsafe fn enable_this_cpu() {
                if !cfg!(miri) {
                    // SAFETY: the caller is privileged, and has made the promises above.
                    unsafe { <$control>::enable_this_cpu() }
                }
            }

            /// Turns this CPU's vector unit on for all code, user programs included. Call it on
            /// each CPU, and on the boot CPU before init.
            ///
            /// It is for a kernel that has no user programs, or switches all their vector
            /// registers. In any other, one task would see and damage another's. That goes for SSE
            /// as well, and FXSAVE does not cover AVX.
            ///
            /// | Architecture | Sets |
            /// |---|---|
            /// | x86 | CR0.MP with EM and TS clear, CR4.OSFXSR, OSXMMEXCPT and OSXSAVE, and XCR0 up to AVX-512 |
            /// | AArch64 | CPACR_EL1.FPEN, or at EL2 its like in CPTR_EL2. SVE and SME stay as they are. |
            /// | RISC-V | VS, if it is off |
            /// | 32-bit Arm | From ARMv7 on: cp10 and cp11 in CPACR, or in Hyp mode HCPTR, with NEON allowed; then FPEXC.EN |
            /// | LoongArch | EUEN.FPE, SXE and ASXE |
            /// | PowerPC | MSR.VEC. An interrupt clears it, so call this just before init. |
            /// | s390x | nothing |
            ///
            /// # Safety
            ///
            /// The caller must run at the guard's privilege level. Nothing may rely on the unit
            /// being off, as lazy FPU switching or a save area of a fixed size may.
            pub unsafe fn enable_for_all_code() {
                if !cfg!(miri) {
                    // SAFETY: the caller is privileged, and nothing relies on the unit being off.
                    unsafe { <$control>::enable_for_all_code() }
                }
            }
        }

        impl Default for $name {
            #[inline]
            fn default() -> Self {
                let (area, control) = (SavesRegisters::UNINIT, Default::default());
                Self { area, control, not_send: core::marker::PhantomData }
            }
        }

        // SAFETY: `enter` succeeds only where the registers can be used on this CPU, and masks
        // interrupts, so the section cannot be preempted or moved. A handler that cannot be masked
        // and uses vectors must save them, as one that runs a job does. `restore` undoes the
        // template's writes.
        unsafe impl $crate::FpuGuard for $name {
            fn supports(registers: $crate::RegisterSet) -> bool {
                !cfg!(miri)
                    && <$control>::refusal(registers).is_none()
                    && $crate::arch::SaveArea::prepare_for(registers)
            }

            fn why_unsupported(registers: $crate::RegisterSet) -> &'static str {
                let refusal = if cfg!(miri) { None } else { <$control>::refusal(registers) };
                refusal.unwrap_or($crate::fpu::CANNOT_LEND)
            }

            #[inline(always)]
            unsafe fn begin(self: core::pin::Pin<&mut Self>, registers: $crate::RegisterSet) -> bool {
                let Self { area, control, .. } = self.get_mut();
                // SAFETY: `supports` found that this code is privileged. `save` runs only once
                // `enter` has switched the unit on, and `leave` only after `enter`.
                unsafe {
                    *control = Default::default();
                    let open = control.enter(registers) && area.save(registers);
                    if !open {
                        control.leave();
                    }
                    open
                }
            }

            #[inline(always)]
            unsafe fn end(self: core::pin::Pin<&mut Self>, registers: $crate::RegisterSet) {
                let Self { area, control, .. } = self.get_mut();
                // SAFETY: `begin` has entered, and saved these registers.
                unsafe {
                    area.restore(registers);
                    control.leave();
                }
            }
        }

        impl core::fmt::Debug for $name {
            fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                f.debug_struct(stringify!($name)).finish_non_exhaustive()
            }
        }
    };
}

stock_guard! {
    /// The guard for a kernel that has no `kernel_fpu_begin`.
    ///
    /// It masks interrupts, saves on the stack only the registers that the template changes, and
    /// puts everything back afterwards. It nests, so interrupt and NMI handlers may run jobs too. It
    /// works with lazy FPU switching: it turns a unit that is off on for the section. Where that is
    /// not known to be safe it declines, and the job runs in integer code.
    ///
    /// It needs ring 0, EL1, EL2, S-mode, PLV0, a privileged mode of 32-bit Arm, or privilege on a
    /// PowerPC that is not Book E; RISC-V's M-mode has `MachineFpu`. In a user program it supports
    /// nothing, so scalar code runs.
    /// [`arch_xor_init`](crate::arch_xor_init) lists what it cannot see for itself.
    KernelFpu, Control
}

impl KernelFpu {
    /// Lets sections stop asking each CPU whether it is set up, which on x86 saves reading CR4 and
    /// XCR0 for every job. It applies to `shim::SavingFpu` too, and cannot be undone. Lazy FPU
    /// switching still works.
    ///
    /// # Safety
    ///
    /// From now on, every CPU that runs a job must have vector state enabled just as this one has
    /// now. That includes CPUs which start later, or wake from suspend.
    pub unsafe fn assume_all_cpus_enabled() {
        if !cfg!(miri) {
            // SAFETY: the caller promises that every CPU is set up as this one is.
            unsafe { Control::assume_all_cpus_enabled() }
        }
    }
}
