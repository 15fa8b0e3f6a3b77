# Macros that load a step of four vectors, for altivec.s.
#
# `lvx` and `stvx` round an address down to a vector. So a loop has two forms: one for buffers in
# which every step starts on a vector, and one that `shifts`. That loads the five vectors which hold
# a step, and moves it into place. Only shifting can see the byte order, `is_little_endian`.
#
# at0 is the step's offset in every buffer. v0-3 hold the sum, v4-8 the latest input, v9 its shift,
# and v10 a check's result.
# Macros are shared by a whole object file, so each name has the crate's prefix.

# Sets at1 to at3 to the offsets of the step's other vectors, and at4 to that of its last byte. So a
# fifth load goes no further than the fourth in a buffer that is aligned.
.macro raid_xor_start_step shifts
    addi {at1}, {at0}, 16
    addi {at2}, {at0}, 32
    addi {at3}, {at0}, 48
  .if \shifts
    addi {at4}, {at0}, 63
  .endif
.endm

# Moves an aligned step of `buffer` to or from the four registers from `first`.
.macro raid_xor_move action, first, buffer
    \action \first + 0, \buffer, {at0}
    \action \first + 1, \buffer, {at1}
    \action \first + 2, \buffer, {at2}
    \action \first + 3, \buffer, {at3}
.endm

# Loads a step of `buffer` into the four registers from `first`.
.macro raid_xor_load shifts, first, buffer
  .if \shifts
    raid_xor_move lvx, 4, \buffer
    lvx 8, \buffer, {at4}
    .if {is_little_endian}
      lvsr 9, \buffer, {at0}
    .else
      lvsl 9, \buffer, {at0}
    .endif
    .irp n, 0, 1, 2, 3
      vperm \first + \n, 4 + \n + {is_little_endian}, 5 + \n - {is_little_endian}, 9
    .endr
  .else
    raid_xor_move lvx, \first, \buffer
  .endif
.endm

# XORs a step of `buffer` into the sum, and leaves it in v4-7.
.macro raid_xor_add shifts, buffer
    raid_xor_load \shifts, 4, \buffer
  .irp n, 0, 1, 2, 3
    vxor \n, \n, 4 + \n
  .endr
.endm

.macro raid_xor_or_into_result
    vor 0, 0, 1
    vor 2, 2, 3
    vor 0, 0, 2
    vor 10, 10, 0
.endm

# Runs the block's own `raid_xor_step` `count` times, in the form that `shifts` asks for.
.macro raid_xor_loop can_shift
    mtctr {count}
  .if \can_shift
    cmpdi {shifts}, 0
    bne 3f
  .endif
2:
    raid_xor_step 0
    addi {at0}, {at0}, 64
    bdnz 2b
  .if \can_shift
    b 4f
3:
    raid_xor_step 1
    addi {at0}, {at0}, 64
    bdnz 3b
4:
  .endif
.endm
