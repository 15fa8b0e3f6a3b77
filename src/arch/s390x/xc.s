# One pass over a few buffers: the only XOR loop for s390x.
#
#     while a whole step is left:  do it, with instructions of that length
#     do what is left with the same instructions, given their length by `exrl`
#
# `mvc` copies and `xc` XORs from memory to memory, at any alignment. A step of each operation is:
#
#   fold     `out` = the first input, unless it is that input; `out` ^= each of the others
#   update   parity ^= data; data = new; parity ^= data. So new is read once.
#   check    a fold into the one line at `out`. It stops at the first sum that is not zero.
#
# xc.rs sets `input_count`, the bytes in a `step`, and the operation if it is not a plain fold:
# `is_check` or `is_update`. r1 is the length, r2 `out`, and r3 to r10 the inputs.
# Macros are shared by a whole object file, so each name has the crate's prefix.

# Does `action` between the addresses in two registers: for a step, or if `is_last`, r1 + 1 bytes.
.macro raid_xor_move action, is_last, to, from
  .if \is_last
    exrl %r1, 8f
    j 9f
8:  \action 0(1,%r\to), 0(%r\from)
9:
  .else
    \action 0({step},%r\to), 0(%r\from)
  .endif
.endm

.macro raid_xor_step is_last
  .if {is_update}
    raid_xor_move xc, \is_last, 2, 4
    raid_xor_move mvc, \is_last, 4, 5
    raid_xor_move xc, \is_last, 2, 4
  .elseif {is_check} && {input_count} == 1
    # `mvc` sets no condition code. The line is zero, so `xc` copies too.
    raid_xor_move xc, \is_last, 2, 3
  .else
    .if !{is_check}
      cgrje %r2, %r3, 7f
    .endif
    raid_xor_move mvc, \is_last, 2, 3
7:
    .irp n, 4, 5, 6, 7, 8, 9, 10
      .if \n - 3 < {input_count}
        raid_xor_move xc, \is_last, 2, \n
      .endif
    .endr
  .endif
.endm

.if {is_check}
    xc 0({step},%r2), 0(%r2)
.endif
    aghi %r1, -{step}
    jm 3f
2:  # The loop.
    raid_xor_step 0
.if {is_check}
    jnz 4f
.else
    la %r2, {step}(%r2)
.endif
.irp n, 3, 4, 5, 6, 7, 8, 9, 10
  .if \n - 3 < {input_count}
    la %r\n, {step}(%r\n)
  .endif
.endr
    aghi %r1, -{step}
    jnm 2b
3:  # r1 is what is left, less a step.
    aghi %r1, {step} - 1
    jm 4f
    raid_xor_step 1
4:

# The next block in this object file defines them anew.
.purgem raid_xor_move
.purgem raid_xor_step
