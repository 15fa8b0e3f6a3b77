# A check of any number of buffers, with its sums in registers.
#
#     while `abreast` vectors are left:  XOR them together from every buffer, and OR the sums
#     then the same, one vector at a time
#     if the length is ragged:           once more, for the last vector
#
# It uses the template's macros, which xor_loop.s lists. `bounds` points to four words: where the list
# of addresses starts and ends, where the span ends, and where the residue goes. Addresses are
# `spacing` bytes apart. `at` is the offset in each buffer, and the other two registers are scratch.
.macro raid_xor_check_list at, entry, buffer
    raid_xor_clear 1
  .irp count, {abreast}, 1
2:  # Are this many vectors left?
    lea \buffer, [\at+\count*{vector}]
    cmp \buffer, [{bounds}+2*{word}]
    ja 4f
    .irp r, 2, 3, 4, 5, 6, 7, 8, 9
      .if \r < 2+\count
    raid_xor_clear \r
      .endif
    .endr
    mov \entry, [{bounds}]
3:  # The next buffer.
    mov \buffer, [\entry]
    add \entry, {spacing}
    .irp r, 2, 3, 4, 5, 6, 7, 8, 9
      .if \r < 2+\count
    raid_xor_xor \r, \buffer+\at+(\r-2)*{vector}
      .endif
    .endr
    cmp \entry, [{bounds}+{word}]
    jne 3b
    .irp r, 2, 3, 4, 5, 6, 7, 8, 9
      .if \r < 2+\count
    raid_xor_or 1, \r
      .endif
    .endr
    add \at, \count*{vector}
    jmp 2b
4:  # Fewer are left.
  .endr
    cmp \at, [{bounds}+2*{word}]
    je 5f
    mov \at, [{bounds}+2*{word}]
    sub \at, {vector}
    jmp 2b
5:  # Done.
    mov \buffer, [{bounds}+3*{word}]
    raid_xor_store 1, \buffer
    raid_xor_finish
.endm
