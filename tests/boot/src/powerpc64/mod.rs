//! QEMU's `pseries` machine, in either byte order. An interrupt turns the vector unit off, so each
//! handler's job meets it lazily off with live registers.

/// Reads a register with one instruction.
macro_rules! read_register {
    ($instruction:literal) => {{
        let value: usize;
        // SAFETY: a kernel may read every register named in this module, and it has no effect.
        unsafe { asm!(concat!($instruction, " {}"), out(reg) value) };
        value
    }};
}

mod registers;

use core::arch::asm;
use core::fmt::Debug;

use raid_xor::{Cpu, Features};

use crate::checks;
use crate::command_line::set_up_with;
use crate::machine::{Machine, enable_the_unit};

core::arch::global_asm!(
    include_str!("boot.s"),
    is_little_endian = const cfg!(target_endian = "little") as u8,
    main = sym crate::kernel_main,
    interrupt = sym interrupt,
    trap = sym trap,
);

const MSR_EE: usize = 1 << 15;
const MSR_FP: usize = 1 << 13;
const MSR_VEC: usize = 1 << 25;

const H_PUT_TERM_CHAR: usize = 0x58;
const H_SET_MODE: usize = 0x31C;
const RESOURCE_INTERRUPT_BYTE_ORDER: usize = 4;
/// QEMU's way to its firmware calls, and their token for `power-off`.
const H_RTAS: usize = 0xF000;
const POWER_OFF: u32 = 0x2003;

const TICKS_PER_MICROSECOND: usize = 512;
const NEVER: usize = i32::MAX as usize;

pub struct Board;

impl Machine for Board {
    type Registers = registers::Registers;

    fn set_up() -> Cpu {
        if cfg!(target_endian = "little") {
            hypercall(H_SET_MODE, [1, RESOURCE_INTERRUPT_BYTE_ORDER, 0, 0]);
        }
        set_timer(NEVER);
        // The register patterns cover the floating-point unit too.
        set_msr_bit(MSR_FP, true);
        enable_the_unit();
        if set_up_with("assume") {
            // SAFETY: the test case says that the machine has AltiVec.
            unsafe { Cpu::assume(Features::ALTIVEC) }
        } else {
            Cpu::detect()
        }
    }

    fn put_byte(byte: u8) {
        hypercall(H_PUT_TERM_CHAR, [0, 1, usize::from(byte) << 56, 0]);
    }

    fn power_off() -> ! {
        // Two arguments and one result.
        let mut call = [POWER_OFF, 2, 1, 0, 0, 0].map(u32::to_be);
        hypercall(H_RTAS, [call.as_mut_ptr() as usize, 0, 0, 0]);
        Self::halt()
    }

    fn now() -> u64 {
        (read_register!("mftb") * 1000 / TICKS_PER_MICROSECOND) as u64
    }

    fn arm_timer() {
        set_timer(200 * TICKS_PER_MICROSECOND);
    }

    fn interrupts_are_on() -> bool {
        read_register!("mfmsr") & MSR_EE != 0
    }

    fn set_interrupts(on: bool) {
        set_msr_bit(MSR_EE, on);
    }

    unsafe fn call_on_stack(top: *mut u8, function: extern "C" fn(*mut ()), argument: *mut ()) {
        // SAFETY: the caller supplies the stack. The call preserves the register that holds ours,
        // and soft-float code changes no others than these.
        unsafe {
            asm!(
                "mr 14, 1", "addi 1, 4, -32", "mtctr 12", "bctrl", "mr 1, 14",
                inout("r3") argument => _, inout("r4") top => _, inout("r12") function => _,
                out("r0") _, out("r5") _, out("r6") _, out("r7") _, out("r8") _, out("r9") _,
                out("r10") _, out("r11") _, out("r14") _, out("lr") _, out("ctr") _, out("xer") _,
                out("cr0") _, out("cr1") _, out("cr5") _, out("cr6") _, out("cr7") _,
            );
        }
    }

    fn controls() -> impl PartialEq + Debug {
        read_register!("mfmsr")
    }

    fn user_reach() -> Features {
        if read_register!("mfmsr") & MSR_VEC == 0 { Features::empty() } else { Features::ALTIVEC }
    }

    fn in_each_lazy_state(mut work: impl FnMut(bool)) {
        set_msr_bit(MSR_VEC, false);
        work(true);
        set_msr_bit(MSR_VEC, true);
    }
}

fn set_msr_bit(bit: usize, on: bool) {
    let msr = read_register!("mfmsr") & !bit | if on { bit } else { 0 };
    // SAFETY: the handler is installed, and shares only atomics. No compiled code uses a unit.
    unsafe { asm!("mtmsrd {}", "isync", in(reg) msr) };
}

fn set_timer(ticks: usize) {
    // SAFETY: this only sets the decrementer.
    unsafe { asm!("mtdec {}", in(reg) ticks) };
}

fn hypercall(number: usize, [first, second, third, fourth]: [usize; 4]) {
    // SAFETY: no call made here touches memory that it is not given. QEMU changes only r3.
    unsafe {
        asm!("sc 1", inout("r3") number => _, in("r4") first, in("r5") second, in("r6") third, in("r7") fourth);
    }
}

extern "C" fn interrupt() {
    if checks::interrupts::handle() { Board::arm_timer() } else { set_timer(NEVER) }
}

extern "C" fn trap(vector: usize) -> ! {
    panic!("interrupt {vector:#x} at {:#x}", read_register!("mfsrr0"))
}
