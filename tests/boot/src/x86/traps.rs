//! The interrupt table.

use core::arch::asm;

use super::devices;

const NMI: usize = 2;
pub const TIMER: usize = 32;
const VECTORS: usize = TIMER + 1;

core::arch::global_asm!(
    include_str!("traps.s"),
    long_mode = const cfg!(target_arch = "x86_64") as u8,
    vectors = const VECTORS,
    interrupt = sym interrupt,
    options(att_syntax),
);

/// A gate is two words in either mode.
static mut TABLE: [[usize; 2]; VECTORS] = [[0; 2]; VECTORS];

unsafe extern "C" {
    safe static interrupt_stubs: [[u8; 16]; VECTORS];
}

pub fn install() {
    #[repr(C, packed)]
    struct Pointer(u16, usize);

    let code_segment: u16;
    // SAFETY: this only reads a register.
    unsafe { asm!("mov {:x}, cs", out(reg) code_segment) };
    let gates = interrupt_stubs.each_ref().map(|stub| {
        let address = stub.as_ptr().addr();
        let low = (usize::from(code_segment) << 16) | (address & 0xFFFF);
        let high = (address & 0xFFFF_0000) | 0x8E00;
        if cfg!(target_arch = "x86_64") { [low | high.rotate_left(32), 0] } else { [low, high] }
    });
    let pointer = Pointer(size_of_val(&gates) as u16 - 1, &raw const TABLE as usize);
    // SAFETY: each CPU writes the same gates, which lead to the stubs.
    unsafe {
        TABLE = gates;
        asm!("lidt [{}]", in(reg) &pointer);
    }
}

/// `frame` is the vector, then any error code, and the return address.
extern "C" fn interrupt(frame: &[usize; 3]) {
    match frame[0] {
        NMI => {
            if crate::checks::interrupts::handle() {
                devices::arm_nmi();
            }
        }
        TIMER => {
            if crate::checks::interrupts::handle() {
                devices::arm_timer();
            }
            devices::end_of_interrupt();
        }
        vector => panic!("exception {vector}, with {:#x?} on the stack", &frame[1..]),
    }
}
