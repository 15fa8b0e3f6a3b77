// From QEMU's loader, or PSCI, to Rust at whichever level it chose. The MMU stays off.

// Makes every unaligned access trap, sets the byte order, and installs the vectors.
.macro set_up_level level
    mrs x0, sctlr_\level
    orr x0, x0, #1 << 1                 // A
.if {big_endian}
    orr x0, x0, #1 << 25                // EE
.endif
    msr sctlr_\level, x0
    adr x0, vectors
    msr vbar_\level, x0
.endm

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
    mrs x1, CurrentEL
    cmp x1, #2 << 2
    b.lo 4f
    b.eq 3f
    set_up_level el3
3:
    set_up_level el2
4:
    set_up_level el1
.if {hard_float}
    mov x0, #0b11 << 20                 // FPEN: any compiled code may use the unit
    msr cpacr_el1, x0
.endif
    isb
    blr x20

// Of the sixteen entries, only an IRQ at this level and a call from EL0 are expected.
.balign 2048
vectors:
.irp entry, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
  .if \entry == 5
    b irq_entry
  .elseif \entry == 8
    b from_below
  .else
    b {exception}
  .endif
    .balign 128
.endr

// An EL0 task ends with `svc`, or with a trap of the vector unit. Its code goes on at EL1 from that
// point, with the exception's class in x10.
from_below:
    mrs x10, esr_el1
    lsr x10, x10, #26
    mrs x9, elr_el1
    cmp x10, #0x15
    b.eq 2f
    cmp x10, #0x07
    b.ne {exception}
    add x9, x9, #8                      // past the instruction, and the `svc` after it
2:  br x9

irq_entry:
.irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 30
    str x\n, [sp, #-16]!
.endr
.if {hard_float}
  .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
    str q\n, [sp, #-16]!
  .endr
.endif
    bl {interrupt}
.if {hard_float}
  .irp n, 31,30,29,28,27,26,25,24,23,22,21,20,19,18,17,16,15,14,13,12,11,10,9,8,7,6,5,4,3,2,1,0
    ldr q\n, [sp], #16
  .endr
.endif
.irp n, 30, 18, 17, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0
    ldr x\n, [sp], #16
.endr
    eret
.text
