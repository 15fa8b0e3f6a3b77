/* A 2 MiB ROM: the kernel, then the reset code in the last 64 KiB. */
ENTRY(real_mode)
SECTIONS {
  . = 0x100000;
  __image_start = .;
  .text : { *(.text .text.*) }
  .rodata : { *(.rodata .rodata.*) }
  .data : { *(.data .data.* .got .got.*) . = ALIGN(4); }
  __image_words = (ABSOLUTE(.) - ABSOLUTE(__image_start)) / 4;
  .reset 0x2F0000 : { KEEP(*(.reset)) }
  .bss (NOLOAD) : { __bss_start = .; *(.bss .bss.*) . = ALIGN(4); }
  __bss_words = SIZEOF(.bss) / 4;
  /DISCARD/ : { *(.eh_frame*) }
}
