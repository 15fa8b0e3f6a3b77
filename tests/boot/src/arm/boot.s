@ From reset to Rust, in Supervisor or Hyp mode. The MMU stays off. ARMv6 must be able to run this.

.section .text.boot, "ax"
.arm
.globl _start
_start:
    b reset
.rept 5
    b exception_entry
.endr
    b irq_entry
    b exception_entry

@ Sets the Z flag in Hyp mode.
.macro test_for_hyp
    mrs r0, cpsr
    and r0, r0, #0x1F
    cmp r0, #0x1A
.endm

reset:
    test_for_hyp
    beq 2f
    cps #0x12                           @ IRQ mode has a stack of its own.
    ldr sp, =second_stack_top
    cps #0x13
    mrc p15, 0, r0, c1, c0, 0
    orr r0, r0, #1 << 1                 @ A: every unaligned access traps
    mcr p15, 0, r0, c1, c0, 0
2:  ldr sp, =boot_stack_top
    ldr r0, ={main}
    blx r0

exception_entry:
    ldr sp, =second_stack_top
    mov r0, lr
    ldr r1, ={exception}
    blx r1

irq_entry:
    push {{r0-r4, r12, lr}}
    mov r4, sp
    bic sp, sp, #7
    ldr r0, ={interrupt}
    blx r0
    mov sp, r4
    test_for_hyp
    pop {{r0-r4, r12, lr}}
    subsne pc, lr, #4
    .inst 0xE160006E                    @ eret
.ltorg
.text
