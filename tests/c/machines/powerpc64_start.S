/* To C from reset, as the firmware of a partition. The image starts at address 0. */

.abiversion 2

/* A CPU starts in 32-bit mode and big-endian. */
#define BIG_ENDIAN(word) .byte word >> 24, word >> 16 & 255, word >> 8 & 255, word & 255

.section .start, "ax"
.org 0x100
.globl _start
_start:
    BIG_ENDIAN(0x39400001)              /* li 10, 1 */
    BIG_ENDIAN(0x794AF806)              /* sldi 10, 10, 63: MSR.SF */
    BIG_ENDIAN(0x614A1001)              /* ori 10, 10, MSR.ME and MSR.LE */
    BIG_ENDIAN(0x7D5B03A6)              /* mtsrr1 10 */
    BIG_ENDIAN(0x39400120)              /* li 10, 0x120 */
    BIG_ENDIAN(0x7D5A03A6)              /* mtsrr0 10 */
    BIG_ENDIAN(0x4C000024)              /* rfid */
.org 0x120
    lis 1, (stack_top - 32)@ha
    addi 1, 1, (stack_top - 32)@l
    lis 2, .TOC.@ha
    addi 2, 2, .TOC.@l
    bl kernel_start
    nop

.globl stack_pointer
stack_pointer:
    mr 3, 1
    blr

/* The interrupt vectors stay empty, so a trap hangs. */
.org 0x1000
