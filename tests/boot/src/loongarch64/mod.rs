//! QEMU's LoongArch `virt` machine.

mod registers;

use core::arch::asm;
use core::fmt::Debug;

use raid_xor::{Cpu, Features, KernelFpu};

use crate::checks;
use crate::command_line::set_up_with;
use crate::machine::{Machine, enable_the_unit};

core::arch::global_asm!(include_str!("boot.s"), main = sym crate::kernel_main, trap = sym trap);

const UART: usize = 0x1FE0_01E0;
const SLEEP_CONTROL: usize = 0x100E_001C;

const CRMD: u32 = 0;
const EUEN: u32 = 2;
const ECFG: u32 = 4;
const ESTAT: u32 = 5;
const ERA: u32 = 6;
const TCFG: u32 = 0x41;
const TICLR: u32 = 0x44;

const CRMD_INTERRUPTS_ON: usize = 1 << 2;
const EUEN_FP: usize = 0b001;
const EUEN_FP_AND_LSX: usize = 0b011;
const EUEN_LSX: usize = 0b010;
const EUEN_LASX: usize = 0b100;
const ESTAT_CAUSE: usize = 0x3F << 16;
const TIMER_INTERRUPT: usize = 1 << 11;

pub struct Board;

impl Machine for Board {
    type Registers = registers::Registers;

    fn set_up() -> Cpu {
        write::<ECFG>(TIMER_INTERRUPT);
        if set_up_with("lsx-only") {
            write::<EUEN>(EUEN_FP_AND_LSX);
        }
        enable_the_unit();
        Cpu::detect()
    }

    fn put_byte(byte: u8) {
        // SAFETY: this is the UART's data register.
        unsafe { (UART as *mut u8).write_volatile(byte) };
    }

    fn power_off() -> ! {
        // SAFETY: this is the register that ends the emulator.
        unsafe { (SLEEP_CONTROL as *mut u8).write_volatile(0x34) };
        Self::halt()
    }

    /// Ticks are 10 ns.
    fn now() -> u64 {
        let ticks: u64;
        // SAFETY: this only reads the counter.
        unsafe { asm!("rdtime.d {}, $zero", out(reg) ticks) };
        ticks * 10
    }

    fn arm_timer() {
        write::<TCFG>(15_000 | 1);
    }

    fn interrupts_are_on() -> bool {
        read::<CRMD>() & CRMD_INTERRUPTS_ON != 0
    }

    fn set_interrupts(on: bool) {
        write::<CRMD>(
            read::<CRMD>() & !CRMD_INTERRUPTS_ON | if on { CRMD_INTERRUPTS_ON } else { 0 },
        );
    }

    unsafe fn call_on_stack(top: *mut u8, function: extern "C" fn(*mut ()), argument: *mut ()) {
        // SAFETY: the caller supplies the stack. The call preserves the register that holds ours.
        unsafe {
            asm!(
                "move $s0, $sp", "move $sp, $a1", "jirl $ra, $a2, 0", "move $sp, $s0",
                in("$a0") argument, in("$a1") top, in("$a2") function, out("$s0") _,
                clobber_abi("C"),
            );
        }
    }

    fn controls() -> impl PartialEq + Debug {
        [read::<CRMD>(), read::<EUEN>()]
    }

    fn user_reach() -> Features {
        let mut open = Features::empty();
        open.set(Features::LSX, read::<EUEN>() & EUEN_LSX != 0);
        open.set(Features::LASX, read::<EUEN>() & EUEN_LASX != 0);
        open
    }

    fn in_each_lazy_state(mut work: impl FnMut(bool)) {
        let euen = read::<EUEN>();
        for lazy in [EUEN_FP_AND_LSX, EUEN_FP, 0] {
            write::<EUEN>(lazy);
            work(true);
        }
        write::<EUEN>(euen);
    }

    /// Leaves `lsx-only`: the unguarded init that follows takes all that the CPU has to be on.
    fn check_own_states() {
        // SAFETY: this is PLV0, and nothing relies on the units being off.
        unsafe { KernelFpu::enable_for_all_code() };
    }
}

fn read<const REGISTER: u32>() -> usize {
    let bits;
    // SAFETY: PLV0 may read any control register, and it has no effect.
    unsafe { asm!("csrrd {}, {}", out(reg) bits, const REGISTER) };
    bits
}

fn write<const REGISTER: u32>(bits: usize) {
    // SAFETY: the handler is installed and shares only atomics, and no compiled code uses the units.
    unsafe { asm!("csrwr {}, {}", inout(reg) bits => _, const REGISTER) };
}

extern "C" fn trap() {
    let status = read::<ESTAT>();
    assert!(status & ESTAT_CAUSE == 0, "exception {status:#x} at {:#x}", read::<ERA>());
    write::<TICLR>(1);
    if checks::interrupts::handle() {
        Board::arm_timer();
    }
}
