//! QEMU's AArch64 `virt` machine, at any level and in either byte order.

/// Reads a system register.
macro_rules! read_register {
    ($name:literal) => {{
        let value: usize;
        // SAFETY: callers are at a level that may read the register, and that has no effect.
        unsafe { core::arch::asm!(concat!("mrs {}, ", $name), out(reg) value) };
        value
    }};
}

mod levels;
mod registers;
mod task;

use core::arch::asm;
use core::fmt::Debug;

use levels::{CPACR_FP, CPACR_FP_EL1_ONLY, CPACR_SME, CPACR_SVE, set_units, units};
use raid_xor::{Cpu, Features};

use crate::checks;
use crate::checks::subject::Subject;
use crate::command_line::set_up_with;
use crate::machine::{Machine, StockGuard, enable_the_unit};

/// Whether compiled code uses the unit, which must then stay on.
const HARD_FLOAT: bool = cfg!(target_feature = "neon");

core::arch::global_asm!(
    include_str!("boot.s"),
    big_endian = const cfg!(target_endian = "big") as u8,
    hard_float = const HARD_FLOAT as u8,
    main = sym crate::kernel_main,
    second_main = sym checks::second_cpu::main,
    interrupt = sym interrupt,
    exception = sym exception,
);

const UART: usize = 0x0900_0000;
const SECURE_GPIO: usize = 0x090B_0000;
const GIC_DISTRIBUTOR: usize = 0x0800_0000;
const GIC_CPU: usize = 0x0801_0000;
/// EL2's physical timer, and EL1's virtual one.
const TIMER_INTERRUPTS: u32 = (1 << 26) | (1 << 27);

const ALL_UNITS: usize = CPACR_FP | CPACR_SVE | CPACR_SME;

pub struct Board;

impl Machine for Board {
    type Registers = registers::Registers;

    const START_SECOND_CPU: Option<fn()> = Some(start_second_cpu);

    fn set_up() -> Cpu {
        write_device(GIC_DISTRIBUTOR, 1);
        write_device(GIC_DISTRIBUTOR + 0x100, TIMER_INTERRUPTS);
        write_device(GIC_CPU + 4, 0xFF);
        write_device(GIC_CPU, 1);

        levels::enter();
        if set_up_with("el1-only") {
            set_units(CPACR_FP_EL1_ONLY);
        } else if set_up_with("sve") {
            enable_the_longest_vectors();
            set_units(CPACR_SVE | CPACR_SME);
        }
        enable_the_unit();
        Cpu::detect()
    }

    fn check(cpu: Cpu) {
        if set_up_with("el0") {
            levels::run_at_el0(task::main);
        } else if levels::current() == 3 {
            checks::choice_and_results::<StockGuard>(cpu);
        } else {
            checks::everything::<StockGuard>(cpu);
        }
    }

    fn check_own_states() {
        if set_up_with("sme") {
            check_streaming_mode();
        }
    }

    fn put_byte(byte: u8) {
        write_device(UART, byte.into());
    }

    fn power_off() -> ! {
        if levels::current() == 3 {
            // No firmware lies above. Make pin 0 an output, and raise it.
            write_device(SECURE_GPIO + 0x400, 1);
            write_device(SECURE_GPIO + 4, 1);
        } else {
            psci(0x8400_0008, 0, 0);
        }
        Self::halt()
    }

    /// Counter ticks are 16 ns.
    fn now() -> u64 {
        read_register!("cntvct_el0") as u64 * 16
    }

    fn arm_timer() {
        set_timer(true);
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
        let cptr = (levels::current() == 2).then(|| read_register!("cptr_el2"));
        (read_register!("cpacr_el1"), cptr, read_register!("daif"))
    }

    fn user_reach() -> Features {
        let is_open = match levels::current() {
            1 => levels::neon_runs_at_el0(),
            _ => units() & CPACR_FP == CPACR_FP,
        };
        if is_open { Features::NEON } else { Features::empty() }
    }

