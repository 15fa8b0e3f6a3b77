//! Exception levels, and the register that switches the vector units at each.

use core::arch::asm;

use crate::command_line::set_up_with;

pub const CPACR_SVE: usize = 0b11 << 16;
pub const CPACR_FP: usize = 0b11 << 20;
pub const CPACR_FP_EL1_ONLY: usize = 0b01 << 20;
pub const CPACR_SME: usize = 0b11 << 24;

/// Without E2H, CPTR_EL2 has one bit that traps each unit: TZ, TFP and TSM.
const CPTR_TRAPS: [(usize, usize); 3] =
    [(CPACR_SVE, 1 << 8), (CPACR_FP, 1 << 10), (CPACR_SME, 1 << 12)];
const CPTR_RESERVED_ONES: usize = 0x22FF;

const HCR_IRQS_TO_EL2: usize = 1 << 4;
const HCR_EL1_IS_64_BIT: usize = 1 << 31;
const HCR_E2H: usize = 1 << 34;

const SPSR_MASKED_EL0: usize = 0x3C0;
const SPSR_MASKED_EL1: usize = 0x3C5;

pub fn current() -> usize {
    read_register!("CurrentEL") >> 2
}

/// Whether this is EL2 with E2H clear, where `cpacr_el1` is a guest's register.
pub fn uses_cptr() -> bool {
    current() == 2 && read_register!("hcr_el2") & HCR_E2H == 0
}

/// Moves a fresh CPU to the level that the command line names, with its units off.
pub fn enter() {
    if current() != 2 {
        return;
    }
    let e2h = if set_up_with("e2h") { HCR_E2H } else { 0 };
    let irqs = if set_up_with("el2") { HCR_IRQS_TO_EL2 } else { 0 };
    // SAFETY: this is EL2, with the MMU off and no guest.
    unsafe { asm!("msr hcr_el2, {}", "isb", in(reg) HCR_EL1_IS_64_BIT | irqs | e2h) };
    set_units(0);
    if set_up_with("under-el2") {
        // SAFETY: the boot code has set EL1 up, and it goes on from here with the same stack.
        unsafe {
            asm!(
                "msr spsr_el2, {0}", "mov {0}, sp", "msr sp_el1, {0}",
                "adr {0}, 2f", "msr elr_el2, {0}", "eret", "2:",
                inout(reg) SPSR_MASKED_EL1 => _,
            );
        }
    }
}

/// Which units are on at this level, in CPACR's layout.
pub fn units() -> usize {
    if !uses_cptr() {
        return read_register!("cpacr_el1");
    }
    let cptr = read_register!("cptr_el2");
    CPTR_TRAPS.iter().filter(|(_, trap)| cptr & trap == 0).map(|(unit, _)| unit).sum()
}

pub fn set_units(on: usize) {
    let traps: usize = CPTR_TRAPS.iter().filter(|(unit, _)| on & unit == 0).map(|it| it.1).sum();
    // SAFETY: only soft-float kernels switch a unit off, and their compiled code uses none.
    unsafe {
        if uses_cptr() {
            asm!("msr cptr_el2, {}", "isb", in(reg) CPTR_RESERVED_ONES | traps);
        } else {
            asm!("msr cpacr_el1, {}", "isb", in(reg) on);
        }
    }
}

/// Runs `task` at EL0, where reading an ID register or CurrentEL traps. Needs EL1.
pub fn run_at_el0(task: extern "C" fn()) {
    // SAFETY: with the MMU off the task can reach all memory, and it borrows the rest of this
    // stack. The handler of its `svc` comes back here. It may read the counter.
    unsafe {
        asm!(
            "mov x9, #2", "msr cntkctl_el1, x9",
            "msr spsr_el1, x1", "mov x9, sp", "msr sp_el0, x9",
            "adr x9, 2f", "msr elr_el1, x9", "eret",
            "2:", "blr x0", "svc #0",
            in("x0") task, in("x1") SPSR_MASKED_EL0,
            clobber_abi("C"),
        );
    }
}

/// Whether a task at EL0 can run a NEON instruction. Needs EL1.
pub fn neon_runs_at_el0() -> bool {
    const CLASS_SVC: usize = 0x15;
    let class: usize;
    // SAFETY: the task only reads a register, and the handler comes back to the end of this block.
    unsafe {
        asm!(
            ".arch_extension simd",
            "msr spsr_el1, {}", "adr x9, 2f", "msr elr_el1, x9", "eret",
            "2:", "umov w9, v16.b[0]", "svc #0",
            in(reg) SPSR_MASKED_EL0, out("x9") _, out("x10") class,
        );
    }
    class == CLASS_SVC
}
