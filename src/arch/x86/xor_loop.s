# One pass over a few buffers: the only XOR loop for x86.
#
#     if the length is ragged:  last = XOR of the inputs' last vectors
#     while a stride is left:   for each step in it:  sum `abreast` vectors, and store them
#     while a vector is left:   sum one vector, and store it
#     if the length is ragged:  store `last`, overlapping the vector before it
#
# `last` is summed before anything is stored, because `out` may be an input. So the overlap gets the
# same bytes twice. A check stores nothing: it ORs its sums together, and covers a ragged end with
# one more step. An update is never ragged.
#
# xor_loop.rs sets these parameters:
#
#   op            FOLD, CHECK, UPDATE or STREAM
#   input_count   how many buffers are summed
#   vector        bytes in a register
#   abreast       vectors summed side by side in one step
#   stride        bytes in one turn of the main loop
#   in_pairs      whether inputs are taken two at a time
#   prefetch      how far ahead to prefetch, or 0
#
# A template supplies these macros, where `r` and `s` are registers from 0 to 9:
#
#   raid_xor_load r, at             raid_xor_or r, s
#   raid_xor_store r, at            raid_xor_clear r
#   raid_xor_xor r, at              raid_xor_finish
#   raid_xor_stream r, at           only if it streams more than one input
#   raid_xor_xor_two r, at, other   reads `at` once, and leaves that vector in register 0
#
# Register 0 is the template's to use. Register 1 holds `last` or a check's OR, and 2 and up the sums.
# Macros are shared by a whole object file, so each name has the crate's prefix.

# Applies `action` to `count` registers from `first`, at successive vectors from `at` and `other`.
.macro raid_xor_each action, first, count, at, other
  .irp r, 1, 2, 3, 4, 5, 6, 7, 8, 9
    .if \r >= \first && \r < \first + \count
      .ifb \other
        \action \r, \at+(\r-\first)*{vector}
      .else
        \action \r, \at+(\r-\first)*{vector}, \other+(\r-\first)*{vector}
      .endif
    .endif
  .endr
.endm

# XORs the next `left` inputs into those registers.
.macro raid_xor_add_inputs first, count, offset, left, a, b, more:vararg
  .if {in_pairs} && \left >= 2
    raid_xor_each raid_xor_xor_two, \first, \count, \a+\offset, \b+\offset
    raid_xor_add_inputs \first, \count, \offset, (\left-2), \more
  .elseif \left >= 1
    raid_xor_each raid_xor_xor, \first, \count, \a+\offset
    raid_xor_add_inputs \first, \count, \offset, (\left-1), \b, \more
  .endif
.endm

# Sets those registers to the XOR of all the inputs.
.macro raid_xor_sum first, count, offset, a, more:vararg
    raid_xor_each raid_xor_load, \first, \count, \a+\offset
    raid_xor_add_inputs \first, \count, \offset, ({input_count}-1), \more
.endm

.macro raid_xor_update count, offset, parity, data, new, unused:vararg
    raid_xor_each raid_xor_load, 2, \count, \parity+\offset
    raid_xor_each raid_xor_replace, 2, \count, \new+\offset, \data+\offset
    raid_xor_each raid_xor_store, 2, \count, \parity+\offset
.endm

.macro raid_xor_replace r, new, data
    raid_xor_xor_two \r, \new, \data
    raid_xor_store 0, \data
.endm

.macro raid_xor_prefetch offset, left, a, more:vararg
  .if \left >= 1
    prefetchnta [\a+\offset]
    raid_xor_prefetch \offset, (\left-1), \more
  .endif
.endm

# Does `op` for `count` vectors. A check ORs its sums as a tree, so that each step waits for only
# one instruction of the step before.
.macro raid_xor_step count, offset, out, inputs:vararg
  .if {op} == {UPDATE}
    raid_xor_update \count, \offset, \inputs
  .else
    raid_xor_sum 2, \count, \offset, \inputs
  .endif
  .if {op} == {FOLD}
    raid_xor_each raid_xor_store, 2, \count, \out+\offset
  .elseif {op} == {STREAM}
    raid_xor_each raid_xor_stream, 2, \count, \out+\offset
  .elseif {op} == {CHECK}
    .if \count == 8
      raid_xor_or 6, 7
      raid_xor_or 8, 9
      raid_xor_or 6, 8
      raid_xor_or 2, 6
    .endif
    .if \count >= 4
      raid_xor_or 4, 5
      raid_xor_or 2, 4
    .endif
    .if \count >= 2
      raid_xor_or 2, 3
    .endif
    raid_xor_or 1, 2
  .endif
.endm

# Every pointer is just past its buffer's end, and `i` starts as minus the length. Within a loop, `i`
# is the offset of the end of the bytes that this turn does. A check's `out` is room for one vector.
.macro raid_xor_pass i, out, inputs:vararg
  .if {op} == {CHECK}
    raid_xor_clear 1
  .elseif {op} != {UPDATE}
    test \i, {vector}-1
    jnz 7f
  .endif
2:  # Is there a whole stride?
    add \i, {stride}
    jg 4f
  .if {stride} == {vector}
    .p2align 5
5:  # A stride is one vector, so the main loop is the vector loop too.
  .endif
3:  # The main loop.
  .irp step, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
    .if \step*{abreast}*{vector} < {stride}
      .if {prefetch} && (\step*{abreast}*{vector}) % 64 == 0
        raid_xor_prefetch \i+{prefetch}+\step*{abreast}*{vector}-{stride}, {input_count}, \inputs
      .endif
      raid_xor_step {abreast}, \i+\step*{abreast}*{vector}-{stride}, \out, \inputs
    .endif
  .endr
    add \i, {stride}
    jle 3b
    cmp \i, {stride}
    je 8f
4:  # Less than a stride is left.
  .if {stride} > {vector}
    sub \i, {stride}-{vector}
    jg 6f
5:  # The vector loop.
    raid_xor_step 1, \i-{vector}, \out, \inputs
    add \i, {vector}
    jle 5b
6:  # Less than a vector is left.
  .endif
  .if {op} != {UPDATE}
    cmp \i, {vector}
    je 8f
    .if {op} == {CHECK}
    xor \i, \i
    jmp 5b
    .else
    raid_xor_store 1, \out-{vector}
    jmp 8f
7:  # The length is ragged: sum `last`, out of the way of the usual case.
    raid_xor_sum 1, 1, 0-{vector}, \inputs
    jmp 2b
    .endif
  .endif
8:  # Done.
  .if {op} == {CHECK}
    raid_xor_store 1, \out
  .elseif {op} == {STREAM}
    sfence
  .endif
    raid_xor_finish
.endm
