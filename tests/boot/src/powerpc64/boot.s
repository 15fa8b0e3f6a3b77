# From reset to Rust, as the firmware of a partition, in real mode. The image starts at address 0.

.section .text.boot, "ax"

# A CPU starts in 32-bit mode and big-endian, whatever the image's byte order.
.macro big_endian word
    .byte \word >> 24, \word >> 16 & 255, \word >> 8 & 255, \word & 255
.endm

.macro load_address register, symbol
    lis \register, \symbol@ha
    addi \register, \register, \symbol@l
.endm

.org 0x100
.globl _start
_start:
    big_endian 0x39400001                       # li 10, 1
    big_endian 0x794AF806                       # sldi 10, 10, 63: MSR.SF
    big_endian (0x614A1000+{is_little_endian})  # ori 10, 10, MSR.ME and MSR.LE
    big_endian 0x7D5B03A6                       # mtsrr1 10
    big_endian 0x39400120                       # li 10, 0x120
    big_endian 0x7D5A03A6                       # mtsrr0 10
    big_endian 0x4C000024                       # rfid
.org 0x120
    load_address 1, (boot_stack_top-32)
    load_address 2, .TOC.
    bl {main}
    nop

.macro unexpected vectors:vararg
  .irp vector, \vectors
    .org \vector
    li 3, \vector
    bl {trap}
    nop
  .endr
.endm

unexpected 0x200, 0x300, 0x380, 0x400, 0x480, 0x500, 0x600, 0x700, 0x800

# The decrementer. Its frame starts below the 288 bytes that a function may use under r1.
.org 0x900
    stdu 1, -512(1)
.irp n, 0, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12
    std \n, 32 + 8 * \n(1)
.endr
    b interrupt_entry

unexpected 0xC00, 0xD00, 0xF20, 0xF40, 0xF60

interrupt_entry:
    mfcr 3
    mfxer 4
    mflr 5
    mfctr 6
    mfsrr0 7
    mfsrr1 8
.irp n, 3, 4, 5, 6, 7, 8
    std \n, 128 + 8 * \n(1)
.endr
    bl {interrupt}
    nop
.irp n, 3, 4, 5, 6, 7, 8
    ld \n, 128 + 8 * \n(1)
.endr
    mtcr 3
    mtxer 4
    mtlr 5
    mtctr 6
    mtsrr0 7
    mtsrr1 8
.irp n, 0, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12
    ld \n, 32 + 8 * \n(1)
.endr
    addi 1, 1, 512
    rfid
.text
