/* The file's headers are not loaded, so that the larger ones of a 64-bit file can replace them. */
SECTIONS {
  . = 4M;
  .text : { *(.text .text.* .rodata .rodata.*) }
  . = ALIGN(4K);
  .data : { *(.data .data.* .got) }
  . = ALIGN(4K);
  .bss : { *(.bss .bss.*) }
}
