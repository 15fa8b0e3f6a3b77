//! QEMU's micro:bit: a Cortex-M0, with no compare-and-swap, no unaligned access and no vectors.

use core::arch::asm;

use raid_xor::Cpu;

use crate::checks;
use crate::machine::{Machine, enable_the_unit};

core::arch::global_asm!(
    include_str!("boot.s"),
    main = sym crate::kernel_main,
    tick = sym tick,
    exception = sym exception,
);

// So that Cargo links again when the linker script changes.
const _: &str = include_str!("link.ld");

const UART_START: usize = 0x4000_2008;
const UART_ENABLE: usize = 0x4000_2500;
const UART_DATA: usize = 0x4000_251C;
const CLOCK_START: usize = 0x4000_8000;
const CLOCK_CAPTURE: usize = 0x4000_8040;
const CLOCK_WIDTH: usize = 0x4000_8508;
const CLOCK_PRESCALER: usize = 0x4000_8510;
const CLOCK_CAPTURED: usize = 0x4000_8540;
const SYSTICK_CONTROL: usize = 0xE000_E010;
const SYSTICK_RELOAD: usize = 0xE000_E014;
const SYSTICK_COUNT: usize = 0xE000_E018;
const RESET_CONTROL: usize = 0xE000_ED0C;

pub struct Board;

impl Machine for Board {
    type Registers = ();

    const HAS_SECTIONS: bool = false;

    fn set_up() -> Cpu {
        write_device(UART_ENABLE, 4);
        write_device(UART_START, 1);
        // 32 bits, at 1 MHz.
        write_device(CLOCK_WIDTH, 3);
        write_device(CLOCK_PRESCALER, 4);
        write_device(CLOCK_START, 1);
        enable_the_unit();
        Cpu::detect()
    }

    fn put_byte(byte: u8) {
        write_device(UART_DATA, byte.into());
    }

    /// Asks for a reset, at which QEMU exits.
    fn power_off() -> ! {
        write_device(RESET_CONTROL, 0x05FA_0004);
        Self::halt()
    }

    fn now() -> u64 {
        write_device(CLOCK_CAPTURE, 1);
        // SAFETY: this is the timer's register.
        u64::from(unsafe { (CLOCK_CAPTURED as *const u32).read_volatile() }) * 1000
    }

    fn arm_timer() {
        write_device(SYSTICK_RELOAD, 2000);
        write_device(SYSTICK_COUNT, 0);
        write_device(SYSTICK_CONTROL, 0b111);
    }

    fn interrupts_are_on() -> bool {
        let masked: usize;
        // SAFETY: this only reads the mask.
        unsafe { asm!("mrs {}, primask", out(reg) masked) };
        masked == 0
    }

    fn set_interrupts(on: bool) {
        // SAFETY: the handler is installed, and shares only atomics.
        unsafe { if on { asm!("cpsie i") } else { asm!("cpsid i") } }
    }

    unsafe fn call_on_stack(top: *mut u8, function: extern "C" fn(*mut ()), argument: *mut ()) {
        // SAFETY: the caller supplies the stack. The call preserves the register that holds ours.
        unsafe {
            asm!(
                "mov r4, sp", "mov sp, r1", "blx r2", "mov sp, r4",
                inout("r0") argument => _, inout("r1") top => _, inout("r2") function => _,
                out("r3") _, out("r4") _, out("r12") _, out("lr") _,
            );
        }
    }
}

fn write_device(address: usize, value: u32) {
    // SAFETY: callers pass the machine's device registers.
    unsafe { (address as *mut u32).write_volatile(value) };
}

extern "C" fn tick() {
    write_device(SYSTICK_CONTROL, 0);
    if checks::interrupts::handle() {
        Board::arm_timer();
    }
}

extern "C" fn exception() -> ! {
    panic!("a fault");
}
