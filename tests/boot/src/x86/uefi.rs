//! The entry point of a UEFI application. It keeps the firmware's segments and page tables.

use core::mem::MaybeUninit;

use crate::{Board, Machine};

#[repr(align(64))]
struct Stack(#[expect(dead_code, reason = "only its address is used")] [u8; 1 << 20]);

/// The firmware's own is only 128 KiB.
static mut STACK: MaybeUninit<Stack> = MaybeUninit::uninit();

#[unsafe(no_mangle)]
extern "efiapi" fn efi_main() {
    extern "C" fn enter(_: *mut ()) {
        crate::kernel_main();
    }
    Board::set_interrupts(false);
    // SAFETY: nothing else uses the stack, and this is its end.
    unsafe { Board::call_on_stack((&raw mut STACK).add(1).cast(), enter, core::ptr::null_mut()) };
}
