# From QEMU's loader to Rust at PLV0. Address translation stays off.

.section .text.boot, "ax"
.globl _start
_start:
    la.pcrel $sp, boot_stack_top
    la.pcrel $t0, trap_entry
    csrwr $t0, 0xC                      # EENTRY
    bl {main}

.balign 4096
trap_entry:
.irp register, ra, a0, a1, a2, a3, a4, a5, a6, a7, t0, t1, t2, t3, t4, t5, t6, t7, t8
    addi.d $sp, $sp, -16
    st.d $\register, $sp, 0
.endr
    bl {trap}
.irp register, t8, t7, t6, t5, t4, t3, t2, t1, t0, a7, a6, a5, a4, a3, a2, a1, a0, ra
    ld.d $\register, $sp, 0
    addi.d $sp, $sp, 16
.endr
    ertn
.text
