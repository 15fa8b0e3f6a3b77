/* As old kernels have it: no `*(.bss.*)` or its kin, and free memory from `end`. xtask defines
 * BASE. The `.reset` section and the symbols with two underscores are for a PC's start code. */
SECTIONS {
  . = BASE;
  __image_start = .;
  .text : { KEEP(*(.start)) *(.text) }
  .rodata : { *(.rodata) }
  . = ALIGN(4096);
  .data : { *(.data) . = ALIGN(4); }
  __image_words = (ABSOLUTE(.) - ABSOLUTE(__image_start)) / 4;
  . = DEFINED(real_mode) ? 0x2F0000 : .;
  .reset : { KEEP(*(.reset)) }
  .bss : { __bss_start = .; *(.bss) . = ALIGN(4); }
  __bss_words = SIZEOF(.bss) / 4;
  end = .;

  /* One page of stack. An overflow lands in the moat below it. */
  free_memory_end = end + 4096;
  moat = ALIGN(free_memory_end, 4096);
  stack_bottom = moat + 8192;
  stack_top = stack_bottom + 4096;

  /DISCARD/ : { *(.note.gnu.property) }
}