    fn in_each_lazy_state(mut work: impl FnMut(bool)) {
        if HARD_FLOAT {
            return;
        }
        let on = units();
        // Every CPU booted here that has SVE has SME too.
        let scalable = (read_register!("id_aa64pfr0_el1") >> 32) & 0xF != 0;
        for lazy in [on & !CPACR_FP, on & CPACR_SVE, 0] {
            set_units(lazy);
            work(!scalable || lazy == CPACR_SVE | CPACR_SME);
        }
        set_units(on);
    }

    fn set_up_second_cpu() {
        levels::enter();
    }

    fn in_each_early_state(mut work: impl FnMut()) {
        enable_the_unit();
        work();
        // Its vectors may be longer than those that init saw.
        if (read_register!("id_aa64pfr0_el1") >> 32) & 0xF != 0 {
            enable_the_longest_vectors();
            work();
        }
    }

    fn halt() -> ! {
        loop {
            // SAFETY: this only waits.
            unsafe { asm!("wfi") };
        }
    }
}

fn enable_the_longest_vectors() {
    set_units(ALL_UNITS);
    // SAFETY: SVE is on. These are ZCR_EL2 and ZCR_EL1.
    unsafe {
        if levels::current() == 2 {
            asm!("msr s3_4_c1_c2_0, {}", "isb", in(reg) 0xF_usize);
        } else {
            asm!("msr s3_0_c1_c2_0, {}", "isb", in(reg) 0xF_usize);
        }
    }
}

/// NEON traps in SME's streaming mode, so the guard must decline.
fn check_streaming_mode() {
    let on = units();
    // SAFETY: SME is on at each call. This is SVCR, and no compiled code uses vector registers.
    let stream = |on: usize| unsafe { asm!("msr s3_3_c4_c2_2, {}", "isb", in(reg) on) };
    set_units(ALL_UNITS);
    stream(1);
    for units in [ALL_UNITS, CPACR_SVE | CPACR_SME, CPACR_SVE, CPACR_SME, 0] {
        set_units(units);
        Subject::all_simd().for_each(|subject| _ = subject.run_every_job());
    }
    set_units(ALL_UNITS);
    stream(0);
    set_units(on);
    println!("ok: streaming mode");
}

/// Devices are little-endian, whatever the CPU is.
fn write_device(address: usize, value: u32) {
    // SAFETY: callers pass the machine's device registers.
    unsafe { (address as *mut u32).write_volatile(value.to_le()) };
}

fn set_timer(on: bool) {
    let (ticks, on) = (10_000_usize, usize::from(on));
    // SAFETY: this is the level's own timer, and its handler is installed.
    unsafe {
        if levels::current() == 2 {
            asm!("msr cnthp_tval_el2, {}", "msr cnthp_ctl_el2, {}", in(reg) ticks, in(reg) on);
        } else {
            asm!("msr cntv_tval_el0, {}", "msr cntv_ctl_el0, {}", in(reg) ticks, in(reg) on);
        }
    }
}

extern "C" fn interrupt() {
    set_timer(false);
    // SAFETY: reading this register acknowledges the interrupt.
    let number = u32::from_le(unsafe { ((GIC_CPU + 0xC) as *const u32).read_volatile() });
    set_timer(checks::interrupts::handle());
    write_device(GIC_CPU + 0x10, number);
}

extern "C" fn exception() -> ! {
    let (cause, address) = match levels::current() {
        1 => (read_register!("esr_el1"), read_register!("elr_el1")),
        2 => (read_register!("esr_el2"), read_register!("elr_el2")),
        _ => (read_register!("esr_el3"), read_register!("elr_el3")),
    };
    panic!("exception {cause:#x} at {address:#x}, taken to EL{}", levels::current());
}

fn psci(function: usize, cpu: usize, entry: usize) {
    let has_el2 = (read_register!("id_aa64pfr0_el1") >> 8) & 0xF != 0;
    // SAFETY: QEMU answers these calls itself, as the first level that the CPU lacks.
    unsafe {
        asm!(
            "cbz x3, 2f", ".inst 0xD4000003 // smc #0", "b 3f", "2:", "hvc #0", "3:",
            in("x0") function, in("x1") cpu, in("x2") entry, in("x3") usize::from(has_el2),
            clobber_abi("C"),
        );
    }
}

fn start_second_cpu() {
    unsafe extern "C" {
        static second_start: u8;
    }
    psci(0xC400_0003, 1, &raw const second_start as usize);
}
