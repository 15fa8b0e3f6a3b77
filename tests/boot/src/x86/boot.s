# From reset to Rust, on both CPUs. The kernel is the firmware: a 2 MiB ROM that copies itself to
# 1 MiB, which QEMU and Bochs both boot with no BIOS, disk or loader.
#
# The kernel, in Rust or C, sets LONG_MODE, and supplies kernel_main and second_cpu_main.

.set ROM, 0xFFE00000
.set RESET, 0xFFFF0000
.set CODE32, 0x08
.set DATA, 0x10
.set CODE64, 0x18

.section .reset, "ax"
.code16
# The boot CPU runs this in the ROM, and the second CPU in a copy below 1 MiB.
.globl real_mode
real_mode:
    cli
    mov %cs, %bx
    mov $2, %al                         # open the A20 gate
    out %al, $0x92
    lgdtl %cs:gdt_pointer - real_mode
    mov $0x33, %eax                     # CR0: protected mode, caches on, native FPU errors
    mov %eax, %cr0
    ljmpl $CODE32, $RESET + (protected_mode - real_mode)
gdt_pointer:
    .word 31
    .long RESET + (gdt - real_mode)

.balign 8
gdt:
    .quad 0, 0x00CF9B000000FFFF, 0x00CF93000000FFFF, 0x00AF9B000000FFFF

.code32
protected_mode:
    mov $DATA, %eax
    mov %eax, %ds
    mov %eax, %es
    mov %eax, %ss
    mov $second_stack_top, %esp
    mov $second_cpu_main, %ebp
    cmp $0xF000, %bx
    jne 2f
    cld
    mov $ROM, %esi
    mov $__image_start, %edi
    mov $__image_words, %ecx
    rep movsl
    mov $__bss_start, %edi
    mov $__bss_words, %ecx
    xor %eax, %eax
    rep stosl
    mov $boot_stack_top, %esp
    mov $kernel_main, %ebp
2:
.if LONG_MODE
    mov $page_map, %eax
    mov %eax, %cr3
    mov $0x20, %eax                     # CR4.PAE
    mov %eax, %cr4
    mov $0xC0000080, %ecx               # EFER.LME
    rdmsr
    or $0x100, %eax
    wrmsr
    mov $0x80000033, %eax               # CR0.PG
    mov %eax, %cr0
    ljmp $CODE64, $enter_rust
.else
    ljmp $CODE32, $enter_rust
.endif

.org 0xFFF0
.code16
    jmp 2f                              # IP wraps round to real_mode
.org 0x10000
2:

.text
.if LONG_MODE
.code64
enter_rust:
    mov %esp, %esp
    mov %ebp, %ebp
    call *%rbp
.else
.code32
enter_rust:
    call *%ebp
.endif

.if LONG_MODE
# The first 4 GiB, mapped to themselves in 2 MiB pages that ring 3 may use too.
.data
.balign 4096
page_map:
    .quad page_directories + 7
    .fill 511, 8, 0
page_directories:
    .quad pages + 0x0007, pages + 0x1007, pages + 0x2007, pages + 0x3007
    .fill 508, 8, 0
pages:
  .set page, 0
  .rept 2048
    .quad page << 21 | 0x87
    .set page, page + 1
  .endr
.endif

.bss
.balign 64
    .skip 1024 * 1024
boot_stack_top:
    .skip 128 * 1024
second_stack_top:
.text
