// From QEMU's loader, or PSCI, to Rust at EL1. The MMU stays off.

.section .text.boot, "ax"
.globl _start, second_start
_start:
    adrp x19, boot_stack_top
    adrp x20, {main}
    add x20, x20, :lo12:{main}
    b 2f
second_start:
    adrp x19, second_stack_top
    adrp x20, {second_main}
    add x20, x20, :lo12:{second_main}
2:
    mov sp, x19
    mrs x0, sctlr_el1
    orr x0, x0, #1 << 1                 // A: every unaligned access traps
.if {big_endian}
    orr x0, x0, #1 << 25                // EE
.endif
    msr sctlr_el1, x0
    adr x0, vectors
    msr vbar_el1, x0
    isb
    blr x20

// Of the sixteen entries, only an IRQ at this level is expected.
.balign 2048
vectors:
.irp entry, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
  .if \entry == 5
    b irq_entry
  .else
    b {exception}
  .endif
    .balign 128
.endr

irq_entry:
.irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 30
    str x\n, [sp, #-16]!
.endr
    bl {interrupt}
.irp n, 30, 18, 17, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0
    ldr x\n, [sp], #16
.endr
    eret
.text
