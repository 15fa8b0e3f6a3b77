// The vector table, and from reset to Rust. The CPU saves registers for handlers itself.

.section .text.boot, "ax"
    .word boot_stack_top, _start
.rept 13
    .word {exception}
.endr
    .word {tick}

.globl _start
.thumb_func
_start:
    cpsid i
    bl {main}
.text
