/* From QEMU's loader to C at PLV0. */

#define EENTRY 0xC

.section .start, "ax"
.globl _start
_start:
    la.pcrel $sp, stack_top
    la.pcrel $t0, exception
    csrwr $t0, EENTRY
    bl kernel_start

.globl stack_pointer
stack_pointer:
    move $a0, $sp
    ret

.balign 4096
exception:
    bl unexpected_exception
