# A check of any number of buffers, with its sums in registers.
#
#     for each step, the last of which may overlap the one before:
#         XOR it together from every buffer, and OR the sum into the residue
#
# The addresses are at `first` and on, `spacing` bytes apart, before `end`. `at` is the offset in
# each buffer, up to `last_step`. A step is 64 bytes, in vectors of `vector` bytes. Register 8 holds
# the residue, 9 an input, and 10 and up the sum.

# `v` starts each instruction's name, and `r` each register's. `sums` are the sum's registers.
.macro raid_xor_check_list v, r, sums:vararg
    \v\()repli.b \r\()8, 0
2:  # The next step.
    bltu {at}, {last_step}, 3f
    move {at}, {last_step}
3:  move {entry}, {first}
  .irp n, \sums
    \v\()repli.b \r\n, 0
  .endr
4:  # The next buffer.
    ld.d {buffer}, {entry}, 0
    add.d {entry}, {entry}, {spacing}
    add.d {buffer}, {buffer}, {at}
  .irp n, \sums
    \v\()ld \r\()9, {buffer}, (\n - 10) * {vector}
    \v\()xor.v \r\n, \r\n, \r\()9
  .endr
    bne {entry}, {end}, 4b
  .irp n, \sums
    \v\()or.v \r\()8, \r\()8, \r\n
  .endr
    beq {at}, {last_step}, 5f
    addi.d {at}, {at}, 64
    b 2b
5:  # Done.
    \v\()st \r\()8, {residue}, 0
.endm

.if {vector} == 16
    raid_xor_check_list v, $vr, 10, 11, 12, 13
.else
    raid_xor_check_list xv, $xr, 10, 11
.endif
.purgem raid_xor_check_list
