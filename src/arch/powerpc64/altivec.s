# One pass over a few buffers: the only XOR loop for PowerPC. It uses the macros of step.s.
#
#     repeat `count` times:  sum one step, and store it
#
# Each step starts on a vector of `out`. A check ORs its sums together instead, and stores that at
# `out` itself. An update never shifts, so it reads each byte once.
#
# altivec.rs sets `input_count`, and the operation if it is not a plain fold: `is_check` or
# `is_update`. The buffers are in the registers `out`, and in0 to in7.

# XORs in the next `left` inputs.
.macro raid_xor_add_inputs shifts, left, buffer, more:vararg
  .if \left > 0
    raid_xor_add \shifts, \buffer
    raid_xor_add_inputs \shifts, (\left-1), \more
  .endif
.endm

.macro raid_xor_step shifts
    raid_xor_start_step \shifts
    raid_xor_load \shifts, 0, {in0}
    raid_xor_add_inputs \shifts, ({input_count}-1), {in1}, {in2}, {in3}, {in4}, {in5}, {in6}, {in7}
  .if {is_check}
    raid_xor_or_into_result
  .else
    raid_xor_move stvx, 0, {out}
  .endif
  .if {is_update}
    raid_xor_move stvx, 4, {in1}
  .endif
.endm

.if {is_check}
    vxor 10, 10, 10
.endif
    raid_xor_loop (1-{is_update})
.if {is_check}
    stvx 10, 0, {out}
.endif

# The next block in this object file defines them anew.
.irp name, start_step, move, load, add, or_into_result, loop, add_inputs, step
  .purgem raid_xor_\name
.endr
