/* To C: from OpenSBI in S-mode, or with MACHINE_MODE from reset. */

.section .start, "ax"
.globl _start
_start:
    lla sp, stack_top
    lla t0, trap
    li t1, 0b11 << 13 | 0b11 << 9       /* FS and VS: with them off, any use of their registers traps */
#ifdef MACHINE_MODE
    csrw mtvec, t0
    csrc mstatus, t1
#else
    csrw stvec, t0
    csrc sstatus, t1
#endif
    call kernel_start

.balign 4
trap:
    call unexpected_trap

.globl stack_pointer
stack_pointer:
    mv a0, sp
    ret
