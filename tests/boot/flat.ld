/* A flat image at BASE, which xtask defines. The loader leaves the rest of memory zero. */
SECTIONS {
  . = BASE;
  .text : { KEEP(*(.text.boot)) *(.text .text.*) }
  .rodata : { *(.rodata .rodata.* .srodata .srodata.*) }
  .data : { *(.data .data.* .sdata .sdata.* .got .got.* .toc) }
  .bss (NOLOAD) : { *(.bss .bss.* .sbss .sbss.*) }
  .stacks (NOLOAD) : ALIGN(4096) {
    . += 1M;
    boot_stack_top = .;
    . += 128K;
    second_stack_top = .;
  }
  /DISCARD/ : { *(.eh_frame*) *(.ARM.exidx*) }
}
