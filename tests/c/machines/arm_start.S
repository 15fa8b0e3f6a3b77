/* From reset to C, in Supervisor mode. The image starts with the exception vectors. */

.section .start, "ax"
.arm
.globl _start
_start:
    b reset
.rept 7
    b exception
.endr

reset:
    mrc p15, 0, r0, c1, c0, 0
    orr r0, r0, #1 << 1                 /* A: every unaligned access traps */
    mcr p15, 0, r0, c1, c0, 0
    ldr sp, =stack_top
    bl kernel_start

exception:
    ldr sp, =stack_top
    bl unexpected_exception

.globl stack_pointer
.type stack_pointer, %function
stack_pointer:
    mov r0, sp
    bx lr
