# A check of any number of buffers, with its sums in registers. It uses the macros of step.s.
#
#     repeat `count` times:  XOR a step together from every buffer, and OR the sum into the residue
#
# The addresses are at `first` and on, `spacing` bytes apart, before `end`. There are two or more.
.macro raid_xor_step shifts
    raid_xor_start_step \shifts
    ld {buffer}, 0({first})
    add {entry}, {first}, {spacing}
    raid_xor_load \shifts, 0, {buffer}
5:  # The next buffer.
    ld {buffer}, 0({entry})
    add {entry}, {entry}, {spacing}
    raid_xor_add \shifts, {buffer}
    cmpld {entry}, {end}
    bne 5b
    raid_xor_or_into_result
.endm

    vxor 10, 10, 10
    raid_xor_loop 1
    stvx 10, 0, {residue}

# The next block in this object file defines them anew.
.irp name, start_step, move, load, add, or_into_result, loop, step
  .purgem raid_xor_\name
.endr
