/* Code in flash, and data in RAM. QEMU loads both, and leaves the rest of RAM zero. */
SECTIONS {
  .text 0 : { KEEP(*(.text.boot)) *(.text .text.*) *(.rodata .rodata.*) }
  .data 0x20000000 : { *(.data .data.*) }
  .bss (NOLOAD) : { *(.bss .bss.*) . = ALIGN(64) + 1M; boot_stack_top = .; }
  /DISCARD/ : { *(.ARM.exidx*) }
}
