/* A flat image at BASE, which xtask defines. The loader leaves the rest of memory zero. */
SECTIONS {
  . = BASE;
  .text : { KEEP(*(.text.boot)) *(.text .text.*) }
  .rodata : { *(.rodata .rodata.* .srodata .srodata.*) }
  .data : { *(.data .data.* .sdata .sdata.* .got .got.*) }
  .bss (NOLOAD) : { *(.bss .bss.* .sbss .sbss.*) }
  /DISCARD/ : { *(.eh_frame*) }
}
