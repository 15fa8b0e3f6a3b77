/* From QEMU's loader to C at EL1, with the MMU on, since BTI is a property of pages. */

#define ACCESSED_BLOCK 0x401
#define NORMAL_MEMORY (1 << 2)
#define GUARDED (1 << 50)

.section .start, "ax"
.globl _start
_start:
    adr x0, vectors
    msr vbar_el1, x0
    mov x0, #0xFF00                     // attribute 0 is device memory, and 1 is normal
    msr mair_el1, x0
    ldr x0, =(1 << 23) | 32             // only TTBR0, with 4 GiB of 4 KiB pages
    msr tcr_el1, x0
    adr x0, page_table
    msr ttbr0_el1, x0
    isb
    mrs x0, sctlr_el1
    orr x0, x0, #0b11                   // the MMU is on, and every unaligned access traps
    msr sctlr_el1, x0
    isb
    ldr x0, =stack_top
    mov sp, x0
    bl kernel_start

.globl stack_pointer, without_landing_pad
stack_pointer:
    mov x0, sp
    ret

// Returns 0, unless reaching it traps: then the handler returns the class of the exception.
without_landing_pad:
    mov x0, #0
    ret

.balign 2048
vectors:
    .skip 4 * 128                       // to the entry for exceptions at this level
    mrs x0, esr_el1
    lsr x0, x0, #26
    mrs x1, elr_el1
    adr x2, without_landing_pad
    cmp x1, x2
    b.ne unexpected_exception
    ret

// Devices and then memory, a gigabyte of each, mapped to themselves.
.balign 4096
page_table:
    .quad ACCESSED_BLOCK, 0x40000000 | ACCESSED_BLOCK | NORMAL_MEMORY | GUARDED, 0, 0
