//! QEMU's AArch64 `virt` machine, in either byte order.

/// Reads a system register.
macro_rules! read_register {
    ($name:literal) => {{
        let value: usize;
        // SAFETY: EL1 may read every register named in this module, and it has no effect.
        unsafe { core::arch::asm!(concat!("mrs {}, ", $name), out(reg) value) };
        value
    }};
}

mod registers;

use core::arch::asm;
use core::fmt::Debug;

use raid_xor::Cpu;

use crate::checks;
use crate::command_line::set_up_with;
use crate::machine::{Machine, StockGuard};

core::arch::global_asm!(
    include_str!("boot.s"),
    big_endian = const cfg!(target_endian = "big") as u8,
    main = sym crate::kernel_main,
    second_main = sym checks::second_cpu::main,
    interrupt = sym interrupt,
    exception = sym exception,
);

const UART: usize = 0x0900_0000;
const GIC_DISTRIBUTOR: usize = 0x0800_0000;
const GIC_CPU: usize = 0x0801_0000;
const TIMER_INTERRUPT: u32 = 27;

const CPACR_SVE: usize = 0b11 << 16;
const CPACR_FP: usize = 0b11 << 20;
const CPACR_SME: usize = 0b11 << 24;

pub struct Board;

impl Machine for Board {
    type Registers = registers::Registers;

    const START_SECOND_CPU: Option<fn()> = Some(start_second_cpu);

    fn set_up() -> Cpu {
        write_device(GIC_DISTRIBUTOR, 1);
        write_device(GIC_DISTRIBUTOR + 0x100, 1 << TIMER_INTERRUPT);
        write_device(GIC_CPU + 4, 0xFF);
        write_device(GIC_CPU, 1);

        // This is all that a kernel needs for NEON.
        write_cpacr(CPACR_FP);
        if set_up_with("sve") {
            write_cpacr(CPACR_FP | CPACR_SVE | CPACR_SME);
            // SAFETY: SVE is on. This is ZCR_EL1, which asks for the longest vectors.
            unsafe { asm!("msr s3_0_c1_c2_0, {}", "isb", in(reg) 0xF_usize) };
        }
        Cpu::detect()
    }

    fn check(cpu: Cpu) {
        checks::everything::<StockGuard>(cpu);
        if set_up_with("sme") {
            check_streaming_mode();
        }
    }

    fn put_byte(byte: u8) {
        write_device(UART, byte.into());
    }

    fn power_off() -> ! {
        psci(0x8400_0008, 0, 0);
        Self::halt()
    }

    /// Counter ticks are 16 ns.
    fn now() -> u64 {
        read_register!("cntvct_el0") as u64 * 16
    }

    fn arm_timer() {
        // SAFETY: this starts a timer whose handler is installed.
        unsafe {
            asm!("msr cntv_tval_el0, {}", "msr cntv_ctl_el0, {}", in(reg) 10_000_usize, in(reg) 1_usize)
        };
    }

    fn interrupts_are_on() -> bool {
        read_register!("daif") & (1 << 7) == 0
    }

    fn set_interrupts(on: bool) {
        // SAFETY: the handler is installed, and shares only atomics.
        unsafe { if on { asm!("msr daifclr, #2") } else { asm!("msr daifset, #2") } }
    }

    unsafe fn call_on_stack(top: *mut u8, function: extern "C" fn(*mut ()), argument: *mut ()) {
        // SAFETY: the caller supplies the stack. The call preserves the register that holds ours.
        unsafe {
            asm!(
                "mov x20, sp", "mov sp, {}", "blr {}", "mov sp, x20",
                in(reg) top, in(reg) function, in("x0") argument, out("x20") _,
                clobber_abi("C"),
            );
        }
    }

    fn controls() -> impl PartialEq + Debug {
        [read_register!("cpacr_el1"), read_register!("daif")]
    }

    fn in_each_lazy_state(mut work: impl FnMut(bool)) {
        let cpacr = read_register!("cpacr_el1");
        // Every CPU booted here that has SVE has SME too.
        let scalable = (read_register!("id_aa64pfr0_el1") >> 32) & 0xF != 0;
        for lazy in [cpacr & !CPACR_FP, cpacr & CPACR_SVE, 0] {
            write_cpacr(lazy);
            work(!scalable || lazy == CPACR_SVE | CPACR_SME);
        }
        write_cpacr(cpacr);
    }

    fn in_each_early_state(mut work: impl FnMut()) {
        work();
        write_cpacr(CPACR_FP);
        work();
    }

    fn halt() -> ! {
        loop {
            // SAFETY: this only waits.
            unsafe { asm!("wfi") };
        }
    }
}

/// NEON traps in SME's streaming mode, so the guard must decline.
fn check_streaming_mode() {
    write_cpacr(CPACR_FP | CPACR_SVE | CPACR_SME);
    // SAFETY: SME is on. This is SVCR, and no compiled code uses vector registers.
    unsafe { asm!("msr s3_3_c4_c2_2, {}", "isb", in(reg) 1_usize) };
    for cpacr in [CPACR_FP | CPACR_SVE | CPACR_SME, CPACR_SVE | CPACR_SME, CPACR_SVE, CPACR_SME, 0]
    {
        write_cpacr(cpacr);
        for template in checks::simd_templates() {
            checks::jobs::compare_with_oracle(template, checks::jobs::ONE_SHAPE);
        }
    }
    println!("ok: streaming mode");
}

fn write_cpacr(value: usize) {
    // SAFETY: no compiled code here uses the units that this switches.
    unsafe { asm!("msr cpacr_el1, {}", "isb", in(reg) value) };
}

/// Devices are little-endian, whatever the CPU is.
fn write_device(address: usize, value: u32) {
    // SAFETY: callers pass the machine's device registers.
    unsafe { (address as *mut u32).write_volatile(value.to_le()) };
}

extern "C" fn interrupt() {
    // SAFETY: reading this register acknowledges the interrupt, and the write stops the timer.
    let number = unsafe {
        asm!("msr cntv_ctl_el0, xzr");
        u32::from_le(((GIC_CPU + 0xC) as *const u32).read_volatile())
    };
    if checks::interrupts::handle() {
        Board::arm_timer();
    }
    write_device(GIC_CPU + 0x10, number);
}

extern "C" fn exception() -> ! {
    panic!("exception {:#x} at {:#x}", read_register!("esr_el1"), read_register!("elr_el1"));
}

fn psci(function: usize, cpu: usize, entry: usize) {
    // SAFETY: QEMU answers these calls itself.
    unsafe { asm!("hvc #0", in("x0") function, in("x1") cpu, in("x2") entry, clobber_abi("C")) };
}

fn start_second_cpu() {
    unsafe extern "C" {
        static second_start: u8;
    }
    psci(0xC400_0003, 1, &raw const second_start as usize);
}
