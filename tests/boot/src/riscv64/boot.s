# From OpenSBI to Rust in S-mode on both harts, or from reset in M-mode. tp keeps the hart's number.
#
# Both harts enter at _start, and the first to come is the boot hart. A second entry point would not be
# reliable: OpenSBI 1.1 lets a hart go before it has stored the address that was asked for, and a hart
# that is quick enough then starts at the kernel's own entry.

.data
has_booted: .byte 0

.section .text.boot, "ax"
.globl _start
_start:
    la sp, second_stack_top
    la s0, {second_main}
    la t0, has_booted
    lbu t1, (t0)
    bnez t1, 2f
    li t1, 1
    sb t1, (t0)
    la sp, boot_stack_top
    la s0, {main}
2:
    mv tp, a0
    la t0, trap_entry
.if {machine_mode}
    csrw mtvec, t0
.else
    csrw stvec, t0
.endif
    li t0, 1 << 13                      # FS: the floating-point registers hold patterns too
    csrs sstatus, t0
    jalr s0

.balign 4
trap_entry:
.irp register, ra, t0, t1, t2, t3, t4, t5, t6, a0, a1, a2, a3, a4, a5, a6, a7
    addi sp, sp, -16
    sd \register, (sp)
.endr
    call {trap}
.irp register, a7, a6, a5, a4, a3, a2, a1, a0, t6, t5, t4, t3, t2, t1, t0, ra
    ld \register, (sp)
    addi sp, sp, 16
.endr
.if {machine_mode}
    mret
.else
    sret
.endif
.text
