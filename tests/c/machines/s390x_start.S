/* To C, with 64-bit addresses. The vector unit stays off, so any use of it traps. */

.section .start, "ax"
.globl _start
_start:
    larl %r15, stack_top - 160
    larl %r1, program_psw
    mvc 0x1D0(16), 0(%r1)
    brasl %r14, kernel_start

.balign 8
program_psw:
    .quad 0x0000000180000000, unexpected_trap

.globl stack_pointer
stack_pointer:
    lgr %r2, %r15
    br %r14
