# From the firmware to Rust, with 64-bit addresses and translation off.

.section .text.boot, "ax"
.globl _start
_start:
    larl %r15, boot_stack_top - 160
    larl %r1, new_psws
    mvc 0x1B0(48), 0(%r1)
    brasl %r14, {main}

external_entry:
    # The frame holds the callee's 160 bytes, then the interrupted registers and PSW.
    stmg %r0, %r15, 0x200
    aghi %r15, -304
    mvc 160(128,%r15), 0x200
    mvc 288(16,%r15), 0x130
    brasl %r14, {interrupt}
    mvc 0x130(16), 288(%r15)
    lmg %r0, %r15, 160(%r15)
    lpswe 0x130

# For external, supervisor-call and program interruptions.
.balign 8
new_psws:
.irp entry, external_entry, {trap}, {trap}
    .quad 0x0000000180000000, \entry
.endr
.text
