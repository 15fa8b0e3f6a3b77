# One pass over a few buffers: the only XOR loop for LoongArch.
#
#     last = XOR of the inputs' last steps
#     while more than a step is left:  sum one step, and store it
#     store `last`, which may overlap the step before it
#
# `last` is summed before anything is stored, because `out` may be an input. So the overlap gets the
# same bytes twice. A check ORs its sums into `last` instead, and stores that residue at `out`. An
# update is a whole number of steps, so nothing overlaps, and it reads each byte once.
#
# lsx.rs sets these parameters:
#
#   input_count           how many buffers are summed
#   is_check, is_update   the operation, if it is not a plain fold
#   vector                bytes in a vector: 16 for LSX, 32 for LASX
#
# a0 to a7 are the inputs, t4 is `out`, and t5 the length less one step. A step is 64 bytes: four
# vectors or two, whose offsets are in t0 and up. So no pointer has to advance.
# Macros are shared by a whole object file, so each name has the crate's prefix.

# Runs `macro` for each vector of a step. Its first arguments are the vector's index, the prefixes of
# instructions and of registers, and the vector's registers for the sum, the latest input and `last`.
.macro raid_xor_each macro, arguments:vararg
  .if {vector} == 16
    \macro 0, v, $vr, 8, 9, 10, \arguments
    \macro 1, v, $vr, 11, 12, 13, \arguments
    \macro 2, v, $vr, 14, 15, 16, \arguments
    \macro 3, v, $vr, 17, 18, 19, \arguments
  .else
    \macro 0, xv, $xr, 8, 9, 10, \arguments
    \macro 1, xv, $xr, 11, 12, 13, \arguments
  .endif
.endm

# The step is the one at offset `start`.
.macro raid_xor_seek index, v, r, sum, input, last, start
    addi.d $t\index, \start, \index * {vector}
.endm

.macro raid_xor_advance index, unused:vararg
    addi.d $t\index, $t\index, 64
.endm

# Loads or stores the register that `which` names, in the buffer at `p`.
.macro raid_xor_move index, v, r, sum, input, last, action, which, p
  .ifc \which, sum
    \v\action \r\sum, \p, $t\index
  .endif
  .ifc \which, input
    \v\action \r\input, \p, $t\index
  .endif
  .ifc \which, last
    \v\action \r\last, \p, $t\index
  .endif
.endm

# XORs the input into the register that `which` names.
.macro raid_xor_add index, v, r, sum, input, last, which
  .ifc \which, sum
    \v\()xor.v \r\sum, \r\sum, \r\input
  .else
    \v\()xor.v \r\last, \r\last, \r\input
  .endif
.endm

.macro raid_xor_gather index, v, r, sum, input, last, unused:vararg
    \v\()or.v \r\last, \r\last, \r\sum
.endm

# Sums a step into `which`. An update also stores its last input, new, to data.
.macro raid_xor_sum which
    raid_xor_each raid_xor_move, ldx, \which, $a0
  .irp n, 1, 2, 3, 4, 5, 6, 7
    .if \n < {input_count}
      raid_xor_each raid_xor_move, ldx, input, $a\n
      raid_xor_each raid_xor_add, \which
    .endif
  .endr
  .if {is_update}
    raid_xor_each raid_xor_move, stx, input, $a1
  .endif
.endm

    raid_xor_each raid_xor_seek, $t5
    raid_xor_sum last
    beqz $t5, 3f
    raid_xor_each raid_xor_seek, $zero
2:  # The loop.
    raid_xor_sum sum
.if {is_check}
    raid_xor_each raid_xor_gather
.else
    raid_xor_each raid_xor_move, stx, sum, $t4
.endif
    raid_xor_each raid_xor_advance
    bltu $t0, $t5, 2b
3:  # Done.
.if {is_check}
    raid_xor_each raid_xor_seek, $zero
.else
    raid_xor_each raid_xor_seek, $t5
.endif
    raid_xor_each raid_xor_move, stx, last, $t4

# The next block in this object file defines them anew.
.irp name, each, seek, advance, move, add, gather, sum
  .purgem raid_xor_\name
.endr
