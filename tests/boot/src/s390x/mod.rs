//! QEMU's `s390-ccw-virtio` machine. The vector unit stays off, so any use of it traps.

mod registers;

use core::arch::asm;

use raid_xor::Cpu;

use crate::checks;
use crate::machine::{Machine, enable_the_unit};

core::arch::global_asm!(
    include_str!("boot.s"),
    main = sym crate::kernel_main,
    interrupt = sym interrupt,
    trap = sym trap,
);

const CR0_ALL_FLOAT_REGISTERS: u64 = 1 << 18;
const CR0_CPU_TIMER: u64 = 1 << 10;
const MASK_EXTERNAL: u8 = 1;
const TICKS_PER_MICROSECOND: u64 = 4096;

// What a program interruption leaves in low memory.
const INTERRUPTION_CODE: usize = 0x8E;
const OLD_ADDRESS: usize = 0x158;

const SCLP_WRITE_EVENT_MASK: usize = 0x78_0005;
const SCLP_WRITE_EVENT_DATA: usize = 0x76_0005;

pub struct Board;

impl Machine for Board {
    type Registers = registers::Registers;

    const HAS_SECTIONS: bool = false;

    fn set_up() -> Cpu {
        // Masks of four bytes. The second asks to send events for the ASCII console.
        let mut masks = [0; 28];
        (masks[11], masks[19]) = (4, 0x40);
        call_sclp(SCLP_WRITE_EVENT_MASK, &masks);

        set_timer(i64::MAX as u64);
        let mut cr0 = 0_u64;
        // SAFETY: this is the supervisor state, and the handler is installed.
        unsafe {
            asm!("stctg %c0, %c0, 0({})", in(reg_addr) &raw mut cr0);
            asm!("lctlg %c0, %c0, 0({})", in(reg_addr) &(cr0 | CR0_ALL_FLOAT_REGISTERS | CR0_CPU_TIMER));
        }
        enable_the_unit();
        Cpu::detect()
    }

    /// After the header comes one event of seven bytes, for the ASCII console.
    fn put_byte(byte: u8) {
        call_sclp(SCLP_WRITE_EVENT_DATA, &[0, 0, 0, 0, 0, 0, 0, 0, 0, 7, 0x1A, 0, 0, 0, byte]);
    }

    /// QEMU takes a disabled wait at this address for a clean shutdown.
    fn power_off() -> ! {
        static WAIT: [u64; 2] = [0x0002_0001_8000_0000, 0xFFF];
        // SAFETY: this only stops the CPU.
        unsafe { asm!("lpswe 0({})", in(reg_addr) &WAIT, options(noreturn)) }
    }

    fn now() -> u64 {
        let mut ticks = 0_u64;
        // SAFETY: this stores eight bytes.
        unsafe { asm!("stck 0({})", in(reg_addr) &raw mut ticks) };
        ticks / (TICKS_PER_MICROSECOND / 1000)
    }

    fn arm_timer() {
        set_timer(200 * TICKS_PER_MICROSECOND);
    }

    fn interrupts_are_on() -> bool {
        let mut mask = 0_u8;
        // SAFETY: this stores one byte, and ORs nothing into the mask.
        unsafe { asm!("stosm 0({}), 0", in(reg_addr) &raw mut mask) };
        mask & MASK_EXTERNAL != 0
    }

    fn set_interrupts(on: bool) {
        // SAFETY: the handler is installed, and shares only atomics.
        unsafe { asm!("ssm 0({})", in(reg_addr) &if on { MASK_EXTERNAL } else { 0 }) };
    }

    unsafe fn call_on_stack(top: *mut u8, function: extern "C" fn(*mut ()), argument: *mut ()) {
        // SAFETY: the caller supplies the stack. The call preserves the register that holds ours,
        // and soft-float code changes no others than these.
        unsafe {
            asm!(
                "lgr %r7, %r15", "lay %r15, -160(%r3)", "basr %r14, %r1", "lgr %r15, %r7",
                inout("r1") function => _, inout("r2") argument => _, inout("r3") top => _,
                out("r0") _, out("r4") _, out("r5") _, out("r7") _, out("r14") _,
            );
        }
    }
}

fn set_timer(ticks: u64) {
    // SAFETY: this reads eight bytes, and only sets the timer.
    unsafe { asm!("spt 0({})", in(reg_addr) &ticks) };
}

/// Gives the service processor a block, with its length filled in. QEMU completes it at once.
fn call_sclp(command: usize, contents: &[u8]) {
    /// It may not cross a page.
    #[repr(align(32))]
    struct Block([u8; 32]);

    let mut block = Block([0; 32]);
    block.0[..contents.len()].copy_from_slice(contents);
    block.0[1] = contents.len() as u8;
    // SAFETY: this is `servc`, which changes only the block.
    unsafe { asm!(".insn rre, 0xB2200000, {}, {}", in(reg) command, in(reg) &raw mut block) };
}

extern "C" fn interrupt() {
    if checks::interrupts::handle() { Board::arm_timer() } else { set_timer(i64::MAX as u64) }
}

extern "C" fn trap() -> ! {
    // SAFETY: low memory is always there.
    let (code, address) = unsafe {
        (
            (INTERRUPTION_CODE as *const u16).read_volatile(),
            (OLD_ADDRESS as *const u64).read_volatile(),
        )
    };
    panic!("program interruption {code:#x} near {address:#x}")
}
